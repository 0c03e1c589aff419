"""Products of ordinary two-dimensional arrays."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines.compiled.kernels.moves import copy, pair_up
from cnnlib.engines.compiled.kernels.products import Matrix, multiply, spans
from cnnlib.engines.compiled.machine.memory import CACHE_LINE, buffer, lanes, table
from cnnlib.engines.compiled.machine.schedule import Schedule
from cnnlib.engines.compiled.machine.threads import ThreadPool

PACKED_WORK = 2**25
"""A product of more multiplications than this is made from copies of its matrices' blocks."""
FEWEST_USES = 48
"""With fewer rows or columns than this, a number is not used often enough to repay its copy."""
BLOCK = 264, 128, 128
"""The rows, depth and columns of a block. Its three matrices fit in the second-level cache."""


@functools.lru_cache(256)
def _steps(count: int, stride: int) -> Array:
    return table(np.arange(count) * stride)


@functools.lru_cache(256)
def _spans(dtype: np.dtype[Any], length: int) -> Array:
    return spans(dtype, length)


def as_left(array: Array) -> Matrix:
    """Describe any view, for the left of a product."""
    rows, columns = (
        _steps(n, step // array.itemsize) for n, step in zip(array.shape, array.strides)
    )
    return Matrix(array, rows, columns)


def as_out(array: Array) -> Matrix:
    """Describe a view whose rows are contiguous, for the result of a product."""
    return as_left(array)._replace(columns=_spans(array.dtype, array.shape[1]))


def stacked_product(
    schedule: Schedule, left: Array, right: Array, out: Array, start: Array | None
) -> None:
    """Add one call that sets out[i] = start + left[i] @ right[i] for each i, or adds to `out`."""
    steps = (array.strides[0] // array.itemsize for array in (left, right, out))
    multiply(schedule, as_left(left[0]), right[0], as_out(out[0]), start, (len(out), *steps))


@functools.cache
def _rooms(thread_pool: ThreadPool, dtype: np.dtype[Any], size: int) -> Array:
    """Make room for two blocks on each thread. A pool runs one schedule at a time, so all share."""
    return buffer((thread_pool.threads, 2, size), dtype)


def _packed(schedule: Schedule, halves: Sequence[Array], room: Array) -> Array:
    """Copy a block so that its rows lie close together, an odd number of cache lines apart.

    Rows that are a power of two apart compete for a few sets of the cache, and evict each other.
    A block that comes as two halves is packed as pairs of bfloat16s.
    """
    block = halves[0]
    if block.strides[0] < block.strides[1]:
        return _packed(schedule, [half.T for half in halves], room).T
    (rows, columns), line = block.shape, CACHE_LINE // block.itemsize
    stride = (-(-columns // line) | 1) * line
    packed = room[: rows * stride].reshape(rows, stride)[:, :columns]
    if len(halves) == 1:
        copy(schedule, packed, block)
    else:
        by = block.strides[0] // block.itemsize
        schedule.call(pair_up, packed, stride, *halves, by, rows, columns)
    return packed


def _slices(length: int, step: int) -> list[slice]:
    return [slice(first, min(first + step, length)) for first in range(0, length, step)]


def _depths(depth: int, bfloat16: bool) -> list[list[slice]]:
    """Cut a product's depth into blocks. For bfloat16, each is two slices, but for an odd end."""
    half = depth // 2 if bfloat16 else 0
    pairs = [[one, slice(one.start + half, one.stop + half)] for one in _slices(half, BLOCK[1])]
    return pairs + [[slice(at, at + BLOCK[1])] for at in range(2 * half, depth, BLOCK[1])]


def _blocked_product(
    schedule: Schedule,
    part: int,
    left: Array,
    right: Array,
    out: Array,
    start: Array,
    bfloat16: bool,
) -> None:
    """Add the calls that set out = start + left @ right, a packed block at a time."""
    size = (max(BLOCK) + CACHE_LINE) ** 2
    left_room, right_room = _rooms(schedule.thread_pool, out.dtype, size)[part]
    tall, deep = _slices(len(out), BLOCK[0]), _depths(len(right), bfloat16)
    for down, inners in itertools.product(tall, deep):
        block = as_left(_packed(schedule, [left[down, inner] for inner in inners], left_room))
        for across in _slices(out.shape[1], BLOCK[2]):
            other = _packed(schedule, [right[inner, across] for inner in inners], right_room)
            first = None if inners[0].start else start[across]
            given = block, other, as_out(out[down, across]), first
            multiply(schedule, *given, paired=len(inners) == 2)


def product(
    schedule: Schedule,
    left: Array,
    right: Array,
    out: Array,
    start: Array | None = None,
    bfloat16: bool = False,
) -> None:
    """Add a phase that sets out = start + left @ right, shared by rows or by columns."""
    (rows, depth), columns, width = left.shape, out.shape[1], lanes(out.dtype)
    start = buffer((columns,), out.dtype) if start is None else start
    cycles = max(rows, 4) * depth * -(-columns // width) / 2
    # Every thread reads the whole of one matrix: let that be the smaller.
    by_columns = columns > rows and columns >= 4 * width * schedule.thread_pool.threads
    count, grain = (columns, 4 * width) if by_columns else (rows, 1)
    large = rows * depth * columns > PACKED_WORK
    for part, piece in schedule.share(count, cycles, grain):
        down, across = (slice(None), piece) if by_columns else (piece, slice(None))
        lefts, rights, outs = left[down], right[:, across], out[down, across]
        if large and min(outs.shape) >= FEWEST_USES:
            _blocked_product(schedule, part, lefts, rights, outs, start[across], bfloat16)
        else:
            multiply(schedule, as_left(lefts), rights, as_out(outs), start[across])
