"""Matrix products. Every convolution and dense layer, forward and backward, is one of these two.

A matrix here is an array and two tables: entry (i, j) is data[rows[i] + columns[j]]. With the
corners of an image's patches as rows, and the cells of a patch as columns, that is im2col's matrix,
and nothing has been copied. To transpose it, swap the tables.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines.compiled.machine.compiler import Tile
from cnnlib.engines.compiled.machine.memory import lanes, table
from cnnlib.engines.compiled.machine.schedule import Schedule
from cnnlib.engines.compiled.machine.tiles import (
    ask_for,
    for_each_row,
    for_each_vector,
    shape_of,
    side_by_side,
    store_tile,
    sum_products,
)
from cnnlib.engines.compiled.machine.vectors import (
    REGISTERS,
    VECTOR_BYTES,
    Pointer,
    further,
    lanes_of,
)

WIDEST = 8
TILES = [(6, 4), (8, 3), (5, 5), (9, 2), (8, 2), (9, 1), (1, WIDEST)]
"""Each tile's rows and vectors. Its accumulators, with their factors, fill the registers."""
if REGISTERS < 32:
    TILES = [(6, 2), (4, 3), (7, 1), (1, WIDEST)]

PANEL_BYTES = 32 * 1024
"""How much of the right-hand matrix is used at a time, so that it stays in the nearest cache."""
NEAR_BYTES = 1024 * 1024
"""A product whose matrices are larger than this asks for its numbers before it needs them."""


class Matrix(NamedTuple):
    """Entry (i, j) is data[rows[i] + columns[j]]. An output's `columns` are from `spans`."""

    data: Array
    rows: Array
    columns: Array

    @property
    def T(self) -> Matrix:
        return Matrix(self.data, self.columns, self.rows)


def spans(dtype: np.dtype[Any], length: int, starts: Sequence[int] = (0,)) -> Array:
    """Cut runs of numbers, one from each start, into vectors: an (offset, width) pair for each."""
    pairs = [
        (start + at, min(lanes(dtype), length - at))
        for start in starts
        for at in range(0, length, lanes(dtype))
    ]
    # A tile that hangs over the end finds empty spans there.
    return table(pairs + [(0, 0)] * WIDEST)[: len(pairs)]


@functools.cache
def best_tile(dtype: np.dtype[Any], rows: int, vectors: int) -> Tile:
    """Choose the tile that covers an output soonest. One under 8 accumulators waits for itself."""

    def cost(tile: tuple[int, int]) -> float:
        down, across = tile
        each = max(down * across, 8) + 0.3 * (down + across)
        return math.ceil(rows / down) * math.ceil(vectors / across) * each

    return Tile(dtype, *min(TILES, key=cost))


def dense_product(
    blank: Any,
    left: Pointer,
    left_rows: Pointer,
    left_columns: Pointer,
    right: Pointer,
    stride: int,
    out: Pointer,
    out_rows: Pointer,
    out_spans: Pointer,
    start: Pointer,
    add: int,
    rows: int,
    depth: int,
    vectors: int,
    panel: int,
    stack: tuple[int, int, int, int],
    far: bool | None,
) -> None:
    (down, across), width = shape_of(blank), lanes_of(right)
    for _ in range(stack[0]):
        for first in range(0, depth, panel):
            end, adding = min(first + panel, depth), add + first > 0
            for vector in range(0, vectors, across):
                rights = side_by_side(blank, right, vector)
                for row in range(0, rows, down):
                    lefts = for_each_row(blank, left, left_rows, row)
                    given = blank, lefts, left_columns, rights, stride, first, end
                    if far is None:
                        tile = sum_products(*given, None)
                    else:  # Ask for the outputs, the next rows, and a strip of the next panel.
                        outs = for_each_row(blank, out, out_rows, row)
                        for v in range(vector, min(vector + across, vectors)):
                            ask_for(outs, out_spans[2 * v])
                        if vector == 0:
                            lefts = for_each_row(blank, left, left_rows, min(row + down, rows))
                            for k in range(first, end, width):
                                ask_for(lefts, left_columns[k])
                        beside = vector + across < vectors
                        onward = (vector + across) * width if beside else panel * stride
                        strip = further(right, onward + row // down % across * width)
                        tile = sum_products(*given, strip)
                    outs = for_each_row(blank, out, out_rows, row)
                    store_tile(tile, outs, rows - row, out_spans, vector, start, adding)
        left, right, out = further(left, stack[1]), further(right, stack[2]), further(out, stack[3])


def multiply(
    schedule: Schedule,
    left: Matrix,
    right: Array,
    out: Matrix,
    start: Array | None = None,
    stack: tuple[int, ...] = (1, 0, 0, 0),
    paired: bool = False,
) -> None:
    """Set out = start + left @ right, where `start` is one row. With no start, add to `out`.

    `stack` is how many such products to make, and how far left, right and out move on each time.
    """
    rows, depth, vectors = len(left.rows), len(left.columns), len(out.columns)
    tile = best_tile(right.dtype, rows, vectors)._replace(paired=paired)
    panels = math.ceil(depth * tile.vectors * VECTOR_BYTES / PANEL_BYTES)
    stride = right.strides[0] // right.itemsize
    beginning = (out.data, True) if start is None else (start, False)
    sizes = rows, depth, vectors, math.ceil(depth / panels)
    columns = vectors * lanes(right.dtype)
    numbers = stack[0] * (rows * depth + depth * columns + rows * columns)
    far = numbers * right.itemsize > NEAR_BYTES or None
    schedule.call(dense_product, tile, *left, right, stride, *out, *beginning, *sizes, stack, far)


class Lists(NamedTuple):
    """A matrix that is mostly zeros. Row i's other entries are from i × room up to ends[i].

    Each has a value, and the offset of the right-hand matrix's row that it multiplies.
    """

    values: Array
    offsets: Array
    ends: Array
    room: int


def sparse_product(
    blank: Any,
    values: Pointer,
    offsets: Pointer,
    ends: Pointer,
    room: int,
    right: Pointer,
    right_columns: Pointer,
    out: Pointer,
    out_rows: Pointer,
    out_spans: Pointer,
    rows: int,
    vectors: int,
) -> None:
    for vector in range(0, vectors, shape_of(blank)[1]):
        rights = for_each_vector(blank, right, right_columns, vector)
        for row in range(rows):
            if ends[row] > row * room:
                tile = sum_products(
                    blank, (values,), 1, rights, offsets, row * room, ends[row], None
                )
                outs = for_each_row(blank, out, out_rows, row)
                store_tile(tile, outs, 1, out_spans, vector, out, True)


def multiply_sparse(
    schedule: Schedule, left: Lists, right: Array, right_columns: Array, out: Matrix
) -> None:
    """Add left @ right to `out`. `right_columns` says where each vector lies in a row."""
    vectors = len(out.columns)
    across = max(4, math.ceil(vectors / math.ceil(vectors / WIDEST)))
    tile = Tile(right.dtype, 1, across)
    schedule.call(sparse_product, tile, *left, right, right_columns, *out, len(out.rows), vectors)
