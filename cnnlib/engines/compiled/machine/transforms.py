"""Multiply a small tile of vectors on both sides by a matrix that is known while compiling.

The product with one row or column of the tile is written out in full, so an entry of 0 costs
nothing.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from cnnlib.arrays import Array
from cnnlib.engines.compiled.machine.tiles import look_up, never_unroll
from cnnlib.engines.compiled.machine.vectors import (
    INT64,
    VectorType,
    multiply_add,
    prefetch,
    read,
    whole_or_masked,
    write,
)

AHEAD = 4
"""How many filters ahead to ask for memory."""


class TransformType(types.Dummy):
    def __init__(self, rows: tuple[tuple[float, ...], ...]) -> None:
        self.rows = rows
        super().__init__(f"Transform({rows})")


register_model(TransformType)(models.OpaqueModel)


def _weighted_sum(builder: Any, factors: Sequence[float], vectors: Sequence[Any]) -> Any:
    total, kind = None, vectors[0].type
    for factor, vector in sorted(zip(factors, vectors), key=lambda term: term[0] != 1):
        times = kind([float(factor)] * kind.count)
        if factor and total is None:
            total = builder.fmul(times, vector)
        elif factor:
            total = multiply_add(builder, times, vector, total)
    return kind(None) if total is None else total


def _twins(rows: Array) -> Iterator[tuple[int, Array]]:
    """Yield each row that the next repeats but for some signs, and where the two agree."""
    for i, (row, following) in enumerate(pairwise(rows)):
        if np.allclose(abs(row), abs(following), 1e-13, 0) and np.count_nonzero(row) > 2:
            yield i, row * following > 0


def _times(builder: Any, matrix: Array, vectors: list[Any]) -> list[Any]:
    """Return matrix @ vectors. The points p and −p give twin rows or columns, which share work."""
    matrix, vectors, made = matrix.copy(), vectors.copy(), {}
    for i, agree in list(_twins(matrix.T)):
        a, b = vectors[i : i + 2]
        vectors[i : i + 2] = builder.fadd(a, b), builder.fsub(a, b)
        matrix[:, i + 1] = matrix[:, i] * ~agree
        matrix[:, i] *= agree
    for i, agree in _twins(matrix):
        even, odd = (_weighted_sum(builder, matrix[i] * half, vectors) for half in (agree, ~agree))
        made[i], made[i + 1] = builder.fadd(even, odd), builder.fsub(even, odd)
    rows = enumerate(matrix)
    return [made[i] if i in made else _weighted_sum(builder, row, vectors) for i, row in rows]


@contextmanager
def _loop(builder: Any, count: int) -> Iterator[Any]:
    """Repeat some code in a real loop, which compiles far sooner than as many copies of it."""
    before, loop, after = builder.block, *(builder.append_basic_block() for _ in range(2))
    builder.branch(loop)
    builder.position_at_end(loop)
    index = builder.phi(INT64)
    index.add_incoming(INT64(0), before)
    yield index
    following = builder.add(index, INT64(1))
    index.add_incoming(following, builder.block)
    branch = builder.cbranch(builder.icmp_signed("<", following, INT64(count)), loop, after)
    never_unroll(builder, branch)
    builder.position_at_end(after)


@intrinsic
def transform_tile(
    typing: Any,
    transform: Any,
    source: Any,
    target: Any,
    tile: Any,
    later: Any,
    at: Any,
    widths: Any,
    start: Any,
) -> Any:
    """Set a tile of `target` to start + transform @ (that tile of `source`) @ transform.T.

    Each of the two is (array, step to the next cell, step to the next tile), or else (array,
    table of every tile's cells). A cell at −1 reads as 0, and is not written. The vectors lie
    `at` numbers further on, in cells that hold `widths` numbers: the source's, and the target's.
    `start` is a row of numbers, or None, or `()` for what is there.
    The cells of tile number `later` are asked for, to be in cache when their turn comes.
    """
    kind, matrix = VectorType(source[0].dtype), np.array(transform.rows)
    after, before = matrix.shape

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _, given, made, number, later, offset, count, start_row = values
        blank, spare = (cgutils.alloca_once_value(builder, kind.llvm(None)) for _ in range(2))
        halfway = cgutils.alloca_once(builder, kind.llvm, size=before * after)

        def place(row: Any, column: Any, side: int) -> Any:
            row, column = (INT64(i) if isinstance(i, int) else i for i in (row, column))
            return builder.add(builder.mul(row, INT64(side)), column)

        def find(tiles: Any, side: int, row: Any, column: Any, nowhere: Any) -> Any:
            """Point at a cell, and ask for the same cell of a later tile."""
            array, *steps = cgutils.unpack_tuple(builder, tiles)
            base, cell = builder.gep(array, [offset]), place(row, column, side)
            if len(steps) == 2:
                corner = builder.gep(base, [builder.mul(number, steps[1])])
                found = builder.gep(corner, [builder.mul(cell, steps[0])])
                if side == 3:  # Transformed tiles are in cache already.
                    prefetch(builder, builder.gep(found, [builder.mul(INT64(AHEAD), steps[1])]))
                return found
            to, soon = (
                look_up(builder, steps[0], place(which, cell, side * side))
                for which in (number, later)
            )
            if not isinstance(column, int) or column >= side - 4:  # The tile before had the rest.
                prefetch(builder, builder.gep(base, [soon]))
            found, missing = builder.gep(base, [to]), cgutils.is_neg_int(builder, to)
            return builder.select(missing, builder.bitcast(nowhere, base.type), found)

        def along_rows(mask: Any) -> None:
            with _loop(builder, before) as i:
                cells = (find(given, before, i, j, blank) for j in range(before))
                vectors = [read(builder, kind, cell, mask) for cell in cells]
                for j, vector in enumerate(_times(builder, matrix, vectors)):
                    builder.store(vector, builder.gep(halfway, [place(i, j, after)]))

        def down_columns(mask: Any) -> None:
            with _loop(builder, after) as j:
                cells = (builder.gep(halfway, [place(i, j, after)]) for i in range(before))
                vectors = [builder.load(cell) for cell in cells]
                for i, total in enumerate(_times(builder, matrix, vectors)):
                    out = find(made, after, i, j, spare)
                    if start != types.none:
                        row_given = isinstance(start, types.CPointer)
                        old = builder.gep(start_row, [offset]) if row_given else out
                        total = builder.fadd(total, read(builder, kind, old, mask))
                    write(builder, total, out, mask)

        for half, numbers in zip((along_rows, down_columns), cgutils.unpack_tuple(builder, count)):
            whole_or_masked(builder, builder.sub(numbers, offset), kind.lanes, half)

    return types.void(
        transform, source, target, types.int64, types.int64, types.int64, widths, start
    ), emit
