"""Read pictures between their pixels: in NumPy or, where Numba is installed, in one compiled loop.

`locate` and `blend` work on one place as on an array of them. So both ways run the same lines, and
give the same bits from finite pixels.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from cnnlib.arrays import Array

type Reader = Callable[[Array, Array, Array, Array], None]

FRAME = (1, 2)
"""The pixels that are added before and after each side, so that every place has four around it."""

WORTH_COMPILING = 2**14
"""Fewer outputs than this are left to NumPy, as Numba takes about a second to start."""


def locate(row: Any, column: Any, height: int, width: int) -> tuple[Any, Any, Any]:
    """Number the pixel above and left of a place, counting along the rows of the framed picture.

    With it come the fractions of a pixel by which the place lies further down and further across.
    """
    zero, one = np.float32(0), np.float32(1)
    row = np.minimum(np.maximum(row + one, zero), np.float32(height - 2))
    column = np.minimum(np.maximum(column + one, zero), np.float32(width - 2))
    top, left = np.floor(row), np.floor(column)
    return np.int32(top) * np.int32(width) + np.int32(left), row - top, column - left


def blend(line: Array, corner: Any, width: int, down: Any, across: Any) -> Any:
    """Blend four pixels. With the rows in one line, the pixel below is `width` further on."""
    right, below = np.uint32(1), np.uint32(width)  # Numba tests a signed index for being negative.
    upper, lower = line[corner], line[corner + below]
    upper += (line[corner + right] - upper) * across
    lower += (line[corner + below + right] - lower) * across
    return upper + (lower - upper) * down


def read_all_at_once(framed: Array, rows: Array, columns: Array, out: Array) -> None:
    """Fill `out`, (batch, channels, places), from the places, each (batch, places)."""
    count, channels, height, width = framed.shape
    corners, down, across = locate(rows, columns, height, width)
    corners = corners + np.arange(count)[:, None] * (channels * height * width)
    between = down.any() or across.any()
    for channel in range(channels):
        line = framed.ravel()[channel * height * width :]
        out[:, channel] = blend(line, corners, width, down, across) if between else line[corners]


def read_one_by_one(framed: Array, rows: Array, columns: Array, out: Array) -> None:
    """Do the same in loops, for Numba."""
    (count, channels, height, width), places = framed.shape, rows.shape[1]
    corners, (down, across) = np.empty(places, np.uint32), np.empty((2, places), out.dtype)
    for image in range(count):
        between = False
        for i in range(places):
            row, column = rows[image, i], columns[image, i]
            corners[i], down[i], across[i] = locate(row, column, height, width)
            between |= down[i] + across[i] > 0
        for channel in range(channels):
            line, values = framed[image, channel].ravel(), out[image, channel]
            for i in range(places):
                at = corners[i]
                values[i] = blend(line, at, width, down[i], across[i]) if between else line[at]


@functools.cache
def quickest_reader() -> Reader:
    """Compile the loops, if there is a Numba with somewhere to keep them."""
    try:
        from numba import extending, float32, njit

        for helper in (locate, blend):
            extending.register_jitable(inline="always")(helper)
        places = float32[:, ::1].copy(readonly=True)
        types = float32[:, :, :, ::1], places, places, float32[:, :, ::1]
        compiled: Reader = njit(types, cache=True)(read_one_by_one)
    except ImportError, RuntimeError, OSError:
        return read_all_at_once
    return compiled


def reader_for(framed: Array, out: Array) -> Reader:
    """Choose between the two. Compiled code checks no index, so none may be able to overflow."""
    fits = framed.dtype == np.float32 and max(framed.shape[2:]) <= 2**15
    return quickest_reader() if fits and out.size >= WORTH_COMPILING else read_all_at_once
