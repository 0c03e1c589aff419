"""Winograd's convolution, for 3×3 filters: a quarter of the multiplications.

A 4×4 square of outputs depends on a 6×6 square of inputs, through 16 × 9 products for each channel
and filter. 36 are enough, of the right mixtures. If mix(M, square) is M @ square @ M.T, then

    outputs = mix(by_products, mix(by_inputs, inputs) × mix(by_filters, filter))

The mixing treats rows and columns as coefficients of polynomials, and evaluates those at `POINTS`
and ∞. Summed over the channels, the × is 36 matrix products. Backward, each step is undone by its
transpose. The filters are mixed afresh in every pass, so no change to them is ever missed.

Where they fit a map much better, the squares are 3×3, with 25 mixtures.
"""

import functools
import math
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines.compiled.kernels.moves import copy
from cnnlib.engines.compiled.kernels.squares import mix_squares
from cnnlib.engines.compiled.machine.compiler import Mixer
from cnnlib.engines.compiled.machine.memory import lanes, table
from cnnlib.engines.compiled.machine.schedule import Schedule
from cnnlib.engines.compiled.stages.base import cells_of, tiles
from cnnlib.engines.compiled.stages.convolution import Convolution
from cnnlib.engines.compiled.stages.matrices import stacked_product
from cnnlib.shapes import Window

POINTS = {4: [0, 0.625, -0.625, 1.5, -1.5], 3: [0, 1, -1, 0.5]}
"""For each side of square. These lose fewer digits to rounding than whole numbers do."""
CHUNK = 24
"""How many squares go through the steps together."""
BLOCK = 64
"""How many channels, by as many filters, are mixed at a time when all would not stay in cache."""


@functools.cache
def mixers(side: int) -> tuple[Array, Array, Array]:
    """Derive the matrices that mix the inputs, the filters and the products."""
    points = np.array(POINTS[side])
    others = [np.poly(np.delete(points, i)) for i in range(len(points))]  # 0 at all but point i
    inputs = [*(np.append(other[::-1], 0) for other in others), np.poly(points)[::-1]]
    filters = [p ** np.arange(3) / np.polyval(other, p) for p, other in zip(points, others)]
    products = [*np.vander(points, side, increasing=True), np.eye(side)[-1]]
    return np.array(inputs), np.array([*filters, np.eye(3)[-1]]), np.array(products).T


def count_squares(layer: Any, side: int) -> int:
    """Count the squares that cover one example's outputs."""
    return math.prod(-(-length // side) for length in layer.output_shape[1:])


def best_side(layers: list[Any]) -> int:
    """Choose the side of the squares. Each has its own kernels to compile, so 4 is favoured."""
    fewer = 25 * count_squares(layers[0], 3) < 0.8 * 36 * count_squares(layers[0], 4)
    return 3 if fewer and layers[-1].kind != "MaxPool2D" else 4


def suits(layers: list[Any], batch: int) -> bool:
    """Say whether a stage divides into squares, and saves more than the mixing costs."""
    first, last, side = layers[0], layers[-1], best_side(layers)
    if (first.size, first.stride) != ((3, 3), (1, 1)):
        return False
    if last.kind == "MaxPool2D" and not tiles(last.window, side, side):
        return False
    channels, (filters, rows, columns) = first.input_shape[0], first.output_shape
    squares, pairs = batch * count_squares(first, side), channels * filters
    # In multiply-adds, as measured. A small gain is not worth compiling for.
    each_mixture = squares * pairs + 17 * squares * (channels + filters) + 11 * pairs
    return bool((side + 2) ** 2 * each_mixture + 10**6 < 9 * batch * rows * columns * pairs)


def is_wide(layer: Any, batch: int) -> bool:
    """Say whether the mixed filters would burden the cache more than the mixed squares."""
    channels, filters = layer.input_shape[0], layer.filters
    squares = batch * count_squares(layer, 4) * (channels + filters)
    return bool(filters > BLOCK and channels * filters > min(squares, 4 * BLOCK * BLOCK))


class Squares(NamedTuple):
    """Squares of pixels in an array. `cells` has a row of offsets for each, or −1 for no pixel."""

    data: Array
    cells: Array


class Winograd(Convolution):
    """All the filters are mixed first. Then a few squares at a time go through every step.

    The windows are listed square by square, so a piece holds whole squares.
    """

    def prepare(self) -> None:
        super().prepare()
        layer, finish, outputs = self.layers[0], self.finish, self.outputs
        self.channels, self.kernel = self.inputs.channels, self.weight.reshape(9, -1, self.filters)
        side, (down, across) = best_side(self.layers), finish.window.size
        self.by_inputs, self.by_filters, self.by_products = mixers(side)
        self.planes = (side + 2) ** 2
        rows, columns = outputs.height * down, outputs.width * across

        def cut(grid: Array, size: int) -> Array:
            overhang = (0, 0), (0, -rows % side), (0, -columns % side)
            return cells_of(np.pad(grid, overhang, constant_values=-1), Window.of(size, side))

        self.input_cells = cut(self.padded_grid()[:, : rows + 2, : columns + 2], side + 2)
        self.squares = len(self.input_cells)
        numbers = np.arange(self.setup.batch * rows * columns).reshape(-1, rows, columns)
        pixels, windows = cut(numbers, side), cells_of(numbers, finish.window)
        square_of, total_of = np.zeros((2, numbers.size), np.int64)
        square_of[pixels[pixels >= 0]] = np.nonzero(pixels >= 0)[0]
        order = np.argsort(square_of[windows[:, 0]], kind="stable")
        total_of[windows[order].ravel()] = numbers.ravel()
        self.total_cells = np.where(pixels >= 0, total_of[pixels], -1)
        self.starts = np.append(0, (pixels >= 0).sum(axis=1).cumsum() // finish.size).tolist()
        """The number of each square's first window."""

        self.chunk = min(self.squares, CHUNK)
        finish.reorder(order, chunk=self.chunk * side * side // finish.size)
        self.pixels = table(np.arange(finish.chunk * finish.size) * self.filters)
        self.zeros = self.setup.buffer(max(self.channels, self.filters))
        self.cycles = self.squares * self.planes * layer.input_shape[0] * len(self.across_filters)

    def pieces(self, schedule: Schedule, whole_images: bool = False) -> Iterator[tuple[int, slice]]:
        for part, some in self.share_squares(schedule, whole_images):
            yield part, slice(self.starts[some.start], self.starts[some.stop])

    def share_squares(self, schedule: Schedule, whole_images: bool) -> Iterator[tuple[int, slice]]:
        grain = self.squares // self.setup.batch if whole_images else 1
        return schedule.share(self.squares, self.cycles, grain, self.chunk)

    def squares_in(self, piece: slice) -> slice:
        return slice(bisect_left(self.starts, piece.start), bisect_left(self.starts, piece.stop))

    def of_totals(self, totals: Array, piece: slice, first_filter: int = 0) -> Squares:
        """Find the squares in a piece's totals, or in their gradient."""
        cells = self.total_cells[self.squares_in(piece)] - piece.start * self.finish.size
        return Squares(totals[:, first_filter:], table(np.maximum(cells * self.filters, -1)))

    def mixtures(self, name: str | None, squares: int, width: int) -> Array:
        """Make room for (mixtures, squares, width). Under a name, other stages use the same room.

        Rows and planes get some slack: steps of a power of two would crowd into a few cache lines.
        """
        vector = lanes(self.setup.dtype)
        row = (-(-width // vector) | (width > BLOCK)) * vector
        shape = self.planes, (squares * row // vector | 1) * vector
        planes = self.setup.scratch(name, *shape) if name else self.setup.buffer(*shape)
        return planes[:, : squares * row].reshape(self.planes, squares, row)[..., :width]

    def mix(
        self,
        schedule: Schedule,
        by: Array,
        source: Squares | Array,
        target: Squares | Array,
        start: Array | None = None,
        add: bool = False,
    ) -> None:
        """Set target = start + mix(by, source), or add to it.

        One of the two, at least, is a view shaped (cells, squares, channels).
        """
        sides = (
            tuple(side)
            if isinstance(side, Squares)
            else (side, *(step // side.itemsize for step in side.strides[:2]))
            for side in (source, target)
        )
        sizes = np.shape(target if isinstance(source, Squares) else source)[1:]
        mixer = Mixer(tuple(map(tuple, by.tolist())))
        schedule.call(mix_squares, mixer, *sides, () if add else start, *sizes)

    def of_inputs(self, array: Array, squares: slice, first_channel: int = 0) -> Squares:
        """Find some squares in the inputs, or in their gradient."""
        return Squares(array[..., first_channel:], self.input_cells[squares])

    def mix_filters(self, schedule: Schedule, kernel: Array, name: str) -> Array:
        mixed = self.mixtures(name, *kernel.shape[1:])
        for _, some in schedule.share(kernel.shape[1], mixed.size / 4):
            self.mix(schedule, self.by_filters, kernel[:, some], mixed[:, some])
        return mixed

    def room(self, part: int, squares: slice) -> tuple[Array, Array]:
        """Find a thread's room for some squares' mixed inputs, and for their products."""
        count = squares.stop - squares.start
        mixed = self.mixtures(f"inputs {part}", self.chunk, self.channels)
        products = self.mixtures(f"products {part}", self.chunk, self.filters)
        return mixed[:, :count], products[:, :count]

    def begin_forward(self, schedule: Schedule) -> None:
        self.mixed_filters = self.mix_filters(schedule, self.kernel, "filters")

    def convolve(self, schedule: Schedule, part: int, piece: slice, totals: Array) -> None:
        squares = self.squares_in(piece)
        mixed, products = self.room(part, squares)
        self.mix(schedule, self.by_inputs, self.of_inputs(self.inputs.values, squares), mixed)
        stacked_product(schedule, mixed, self.mixed_filters, products, self.zeros)
        self.mix(schedule, self.by_products, products, self.of_totals(totals, piece), self.bias)

    def turn_weight(self, schedule: Schedule) -> Array:
        turned = self.setup.scratch("turned", 9, self.filters, self.channels)
        for _, some in schedule.share(self.channels, turned.size, grain=16, chunk=16):
            copy(schedule, turned[..., some], self.kernel[:, some].swapaxes(1, 2))
        return turned

    def sparse_is_quicker(self) -> bool:
        return False

    def backward_dense(self, schedule: Schedule, turned: Array | None) -> None:
        mixed_filters = None if turned is None else self.mix_filters(schedule, turned, "filters")
        shares: dict[int, Array] = {}
        for part, piece, gradient in self.gradients_of_totals(schedule, turned is not None):
            squares, start = self.squares_in(piece), None if part in shares else self.zeros
            shares[part] = self.mixtures(f"share {part}", self.channels, self.filters)
            mixed, products = self.room(part, squares)
            self.mix(schedule, self.by_products.T, self.of_totals(gradient, piece), products)
            self.mix(schedule, self.by_inputs, self.of_inputs(self.inputs.values, squares), mixed)
            stacked_product(schedule, mixed.swapaxes(1, 2), products, shares[part], start)
            if mixed_filters is not None:  # The mixed inputs make way for their gradient.
                stacked_product(schedule, products, mixed_filters, mixed, self.zeros)
                target = self.of_inputs(self.inputs.gradient, squares)
                self.mix(schedule, self.by_inputs.T, mixed, target, add=True)
        out = self.weight_gradient.reshape(self.kernel.shape)
        for _, some in schedule.share(self.channels, out.size):
            for part, share in shares.items():
                self.mix(schedule, self.by_filters.T, share[:, some], out[:, some], add=part > 0)


type Blocks = dict[int, Array]
"""Mixtures cut into blocks of channels, each under its first channel's number."""


class WideWinograd(Winograd):
    """All the squares are mixed first. Then a block of the filters at a time is mixed and used."""

    def in_blocks(self, name: str | None, width: int) -> Blocks:
        """Make room for all the squares' mixtures, so that a product reads its block in order."""
        return {
            first: self.mixtures(
                name and f"{name} {first}", self.squares, min(BLOCK, width - first)
            )
            for first in range(0, width, BLOCK)
        }

    def pairs(
        self, schedule: Schedule, lefts: Blocks, rights: Blocks, kernel: Array
    ) -> Iterator[tuple[int, int, Array, Array]]:
        """Begin a phase that shares out `rights`, and yield the first channels of each pair.

        With them come the block of `kernel` that joins the two, and room for its mixtures.
        """
        for part, some in schedule.share(len(rights), self.cycles, chunk=1):
            room, right = self.mixtures(f"block {part}", BLOCK, BLOCK), some.start * BLOCK
            for left in lefts:
                block = kernel[:, left : left + BLOCK, right : right + BLOCK]
                yield left, right, block, room[:, : block.shape[1], : block.shape[2]]

    def multiply(self, schedule: Schedule, lefts: Blocks, kernel: Array, outs: Blocks) -> None:
        for left, out, block, mixed in self.pairs(schedule, lefts, outs, kernel):
            self.mix(schedule, self.by_filters, block, mixed)
            stacked_product(schedule, lefts[left], mixed, outs[out], None if left else self.zeros)

    def begin_forward(self, schedule: Schedule) -> None:
        name = None if self.setup.training else "all inputs"  # Going backward needs them again.
        self.mixed = self.in_blocks(name, self.channels)
        self.products = self.in_blocks("all products", self.filters)
        for _, squares in self.share_squares(schedule, whole_images=False):
            for first, mixed in self.mixed.items():
                source = self.of_inputs(self.inputs.values, squares, first)
                self.mix(schedule, self.by_inputs, source, mixed[:, squares])
        self.multiply(schedule, self.mixed, self.kernel, self.products)

    def convolve(self, schedule: Schedule, part: int, piece: slice, totals: Array) -> None:
        for first, products in self.products.items():
            source, target = (
                products[:, self.squares_in(piece)],
                self.of_totals(totals, piece, first),
            )
            self.mix(schedule, self.by_products, source, target, self.bias[first:])

    def backward_dense(self, schedule: Schedule, turned: Array | None) -> None:
        for _, piece, gradient in self.gradients_of_totals(schedule, whole_images=False):
            for first, products in self.products.items():
                source = self.of_totals(gradient, piece, first)
                self.mix(schedule, self.by_products.T, source, products[:, self.squares_in(piece)])
        out = self.weight_gradient.reshape(self.kernel.shape)
        for left, right, block, mixed in self.pairs(schedule, self.mixed, self.products, out):
            given = self.mixed[left].swapaxes(1, 2), self.products[right]
            stacked_product(schedule, *given, mixed, self.zeros)
            self.mix(schedule, self.by_filters.T, mixed, block)
        if turned is not None:
            gradients = self.in_blocks("all inputs", self.channels)
            self.multiply(schedule, self.products, turned, gradients)
            for _, squares in self.share_squares(schedule, whole_images=True):
                for first, gradient in gradients.items():
                    target = self.of_inputs(self.inputs.gradient, squares, first)
                    self.mix(schedule, self.by_inputs.T, gradient[:, squares], target, add=True)
