"""Multiply a small tile of vectors on both sides by a matrix that is known while compiling.

As with register tiles, the Python loops run while compiling. So an entry of 0 costs nothing.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from cnnlib.engines.compiled.machine.tiles import look_up
from cnnlib.engines.compiled.machine.vectors import (
    INT64,
    VectorType,
    call_llvm,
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


def _weighted_sum(builder: Any, factors: tuple[float, ...], vectors: Any) -> Any:
    total, kind = None, vectors[0].type
    for factor, vector in sorted(zip(factors, vectors), key=lambda term: term[0] != 1):
        times = kind([factor] * kind.count)
        if factor and total is None:
            total = builder.fmul(times, vector)
        elif factor:
            total = call_llvm(builder, "llvm.fmuladd.{}", kind, times, vector, total)
    return total


@intrinsic
def transform_tile(
    typing: Any,
    transform: Any,
    source: Any,
    target: Any,
    tile: Any,
    later: Any,
    at: Any,
    width: Any,
    start: Any,
) -> Any:
    """Set a tile of `target` to start + transform @ (that tile of `source`) @ transform.T.

    Each of the two is (array, step to the next cell, step to the next tile), or else (array,
    table of every tile's cells). A cell at −1 reads as 0, and is not written. The vectors lie
    `at` numbers further on. `start` is a row of numbers, or None, or `()` for what is there.
    The cells of tile number `later` are asked for, to be in cache when their turn comes.
    """
    kind, before, after = VectorType(source[0].dtype), len(transform.rows[0]), len(transform.rows)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _, given, made, number, later, offset, count, start_row = values
        blank, spare = (cgutils.alloca_once_value(builder, kind.llvm(None)) for _ in range(2))

        def find(tiles: Any, side: int, cell: int, nowhere: Any) -> Any:
            """Point at a cell, and ask for the same cell of a later tile."""
            array, *steps = cgutils.unpack_tuple(builder, tiles)
            base = builder.gep(array, [offset])
            if len(steps) == 2:
                corner = builder.gep(base, [builder.mul(number, steps[1])])
                found = builder.gep(corner, [builder.mul(INT64(cell), steps[0])])
                if side == 3:  # Transformed tiles are in cache already.
                    prefetch(builder, builder.gep(found, [builder.mul(INT64(AHEAD), steps[1])]))
                return found
            to = look_up(builder, steps[0], builder.mul(number, INT64(side * side)), cell)
            if cell % side >= side - 4:  # The other cells overlap the tile before.
                soon = look_up(builder, steps[0], builder.mul(later, INT64(side * side)), cell)
                prefetch(builder, builder.gep(base, [soon]))
            found, missing = builder.gep(base, [to]), cgutils.is_neg_int(builder, to)
            return builder.select(missing, builder.bitcast(nowhere, base.type), found)

        def apply(mask: Any) -> None:
            columns = []
            for column in range(before):
                cells = range(column, before * before, before)
                vectors = [read(builder, kind, find(given, before, c, blank), mask) for c in cells]
                columns.append([_weighted_sum(builder, row, vectors) for row in transform.rows])
            for i, halfway in enumerate(zip(*columns)):
                for j, row in enumerate(transform.rows):
                    out = find(made, after, i * after + j, spare)
                    total = _weighted_sum(builder, row, halfway)
                    if start != types.none:
                        row_given = isinstance(start, types.CPointer)
                        old = builder.gep(start_row, [offset]) if row_given else out
                        total = builder.fadd(total, read(builder, kind, old, mask))
                    write(builder, total, out, mask)

        whole_or_masked(builder, count, kind.lanes, apply)

    return types.void(
        transform, source, target, types.int64, types.int64, types.int64, types.int64, start
    ), emit
