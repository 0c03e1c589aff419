"""BatchNorm, a residual sum, an activation and a max pool, in one pass. Any may be missing."""

from typing import Any

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines.compiled.kernels import pixels
from cnnlib.engines.compiled.kernels import windows as kernels
from cnnlib.engines.compiled.kernels.moves import clear
from cnnlib.engines.compiled.machine.compiler import Kernel
from cnnlib.engines.compiled.machine.memory import table
from cnnlib.engines.compiled.machine.schedule import Schedule
from cnnlib.engines.compiled.stages.base import Maps, Setup, window_of
from cnnlib.shapes import Window

ACTIVATIONS = ("Identity", "ReLU", "LeakyReLU", "Tanh", "Sigmoid")
POOLS = ("MaxPool2D", "SumPool2D", "AvgPool2D", "GlobalAvgPool2D", "TokenMean")
CHUNK_BYTES = 48 * 1024
"""About how many preactivations are made at a time, so that they stay in cache."""


def unchanged(x: Any) -> Any:
    return x


def level(y: Any) -> Any:
    return 1


class Norm:
    """A BatchNorm's numbers for each channel. They are few, so NumPy combines them."""

    def __init__(self, layer: Any, setup: Setup) -> None:
        self.layer, self.setup, self.channels = layer, setup, layer.input_shape[0]
        self.count = setup.batch * int(np.prod(layer.input_shape[1:]))
        self.weight, self.weight_gradient = setup.parameter(layer, "weight", (self.channels,))
        self.bias, self.bias_gradient = setup.parameter(layer, "bias", (self.channels,))
        self.rows = setup.buffer(5, self.channels)
        self.pieces: list[int] = []
        if setup.training:
            self.mean, self.variance = setup.buffer(2, self.channels)
        else:
            self.mean = setup.borrow(layer.buffers, "running_mean").reshape(self.channels)
            self.variance = setup.borrow(layer.buffers, "running_var").reshape(self.channels)

    def expect(self, pieces: int) -> None:
        """Make room for the mean and variance of this many pieces of the batch, at most."""
        self.moments = self.setup.buffer(pieces, 2, self.channels)

    def measure(self, schedule: Schedule, preactivations: Array) -> None:
        """Measure the next piece, which is shaped (pixels, channels)."""
        moments = self.moments[len(self.pieces)]
        schedule.call(kernels.measure, preactivations, len(preactivations), self.channels, moments)
        self.pieces.append(len(preactivations))

    def combine(self) -> None:
        """Find the batch's mean and variance from those of its pieces."""
        shares = np.array(self.pieces)[:, None] / self.count
        means, variances = self.moments[: len(shares)].transpose(1, 0, 2)
        self.mean[:] = mean = (shares * means).sum(axis=0)
        self.variance[:] = (shares * (variances + (means - mean) ** 2)).sum(axis=0)
        self.layer.track(self.mean, self.variance, self.count)

    def set(self, schedule: Schedule) -> None:
        """Get ready to normalise. In training, every piece has been measured by now."""
        if self.setup.training:
            schedule.then(self.combine)
        given = self.mean, self.variance, self.weight, self.bias, self.layer.epsilon
        for _ in schedule.share(1, cycles=0):
            schedule.call(kernels.set_norm, *given, self.channels, self.rows)

    def learn(self, sums: Array) -> None:
        """Find the gradients, and how each input's effect on the mean and variance counts."""
        plain, weighted = sums.sum(axis=0)
        spread, scale = np.sqrt(self.variance + self.layer.epsilon), self.rows[kernels.SCALE]
        self.bias_gradient[:], self.weight_gradient[:] = plain, weighted / spread
        self.rows[kernels.SHIFT] = scale * plain / self.count
        self.rows[kernels.STRETCH] = scale * self.weight_gradient / (spread * self.count)


class Epilogue:
    """Turns preactivations into a stage's outputs, and takes the gradient back to them.

    It works on a piece at a time: a slice of all the batch's windows.
    """

    def __init__(
        self, layers: list[Any], outputs: Maps, carried: Maps | None, setup: Setup
    ) -> None:
        self.outputs, self.setup, self.channels = outputs, setup, outputs.channels
        self.carried, self.places = carried, outputs.places
        self.carried_places = None if carried is None else carried.places
        self.window, self.norm = Window.of(1), None
        self.function: Kernel = unchanged
        self.slope: Kernel = level
        self.constants: tuple[float, ...] = ()
        for layer in layers:
            if layer.kind == "BatchNorm":
                self.norm = Norm(layer, setup)
            elif layer.kind in POOLS:
                self.window = window_of(layer)
            elif layer.kind in ACTIVATIONS:
                self.function, self.slope = layer.function, layer.slope
                self.constants = layer.constants
        self.size = self.window.size[0] * self.window.size[1]
        self.windows, self.per_image = len(outputs.places), outputs.height * outputs.width
        self.cycles = self.windows * self.size * (2 + self.channels / 4)
        fitting = CHUNK_BYTES // (self.size * self.channels * setup.dtype.itemsize)
        self.chunk = min(self.windows, max(fitting // 24 * 24, 96 // self.size, 1))

        self.measuring = self.norm is not None and setup.training
        self.rows = None if self.norm is None else self.norm.rows
        self.is_direct = self.measuring and self.size == 1 and carried is None
        """Whether the preactivations alone tell the outputs, so that `through_norm` serves."""
        each = self.windows, self.channels
        contested = setup.training and self.size > 1 and layers[-1].kind == "MaxPool2D"
        self.argmaxes = setup.buffer(*each) if contested else None
        self.peaks = setup.buffer(*each) if self.measuring and self.size > 1 else None

    def reorder(self, order: Array, chunk: int) -> None:
        """List the windows in another order, and take at most `chunk` of them at a time."""
        self.places, self.chunk = table(self.places[order]), chunk
        if self.carried_places is not None:
            self.carried_places = table(self.carried_places[order])

    def forward(
        self, schedule: Schedule, piece: slice, preactivations: Array, cells: Array
    ) -> None:
        given = preactivations, cells, piece.stop - piece.start
        steps = self.channels, self.rows, self.function, self.constants
        out = self.outputs.values, self.places[piece]
        if self.size == 1:
            carried = self.carried and self.carried.values, part_of(self.carried_places, piece)
            schedule.call(pixels.activate, *given, *steps, *out, *carried)
        else:
            kept = part_of(self.argmaxes, piece), part_of(self.peaks, piece)
            schedule.call(kernels.activate_and_pool, *given, self.size, *steps, *out, *kept)

    def begin_backward(self, schedule: Schedule, preactivations: Array | None) -> None:
        """Make each thread's arrays. A norm also needs two sums over the whole batch, first."""
        threads = schedule.thread_pool.threads
        self.gradients = [self.setup.buffer(self.chunk, self.channels) for _ in range(threads)]
        self.sums = self.setup.buffer(threads, 2, self.channels)
        clear(schedule, self.sums)
        if (norm := self.norm) is not None:
            peaks, sums = preactivations if self.size == 1 else self.peaks, self.sums
            for part, piece in schedule.share(self.windows, self.cycles, chunk=self.chunk):
                if self.is_direct:
                    self.through_norm(schedule, piece, peaks, self.gradients[part], sums[part])
                else:
                    self.apply_slope(schedule, part, piece, part_of(peaks, piece))
            schedule.then(lambda: norm.learn(sums))

    def through_norm(
        self,
        schedule: Schedule,
        piece: slice,
        preactivations: Array | None,
        out: Array,
        sums: Array | None = None,
    ) -> None:
        """Do the work of `apply_slope` and `unpool` in one pass, or only add to the sums."""
        schedule.call(
            pixels.through_norm,
            *(part_of(preactivations, piece), self.outputs.gradient, self.places[piece]),
            *(piece.stop - piece.start, self.channels, self.rows),
            *(self.function, self.slope, self.constants, sums, out),
        )

    def apply_slope(
        self, schedule: Schedule, part: int, piece: slice, peaks: Array | None = None
    ) -> Array:
        """Go back through the activation, and return the gradient of each window's argmax.

        That is also the gradient of what a shortcut carried.
        """
        outputs, count = self.outputs, piece.stop - piece.start
        carried = self.carried if peaks is None else None
        schedule.call(
            kernels.apply_slope,
            *(outputs.values, outputs.gradient, self.places[piece], count, self.channels),
            *(self.slope, self.constants, self.gradients[part], self.sums[part]),
            *(None if peaks is None else self.rows, peaks),
            *(carried and carried.gradient, carried and part_of(self.carried_places, piece)),
        )
        return self.gradients[part][:count]

    def unpool(
        self,
        schedule: Schedule,
        piece: slice,
        gradients: Array,
        preactivations: Array | None,
        cells: Array,
        out: Array,
        add: bool = False,
    ) -> None:
        """Go back through the pool and the norm. `out` is laid out as the preactivations are."""
        schedule.call(
            kernels.unpool,
            *(gradients, part_of(self.argmaxes, piece), cells, len(gradients), self.size),
            *(self.channels, self.rows, None if self.norm is None else preactivations, out, add),
        )

    def pixels(self, piece: slice) -> slice:
        """Find a piece's preactivations, when those of each window lie together."""
        return slice(piece.start * self.size, piece.stop * self.size)


def part_of(array: Array | None, piece: slice) -> Array | None:
    return None if array is None else array[piece]
