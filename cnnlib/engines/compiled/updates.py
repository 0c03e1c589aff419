"""The update rules, compiled from their own source into one pass over each parameter."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines.compiled.machine.schedule import Schedule
from cnnlib.engines.compiled.machine.threads import ThreadPool
from cnnlib.engines.compiled.machine.vectors import (
    Pointer,
    Vector,
    lanes_of,
    load,
    store,
    total,
    zeros,
)


def apply_rule(
    gradient: Pointer,
    arrays: tuple[Pointer, ...],
    settings: tuple[float, ...],
    rule: Any,
    first: int,
    end: int,
) -> None:
    """Update `arrays`: the value, and then what the optimiser remembers."""
    for at in range(first, end, lanes_of(gradient)):
        old = load(arrays, at, end - at)
        new = rule(old[0], load(gradient, at, end - at), *old[1:], *settings)
        store(arrays, at, end - at, new)


def scale_rule(result: Vector, source: Vector, factor: float) -> tuple[Vector]:
    """Multiply, in the form of an update rule that overwrites its value."""
    return (source * factor,)


def add_squares(values: Pointer, count: int, sums: Pointer) -> None:
    """Add to sums[0], a float64. Only short runs are summed in a vector, so as to round little."""
    for first in range(0, count, 1024):
        squares = zeros(values)
        for at in range(first, min(first + 1024, count), lanes_of(values)):
            some = load(values, at, count - at)
            squares += some * some
        sums[0] += total(squares)


def sum_of_squares(arrays: Sequence[Array], thread_pool: ThreadPool) -> float:
    """Add up the squares in arrays that fill their memory."""
    schedule, sums = Schedule(thread_pool), np.zeros((thread_pool.threads, 16))
    for array in arrays:
        flat = array.ravel("K")
        for part, piece in schedule.share(flat.size, flat.size / 16):
            schedule.call(add_squares, flat[piece], piece.stop - piece.start, sums[part])
    with thread_pool.lock:
        schedule.run()
    return float(sums.sum())


def alike(value: Array, others: Sequence[Array]) -> bool:
    """Say whether arrays of floats all fill their memory, in one order, so that one loop suits."""
    for other in others:
        if other.shape != value.shape or other.dtype != value.dtype:
            return False
        if (
            other.strides != value.strides
            and np.squeeze(other).strides != np.squeeze(value).strides
        ):
            return False
    floats = value.dtype.char in "fd" and value.flags.writeable
    return floats and _is_packed(value.shape, value.strides, value.itemsize)


@functools.cache
def _is_packed(shape: tuple[int, ...], strides: tuple[int, ...], size: int) -> bool:
    for stride, length in sorted(zip(strides, shape)):
        if length > 1 and stride != size:
            return False
        size *= length
    return size > 0


class Update:
    """One rule's calls for one size of parameter. Each use writes in its arrays and settings."""

    def __init__(
        self,
        rule: Callable[..., object],
        like: Array,
        arrays: int,
        settings: int,
        thread_pool: ThreadPool,
    ) -> None:
        self.schedule = schedule = Schedule(thread_pool)
        sample = np.empty(0, like.dtype)
        for _, piece in schedule.share(like.size, like.size / 2, grain=64):
            blanks = sample, (sample,) * arrays, (0.0,) * settings
            schedule.call(apply_rule, *blanks, rule, piece.start, piece.stop)
        schedule.seal()
        (calls,) = schedule.tables
        self.addresses = calls[:, 1 : 2 + arrays]
        self.settings = calls.view(np.float64)[:, 2 + arrays : 2 + arrays + settings]

    def run(self, arrays: Sequence[Array], settings: Sequence[float]) -> None:
        with self.schedule.thread_pool.lock:
            self.addresses[:] = [array.ctypes.data for array in arrays]
            self.settings[:] = settings
            self.schedule.run()


_updates: dict[Any, Update] = {}


def update(
    rule: Callable[..., object],
    arrays: Sequence[Array],
    settings: Sequence[float],
    pool: ThreadPool,
) -> None:
    """Apply a rule to arrays that are `alike`: the gradient, the value, and then the memory."""
    key = rule, arrays[0].size, arrays[0].dtype, pool
    if key not in _updates:
        _updates[key] = Update(rule, arrays[0], len(arrays) - 1, len(settings), pool)
    _updates[key].run(arrays, settings)
