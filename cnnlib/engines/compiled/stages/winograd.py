"""Winograd's convolution: for 3×3 filters, a quarter of the multiplications.

A 4×4 tile of outputs depends on a 6×6 tile of inputs, through 16 × 9 products for each channel
and filter. 36 are enough, once both are transformed. If T(M, tile) is M @ tile @ M.T, then

    outputs = T(by_products, T(by_inputs, inputs) × T(by_filters, filter))

Summed over the channels, the × is 36 matrix products. Backward, each step is undone by its
transpose. The filters are transformed afresh in every pass, so no change to them is ever missed.

Other sizes of filter, stride and tile change only the three matrices, which `tiling` derives.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines.compiled.kernels.moves import copy
from cnnlib.engines.compiled.kernels.winograd import transform_tiles
from cnnlib.engines.compiled.machine.compiler import Transform
from cnnlib.engines.compiled.machine.memory import lanes, table
from cnnlib.engines.compiled.machine.schedule import Schedule
from cnnlib.engines.compiled.stages.base import cells_of
from cnnlib.engines.compiled.stages.convolution import Convolution
from cnnlib.engines.compiled.stages.matrices import stacked_product
from cnnlib.engines.compiled.stages.tiling import best_side, count_tiles, strided_transforms
from cnnlib.shapes import Window

CHUNK = 24
"""How many tiles go through the steps together."""
BLOCK = 64
"""How many channels, by as many filters, are transformed at a time if all cannot stay in cache."""


def is_wide(layer: Any, batch: int) -> bool:
    """Say whether the transformed filters would burden the cache more than the tiles."""
    channels, filters = layer.input_shape[0], layer.filters
    tiles = batch * count_tiles(layer, 4) * (channels + filters)
    return bool(filters > BLOCK and channels * filters > min(tiles, 4 * BLOCK * BLOCK))


def products_by_plane(
    schedule: Schedule, left: Array, right: Array, out: Array, start: Array | None
) -> None:
    """Multiply two workspaces, without the zeros that fill out the left one's vectors."""
    stacked_product(schedule, left[:, : out.shape[1], : right.shape[1]], right, out, start)


class Tiles(NamedTuple):
    """Tiles of pixels in an array. `cells` has a row of offsets for each, or −1 for no pixel."""

    data: Array
    cells: Array


class Winograd(Convolution):
    """All the filters are transformed first. Then a few tiles at a time go through every step.

    The windows are listed tile by tile, so a piece holds whole tiles.
    """

    def prepare(self) -> None:
        super().prepare()
        layer, epilogue, outputs = self.layers[0], self.epilogue, self.outputs
        size, stride, self.channels = layer.size[0], layer.stride[0], self.inputs.channels
        self.kernel = self.weight.reshape(size * size, self.channels, self.filters)
        side, (down, across) = best_side(self.layers, self.setup.batch), epilogue.window.size
        assert side is not None
        self.by_inputs, self.by_filters, self.by_products = strided_transforms(side, size, stride)
        self.planes = len(self.by_inputs) ** 2
        rows, columns = outputs.height * down, outputs.width * across

        def cut(grid: Array, size: int = 1, stride: int = 1) -> Array:
            """List what each tile's windows cover."""
            used = grid[:, : (rows - 1) * stride + size, : (columns - 1) * stride + size]
            overhang = (0, 0), (0, -rows % side * stride), (0, -columns % side * stride)
            window = Window.of((side - 1) * stride + size, side * stride)
            return cells_of(np.pad(used, overhang, constant_values=-1), window)

        self.input_cells = cut(self.patch.padded_grid(), size, stride)
        self.tiles = len(self.input_cells)
        numbers = np.arange(self.setup.batch * rows * columns).reshape(-1, rows, columns)
        pixels, windows = cut(numbers), cells_of(numbers, epilogue.window)
        tile_of, preactivation_of = np.zeros((2, numbers.size), np.int64)
        tile_of[pixels[pixels >= 0]] = np.nonzero(pixels >= 0)[0]
        order = np.argsort(tile_of[windows[:, 0]], kind="stable")
        preactivation_of[windows[order].ravel()] = numbers.ravel()
        self.preactivation_cells = np.where(pixels >= 0, preactivation_of[pixels], -1)
        self.starts = np.append(0, (pixels >= 0).sum(axis=1).cumsum() // epilogue.size).tolist()
        """The number of each tile's first window."""

        self.chunk = min(self.tiles, CHUNK)
        epilogue.reorder(order, chunk=self.chunk * side * side // epilogue.size)
        self.pixels = table(np.arange(epilogue.chunk * epilogue.size) * self.filters)
        self.zeros = self.setup.buffer(max(self.channels, self.filters) + lanes(self.setup.dtype))
        self.cycles = self.tiles * self.planes * layer.input_shape[0] * len(self.across_filters)

    def pieces(self, schedule: Schedule, whole_images: bool = False) -> Iterator[tuple[int, slice]]:
        for part, some in self.share_tiles(schedule, whole_images):
            yield part, slice(self.starts[some.start], self.starts[some.stop])

    def share_tiles(self, schedule: Schedule, whole_images: bool) -> Iterator[tuple[int, slice]]:
        grain = self.tiles // self.setup.batch if whole_images else 1
        return schedule.share(self.tiles, self.cycles, grain, self.chunk)

    def tiles_in(self, piece: slice) -> slice:
        return slice(bisect_left(self.starts, piece.start), bisect_left(self.starts, piece.stop))

    def of_preactivations(
        self, preactivations: Array, piece: slice, first_filter: int = 0
    ) -> Tiles:
        """Find the tiles in a piece's preactivations, or in their gradient."""
        cells = self.preactivation_cells[self.tiles_in(piece)] - piece.start * self.epilogue.size
        return Tiles(preactivations[:, first_filter:], table(np.maximum(cells * self.filters, -1)))

    def workspace(self, name: str | None, tiles: int, width: int) -> Array:
        """Make room for (points, tiles, width). Under a name, other stages use the same room.

        The width is rounded up to whole vectors, which are quicker to write. Rows and planes get
        some slack: steps of a power of two would crowd into a few cache lines.
        """
        vector = lanes(self.setup.dtype)
        width += -width % vector
        row = (width // vector | (width > BLOCK)) * vector
        shape = self.planes, (tiles * row // vector | 1) * vector
        planes = self.setup.scratch(name, *shape) if name else self.setup.buffer(*shape)
        return planes[:, : tiles * row].reshape(self.planes, tiles, row)[..., :width]

    def transform(
        self,
        schedule: Schedule,
        by: Array,
        source: Tiles | Array,
        target: Tiles | Array,
        start: Array | None = None,
        add: bool = False,
    ) -> None:
        """Set target = start + by @ source @ by.T, or add to it.

        One of the two, at least, is a view shaped (cells, tiles, channels).
        """
        sides = (
            tuple(side)
            if isinstance(side, Tiles)
            else (side, *(step // side.itemsize for step in side.strides[:2]))
            for side in (source, target)
        )
        tiles = np.shape(target if isinstance(source, Tiles) else source)[1]
        widths = tuple((s.data if isinstance(s, Tiles) else s).shape[-1] for s in (source, target))
        transform = Transform(tuple(map(tuple, by.tolist())))
        schedule.call(transform_tiles, transform, *sides, () if add else start, tiles, widths)

    def of_inputs(self, array: Array, tiles: slice, first_channel: int = 0) -> Tiles:
        """Find some tiles in the inputs, or in their gradient."""
        return Tiles(array[..., first_channel:], self.input_cells[tiles])

    def transform_filters(self, schedule: Schedule, kernel: Array, name: str) -> Array:
        transformed = self.workspace(name, *kernel.shape[1:])
        for _, some in schedule.share(kernel.shape[1], transformed.size / 4):
            self.transform(schedule, self.by_filters, kernel[:, some], transformed[:, some])
        return transformed

    def room(self, part: int, tiles: slice) -> tuple[Array, Array]:
        """Find a thread's room for some tiles' transformed inputs, and for their products."""
        count = tiles.stop - tiles.start
        transformed = self.workspace(f"inputs {part}", self.chunk, self.channels)
        products = self.workspace(f"products {part}", self.chunk, self.filters)
        return transformed[:, :count], products[:, :count]

    def begin_forward(self, schedule: Schedule) -> None:
        self.transformed_filters = self.transform_filters(schedule, self.kernel, "filters")

    def convolve(self, schedule: Schedule, part: int, piece: slice, preactivations: Array) -> None:
        tiles = self.tiles_in(piece)
        transformed, products = self.room(part, tiles)
        self.transform(
            schedule, self.by_inputs, self.of_inputs(self.inputs.values, tiles), transformed
        )
        products_by_plane(schedule, transformed, self.transformed_filters, products, self.zeros)
        self.transform(
            schedule,
            self.by_products,
            products,
            self.of_preactivations(preactivations, piece),
            self.bias,
        )

    def turn_weight(self, schedule: Schedule) -> Array:
        turned = self.setup.scratch("turned", len(self.kernel), self.filters, self.channels)
        for _, some in schedule.share(self.channels, turned.size, grain=16, chunk=16):
            copy(schedule, turned[..., some], self.kernel[:, some].swapaxes(1, 2))
        return turned

    def sparse_is_quicker(self) -> bool:
        return False

    def backward_dense(self, schedule: Schedule, turned: Array | None) -> None:
        transformed_filters = (
            None if turned is None else self.transform_filters(schedule, turned, "filters")
        )
        shares: dict[int, Array] = {}
        for part, piece, gradient in self.gradients_of_preactivations(schedule, turned is not None):
            tiles, start = self.tiles_in(piece), None if part in shares else self.zeros
            shares[part] = self.workspace(f"share {part}", self.channels, self.filters)
            transformed, products = self.room(part, tiles)
            self.transform(
                schedule, self.by_products.T, self.of_preactivations(gradient, piece), products
            )
            self.transform(
                schedule, self.by_inputs, self.of_inputs(self.inputs.values, tiles), transformed
            )
            products_by_plane(schedule, transformed.swapaxes(1, 2), products, shares[part], start)
            if transformed_filters is not None:  # The inputs make way for their gradient.
                products_by_plane(schedule, products, transformed_filters, transformed, self.zeros)
                target = self.of_inputs(self.inputs.gradient, tiles)
                self.transform(schedule, self.by_inputs.T, transformed, target, add=True)
        out = self.weight_gradient.reshape(self.kernel.shape)
        for _, some in schedule.share(self.channels, out.size):
            for part, share in shares.items():
                self.transform(
                    schedule, self.by_filters.T, share[:, some], out[:, some], add=part > 0
                )


type Blocks = dict[int, Array]
"""Transformed tiles cut into blocks of channels, each under its first channel's number."""


class WideWinograd(Winograd):
    """All the tiles are transformed first. Then the filters are, and used, a block at a time."""

    def in_blocks(self, name: str | None, width: int) -> Blocks:
        """Make room for all the transformed tiles, so that a product reads its block in order."""
        return {
            first: self.workspace(name and f"{name} {first}", self.tiles, min(BLOCK, width - first))
            for first in range(0, width, BLOCK)
        }

    def pairs(
        self, schedule: Schedule, lefts: Blocks, rights: Blocks, kernel: Array
    ) -> Iterator[tuple[int, int, Array, Array]]:
        """Begin a phase that shares out `rights`, and yield the first channels of each pair.

        With them come the block of `kernel` that joins the two, and room for its transform.
        """
        for part, some in schedule.share(len(rights), self.cycles, chunk=1):
            right = some.start * BLOCK
            for left in lefts:
                block = kernel[:, left : left + BLOCK, right : right + BLOCK]
                yield left, right, block, self.workspace(f"block {part}", *block.shape[1:])

    def multiply(self, schedule: Schedule, lefts: Blocks, kernel: Array, outs: Blocks) -> None:
        for left, out, block, transformed in self.pairs(schedule, lefts, outs, kernel):
            self.transform(schedule, self.by_filters, block, transformed)
            products_by_plane(
                schedule, lefts[left], transformed, outs[out], None if left else self.zeros
            )

    def begin_forward(self, schedule: Schedule) -> None:
        name = None if self.setup.training else "all inputs"  # Going backward needs them again.
        self.transformed = self.in_blocks(name, self.channels)
        self.products = self.in_blocks("all products", self.filters)
        for _, tiles in self.share_tiles(schedule, whole_images=False):
            for first, transformed in self.transformed.items():
                source = self.of_inputs(self.inputs.values, tiles, first)
                self.transform(schedule, self.by_inputs, source, transformed[:, tiles])
        self.multiply(schedule, self.transformed, self.kernel, self.products)

    def convolve(self, schedule: Schedule, part: int, piece: slice, preactivations: Array) -> None:
        for first, products in self.products.items():
            source, target = (
                products[:, self.tiles_in(piece)],
                self.of_preactivations(preactivations, piece, first),
            )
            self.transform(schedule, self.by_products, source, target, self.bias[first:])

    def backward_dense(self, schedule: Schedule, turned: Array | None) -> None:
        for _, piece, gradient in self.gradients_of_preactivations(schedule, whole_images=False):
            for first, products in self.products.items():
                source = self.of_preactivations(gradient, piece, first)
                self.transform(
                    schedule, self.by_products.T, source, products[:, self.tiles_in(piece)]
                )
        out = self.weight_gradient.reshape(self.kernel.shape)
        for left, right, block, transformed in self.pairs(
            schedule, self.transformed, self.products, out
        ):
            given = self.transformed[left].swapaxes(1, 2), self.products[right]
            products_by_plane(schedule, *given, transformed, self.zeros)
            self.transform(schedule, self.by_filters.T, transformed, block)
        if turned is not None:
            gradients = self.in_blocks("all inputs", self.channels)
            self.multiply(schedule, self.products, turned, gradients)
            for _, tiles in self.share_tiles(schedule, whole_images=True):
                self.clear_images(schedule, tiles, self.tiles // self.setup.batch)
                for first, gradient in gradients.items():
                    target = self.of_inputs(self.inputs.gradient, tiles, first)
                    self.transform(schedule, self.by_inputs.T, gradient[:, tiles], target, add=True)
