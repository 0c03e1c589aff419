"""The update rules, compiled from their own source into one pass over each parameter."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines.compiled.machine.schedule import Schedule
from cnnlib.engines.compiled.machine.threads import ThreadPool
from cnnlib.engines.compiled.machine.vectors import Pointer, lanes_of, load, store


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


def alike(value: Array, others: Sequence[Array]) -> bool:
    """Say whether the arrays all fill their memory, in the same order, so that one loop suits."""
    for other in others:
        if other.shape != value.shape or other.dtype != value.dtype:
            return False
        if (
            other.strides != value.strides
            and np.squeeze(other).strides != np.squeeze(value).strides
        ):
            return False
    return value.flags.writeable and _is_packed(value.shape, value.strides, value.itemsize)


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
