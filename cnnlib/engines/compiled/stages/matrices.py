"""Products of ordinary two-dimensional arrays."""

import functools
from typing import Any

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines.compiled.kernels.products import Matrix, multiply, spans
from cnnlib.engines.compiled.machine.memory import buffer, lanes, table
from cnnlib.engines.compiled.machine.schedule import Schedule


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


def product(
    schedule: Schedule, left: Array, right: Array, out: Array, start: Array | None = None
) -> None:
    """Add a phase that sets out = start + left @ right, shared by rows or by columns."""
    (rows, depth), columns, width = left.shape, out.shape[1], lanes(out.dtype)
    start = buffer((columns,), out.dtype) if start is None else start
    cycles = max(rows, 4) * depth * -(-columns // width) / 2
    # Every thread reads the whole of one matrix: let that be the smaller.
    by_columns = columns > rows and columns >= 4 * width * schedule.thread_pool.threads
    count, grain = (columns, 4 * width) if by_columns else (rows, 1)
    for _, piece in schedule.share(count, cycles, grain):
        down, across = (slice(None), piece) if by_columns else (piece, slice(None))
        given = as_left(left[down]), right[:, across]
        multiply(schedule, *given, as_out(out[down, across]), start[across])
