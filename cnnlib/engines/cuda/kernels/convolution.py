"""Convolution as im2col's three products, with each entry fetched from where it already lies."""

from typing import Any

from cnnlib.arrays import Array
from cnnlib.engines.cuda.kernels.compiling import family, on_device
from cnnlib.engines.cuda.kernels.products import entry, tiled_product
from cnnlib.shapes import Pair, Window


def splitter(lengths: Pair) -> Any:
    """Make a function that turns a count along a stack of grids into (grid, row, column)."""
    rows, columns = lengths

    def split(index: int) -> tuple[int, int, int]:
        return index // (rows * columns), index // columns % rows, index % columns

    return on_device(split)


def patch_reader(window: Window, places: Pair) -> Any:
    """Read the patch matrix, which has a row for each weight and a column for each patch."""
    split_cell, split_patch = splitter(window.size), splitter(places)
    (down, across), (top, left) = window.stride, window.padding

    def read(images: Array, _: int, cell: int, patch: int) -> Any:
        channel, i, j = split_cell(cell)
        example, row, column = split_patch(patch)
        y, x = row * down + i - top, column * across + j - left
        if 0 <= y < images.shape[2] and 0 <= x < images.shape[3]:
            return images[example, channel, y, x]
        return images.dtype.type(0)

    return on_device(read)


def channel_reader(lengths: Pair) -> Any:
    """Read a 4-D array as a matrix with a row for each index of its second axis."""
    split = splitter(lengths)

    def read(array: Array, _: int, channel: int, index: int) -> Any:
        first, row, column = split(index)
        return array[first, channel, row, column]

    return on_device(read)


@family
def convolve(window: Window, places: Pair, share: Pair) -> Any:
    """Multiply the filters by the patch matrix."""
    return tiled_product(entry, patch_reader(window, places), share)


@family
def weight_gradient(window: Window, places: Pair, share: Pair) -> Any:
    """Multiply the outputs' gradient by the transpose of the patch matrix."""
    read_patches = patch_reader(window, places)

    def read_transposed(images: Array, _: int, patch: int, cell: int) -> Any:
        return read_patches(images, 0, cell, patch)

    return tiled_product(channel_reader(places), on_device(read_transposed), share)


@family
def input_gradient(window: Window, lengths: Pair, share: Pair) -> Any:
    """Let each pixel gather from the outputs that saw it, so that no two threads share a sum."""
    split_path, split_pixel = splitter(window.size), splitter(lengths)
    (down, across), (top, left) = window.stride, window.padding

    def read_upstream(gradient: Array, _: int, path: int, pixel: int) -> Any:
        filter_, i, j = split_path(path)
        example, y, x = split_pixel(pixel)
        # The window that puts its cell (i, j) on this pixel, if any window stops there.
        row, row_miss = divmod(y + top - i, down)
        column, column_miss = divmod(x + left - j, across)
        inside = 0 <= row < gradient.shape[2] and 0 <= column < gradient.shape[3]
        if inside and row_miss == 0 and column_miss == 0:
            return gradient[example, filter_, row, column]
        return gradient.dtype.type(0)

    return tiled_product(channel_reader(window.size), on_device(read_upstream), share)
