"""The dense layer, and the flattening that leads images into it."""

import math

from cnnlib.arrays import Array, whole_number
from cnnlib.layers.base import Layer, WeightedLayer
from cnnlib.shapes import Misfit, Shape


class Dense(WeightedLayer, kind="Dense"):
    """Neurons that each take a weighted sum of all the inputs: inputs @ weight.T + bias.

    It turns (batch, inputs) into (batch, neurons). The weight is shaped (neurons, inputs).
    `decay_multiplier` scales the optimiser's L1 and L2 decay for this layer's weight.
    """

    def __init__(self, neurons: int, *, bias: bool = True, decay_multiplier: float = 1.0) -> None:
        super().__init__(bias, decay_multiplier)
        self.neurons = whole_number("neurons", neurons)

    def build(self, input_shape: Shape) -> Shape:
        if len(input_shape) != 1:
            raise Misfit("a flat row of numbers", "Put Flatten() before it.")
        self.add_weights((self.neurons, input_shape[0]))
        return (self.neurons,)

    def forward(self, inputs: Array) -> Array:
        self.saved = inputs
        outputs = self.engine.matmul(inputs, self.weight.value.T)
        if self.bias:
            outputs += self.bias.value
        return outputs

    def backward(self, output_gradient: Array) -> Array:
        self.backward_to_parameters(output_gradient)
        return self.engine.matmul(output_gradient, self.weight.value)

    def backward_to_parameters(self, output_gradient: Array) -> None:
        self.weight.gradient = self.engine.matmul(output_gradient.T, self.saved)
        if self.bias:
            self.bias.gradient = output_gradient.sum(axis=0)


class Flatten(Layer, kind="Flatten"):
    """Lay each example out as one row: channel by channel, and within each, row by row."""

    def build(self, input_shape: Shape) -> Shape:
        return (math.prod(input_shape),)

    def forward(self, inputs: Array) -> Array:
        return inputs.reshape(len(inputs), -1)

    def backward(self, output_gradient: Array) -> Array:
        return output_gradient.reshape(len(output_gradient), *self.input_shape)
