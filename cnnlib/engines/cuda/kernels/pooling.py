"""Pooling, with a thread for each output going forward and for each pixel going back."""

import math
from typing import Any

from numba_cuda_mlir import cuda

from cnnlib.arrays import Array
from cnnlib.engines.cuda.kernels.compiling import family, on_device
from cnnlib.shapes import Window


@on_device
def place(index: int, array: Array) -> tuple[int, int, int, int]:
    """Turn a thread's number into its place in a 4-D array."""
    rest, column = divmod(index, array.shape[3])
    rest, row = divmod(rest, array.shape[2])
    example, channel = divmod(rest, array.shape[1])
    return example, channel, row, column


def spans(window: Window, axis: int) -> tuple[Any, Any]:
    """Make two functions for one axis: the pixels under a window, and the windows over a pixel."""
    size, stride, padding = window.size[axis], window.stride[axis], window.padding[axis]

    def under(at: int, pixels: int) -> tuple[int, int]:
        return max(at * stride - padding, 0), min(at * stride - padding + size, pixels)

    def over(pixel: int, places: int) -> tuple[int, int]:
        first, last = (pixel + padding - size) // stride + 1, (pixel + padding) // stride
        return max(first, 0), min(last + 1, places)

    return on_device(under), on_device(over)


@family
def max_pool(window: Window) -> Any:
    """Keep each window's largest value, and in `indices` the number of its pixel."""
    rows_under, columns_under = spans(window, 0)[0], spans(window, 1)[0]

    def pool(outputs: Array, indices: Array, images: Array) -> None:
        if cuda.grid(1) < outputs.size:
            n, c, row, column = place(cuda.grid(1), outputs)
            width = images.shape[3]
            top, bottom = rows_under(row, images.shape[2])
            left, right = columns_under(column, width)
            largest, argmax = images[n, c, top, left], top * width + left
            for y in range(top, bottom):
                for x in range(left, right):
                    value = images[n, c, y, x]
                    if value > largest or math.isnan(value):
                        largest, argmax = value, y * width + x
            outputs[n, c, row, column], indices[n, c, row, column] = largest, argmax

    return pool


@family
def max_pool_gradient(window: Window) -> Any:
    """Give each pixel the gradients of the windows whose largest value it was."""
    rows_over, columns_over = spans(window, 0)[1], spans(window, 1)[1]

    def gather(gradient: Array, indices: Array, upstream: Array) -> None:
        if cuda.grid(1) < gradient.size:
            n, c, y, x = place(cuda.grid(1), gradient)
            top, bottom = rows_over(y, upstream.shape[2])
            left, right = columns_over(x, upstream.shape[3])
            total = gradient.dtype.type(0)
            for row in range(top, bottom):
                for column in range(left, right):
                    if indices[n, c, row, column] == y * gradient.shape[3] + x:
                        total += upstream[n, c, row, column]
            gradient[n, c, y, x] = total

    return gather


def box_sum(rows_of: Any, columns_of: Any) -> Any:
    """Make a kernel that gives each place the sum of a rectangle of `source`."""

    def add(sums: Array, source: Array) -> None:
        if cuda.grid(1) < sums.size:
            n, c, row, column = place(cuda.grid(1), sums)
            top, bottom = rows_of(row, source.shape[2])
            left, right = columns_of(column, source.shape[3])
            total = sums.dtype.type(0)
            for y in range(top, bottom):
                for x in range(left, right):
                    total += source[n, c, y, x]
            sums[n, c, row, column] = total

    return add


@family
def sum_pool(window: Window) -> Any:
    """Add up the pixels under each window."""
    return box_sum(spans(window, 0)[0], spans(window, 1)[0])


@family
def sum_pool_gradient(window: Window) -> Any:
    """Add up the gradients of the windows over each pixel."""
    return box_sum(spans(window, 0)[1], spans(window, 1)[1])
