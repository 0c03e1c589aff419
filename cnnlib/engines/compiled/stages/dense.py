"""A dense layer. Its weight is large beside its batch, so the threads share out the weight."""

import functools

from cnnlib.arrays import Array
from cnnlib.engines.compiled.kernels.moves import copy
from cnnlib.engines.compiled.machine.schedule import Schedule
from cnnlib.engines.compiled.stages.base import Stage
from cnnlib.engines.compiled.stages.matrices import product


def rows_of(array: Array) -> Array:
    """View a batch as a matrix, with a row for each example, or for each of its tokens."""
    return array.reshape(-1, array.shape[-1])


class Dense(Stage):
    """outputs = inputs @ weight + bias, with the weight stored as (inputs, neurons)."""

    def prepare(self) -> None:
        layer, shape = self.layers[0], (self.inputs.channels, self.outputs.channels)
        self.weight, self.weight_gradient = self.setup.parameter(layer, "weight", shape)
        self.bias, self.bias_gradient = self.setup.parameter(layer, "bias", shape[1:])
        self.multiply = functools.partial(product, bfloat16=self.setup.bfloat16)

    def forward(self, schedule: Schedule) -> None:
        inputs, outputs = rows_of(self.inputs.values), rows_of(self.outputs.values)
        self.multiply(schedule, inputs, self.weight, outputs, self.bias)

    def backward(self, schedule: Schedule, to_inputs: bool) -> None:
        setup, gradient = self.setup, rows_of(self.outputs.gradient)
        self.add_rows(schedule, gradient, self.bias_gradient)
        self.multiply(schedule, rows_of(self.inputs.values).T, gradient, self.weight_gradient)
        if not to_inputs:
            return
        # gradient @ weight.T needs something turned round: the weight, or else both gradients.
        out = rows_of(self.inputs.gradient)
        if self.weight.size <= gradient.size + out.size:
            self.multiply(schedule, gradient, self.turned(schedule, self.weight), out)
        else:
            turned_out = setup.buffer(len(self.weight), len(gradient))
            self.multiply(schedule, self.weight, self.turned(schedule, gradient), turned_out)
            self.turned(schedule, turned_out, out)

    def add_rows(self, schedule: Schedule, matrix: Array, out: Array) -> None:
        """Add a phase that sets out = matrix.sum(axis=0)."""
        ones = self.setup.buffer(1, len(matrix))
        ones[:] = 1
        product(schedule, ones, matrix, out[None])

    def turned(self, schedule: Schedule, matrix: Array, out: Array | None = None) -> Array:
        """Add a phase that transposes a matrix, in strips that stay in cache."""
        out = self.setup.buffer(*matrix.T.shape) if out is None else out
        for _, piece in schedule.share(len(matrix), matrix.size, grain=16, chunk=64):
            copy(schedule, out[:, piece], matrix[piece].T)
        return out
