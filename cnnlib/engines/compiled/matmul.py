"""A lone matrix product, for an optimiser or a layer that asks for one between the stages.

BLAS would do it as fast, but its threads then spin for a while, on the cores that ours need.
"""

import functools
from typing import Any

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines.compiled.machine.memory import buffer
from cnnlib.engines.compiled.machine.schedule import Schedule
from cnnlib.engines.compiled.machine.threads import ThreadPool
from cnnlib.engines.compiled.stages.matrices import product

LARGEST = 2**18
"""The most numbers in any of the three matrices, whose room is kept for the next time."""


def suits(left: Array, right: Array) -> bool:
    """Say whether two arrays are matrices of floats that fit each other, and are not too large."""
    if not (left.ndim == right.ndim == 2 and left.shape[1] == len(right)):
        return False
    sizes = left.size, right.size, len(left) * right.shape[1]
    floats = left.dtype == right.dtype and left.dtype.char in "fd"
    return floats and 0 < min(sizes) and max(sizes) <= LARGEST


@functools.lru_cache(32)
def _prepared(
    rows: int, depth: int, columns: int, dtype: np.dtype[Any], pool: ThreadPool
) -> tuple[Schedule, list[Array]]:
    schedule, shapes = Schedule(pool), ((rows, depth), (depth, columns), (rows, columns))
    left, right, out = (buffer(shape, dtype) for shape in shapes)
    product(schedule, left, right, out)
    return schedule, [left, right, out]


def matmul(left: Array, right: Array, pool: ThreadPool) -> Array:
    """Return left @ right."""
    with pool.lock:
        schedule, rooms = _prepared(len(left), *right.shape, left.dtype, pool)
        rooms[0][...], rooms[1][...] = left, right
        schedule.run()
        return rooms[2].copy()
