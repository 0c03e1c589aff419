"""A tile: a small block of a matrix product that stays in registers while it is added up.

A tile of 6 rows by 4 vectors makes 24 multiply-adds from 10 loads. The Python loops below run
while compiling, so the compiled code has one instruction for each, and no loop.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from cnnlib.engines.compiled.machine.bfloat16 import add_pair_products
from cnnlib.engines.compiled.machine.vectors import (
    INT64,
    VectorType,
    multiply_add,
    prefetch,
    read,
    repeat,
    whole_or_masked,
    write,
)


class TileType(types.Type):
    def __init__(self, number: Any, rows: int, vectors: int, paired: bool) -> None:
        self.vector, self.rows, self.vectors = VectorType(number), rows, vectors
        self.llvm = ir.ArrayType(self.vector.llvm, rows * vectors)
        self.accumulate = add_pair_products if paired else multiply_add
        super().__init__(f"Tile({number}, {rows}, {vectors}, {paired})")


register_model(TileType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


@intrinsic
def shape_of(typing: Any, tile: Any) -> Any:
    """Return a tile's rows and vectors."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.pack_array(builder, [INT64(tile.rows), INT64(tile.vectors)])

    return types.UniTuple(types.int64, 2)(tile), emit


def look_up(builder: Any, table: Any, first: Any, step: int = 0) -> Any:
    return builder.load(builder.gep(table, [builder.add(first, INT64(step))]))


def _pointers(count: int, tile: Any, array: Any, table: Any) -> Any:
    """Point at array[table[first + i]] for each i. Past a table's end there are zeros."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        _, base, offsets, first = values
        pointers = [builder.gep(base, [look_up(builder, offsets, first, i)]) for i in range(count)]
        return cgutils.pack_array(builder, pointers)

    return types.UniTuple(array, count)(tile, array, table, types.int64), emit


@intrinsic
def for_each_row(typing: Any, tile: Any, array: Any, table: Any, first: Any) -> Any:
    """Look up a pointer for each of a tile's rows."""
    return _pointers(tile.rows, tile, array, table)


@intrinsic
def for_each_vector(typing: Any, tile: Any, array: Any, table: Any, first: Any) -> Any:
    """Look up a pointer for each of a tile's vectors."""
    return _pointers(tile.vectors, tile, array, table)


@intrinsic
def side_by_side(typing: Any, tile: Any, array: Any, first: Any) -> Any:
    """Point at as many neighbouring vectors as a tile has, from vector number `first`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = tile.vector.lanes
        start = builder.gep(values[1], [builder.mul(values[2], INT64(lanes))])
        pointers = [builder.gep(start, [INT64(i * lanes)]) for i in range(tile.vectors)]
        return cgutils.pack_array(builder, pointers)

    return types.UniTuple(array, tile.vectors)(tile, array, types.int64), emit


def never_unroll(builder: Any, branch: Any) -> None:
    """Mark a loop. Left alone, LLVM would unroll it and run out of registers."""
    module = builder.module
    note = ir.MDValue(module, [], name=str(len(module.metadata)))
    note.operands = (note, module.add_metadata(["llvm.loop.unroll.disable"]))
    branch.set_metadata("llvm.loop", note)


@intrinsic
def sum_products(
    typing: Any, tile: Any, lefts: Any, i: Any, rights: Any, j: Any, first: Any, end: Any, soon: Any
) -> Any:
    """Add up, for k from `first` up to `end`, which must be larger:

        tile[row, vector] += lefts[row][i(k)] × the vector at rights[vector][j(k)]

    Each of i and j is a table, for table[k], or a stride, for stride × k. Unless it is None,
    soon[j(k)] is asked for on the way, so that it is in cache when a later tile wants it.
    """
    kind = tile.vector

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        accumulators, left, left_steps, right, right_steps, start, stop, later = values
        before, loop, after = builder.block, *(builder.append_basic_block() for _ in range(2))
        builder.branch(loop)
        builder.position_at_end(loop)
        k, so_far = builder.phi(INT64), builder.phi(tile.llvm)
        k.add_incoming(start, before)
        so_far.add_incoming(accumulators, before)
        left_at, right_at = (
            builder.mul(steps, k) if steps.type == INT64 else look_up(builder, steps, k)
            for steps in (left_steps, right_steps)
        )
        if soon != types.none:
            prefetch(builder, builder.gep(later, [right_at]))
        starts = [builder.gep(p, [right_at]) for p in cgutils.unpack_tuple(builder, right)]
        vectors, accumulators = [read(builder, kind, start) for start in starts], so_far
        for row, pointer in enumerate(cgutils.unpack_tuple(builder, left)):
            number = repeat(builder, builder.load(builder.gep(pointer, [left_at])), kind.lanes)
            for place, vector in enumerate(vectors, start=row * tile.vectors):
                accumulator = builder.extract_value(accumulators, place)
                accumulator = tile.accumulate(builder, number, vector, accumulator)
                accumulators = builder.insert_value(accumulators, accumulator, place)
        following = builder.add(k, INT64(1))
        k.add_incoming(following, loop)
        so_far.add_incoming(accumulators, loop)
        again = builder.icmp_signed("!=", following, stop)
        never_unroll(builder, builder.cbranch(again, loop, after))
        builder.position_at_end(after)
        return accumulators

    given = (types.unliteral(argument) for argument in (tile, lefts, i, rights, j))
    return tile(*given, types.int64, types.int64, soon), emit


@intrinsic
def ask_for(typing: Any, rows: Any, at: Any) -> Any:
    """Start fetching row[at], for each of a tile's rows."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for row in cgutils.unpack_tuple(builder, values[0]):
            prefetch(builder, builder.gep(row, [values[1]]))

    return types.void(rows, types.int64), emit


@intrinsic
def store_tile(
    typing: Any, tile: Any, outs: Any, rows: Any, spans: Any, first: Any, start: Any, add: Any
) -> Any:
    """Write a tile's first `rows` rows, plus what is there if `add`, or else plus the row `start`.

    From pair number `first` on, `spans` gives each vector's offset in its row, and its width.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        accumulators, pointers, count, table, first_span, start_row, adding = values
        for vector in range(tile.vectors):
            pair = builder.mul(builder.add(first_span, INT64(vector)), INT64(2))
            at, width = (look_up(builder, table, pair, i) for i in (0, 1))

            def column(mask: Any, vector: int = vector, at: Any = at) -> None:
                for row, out in enumerate(cgutils.unpack_tuple(builder, pointers)):
                    with builder.if_then(builder.icmp_signed("<", INT64(row), count), likely=True):
                        source = builder.gep(builder.select(adding, out, start_row), [at])
                        accumulator = builder.extract_value(
                            accumulators, row * tile.vectors + vector
                        )
                        accumulator = builder.fadd(
                            accumulator, read(builder, tile.vector, source, mask)
                        )
                        write(builder, accumulator, builder.gep(out, [at]), mask)

            whole_or_masked(builder, width, tile.vector.lanes, column)

    return types.void(tile, outs, types.int64, spans, types.int64, start, types.boolean), emit
