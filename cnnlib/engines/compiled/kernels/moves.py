"""Clearing arrays, and copying them from one memory order to another."""

from cnnlib.arrays import Array
from cnnlib.engines.compiled.machine.bfloat16 import pairs_of
from cnnlib.engines.compiled.machine.schedule import Schedule
from cnnlib.engines.compiled.machine.vectors import Pointer, lanes_of, load, store, zeros
from cnnlib.shapes import Shape


def fill_with_zeros(target: Pointer, count: int) -> None:
    for at in range(0, count, lanes_of(target)):
        store(target, at, count - at, zeros(target))


def clear(schedule: Schedule, array: Array) -> None:
    """Add a phase that zeroes a contiguous array."""
    for _, piece in schedule.share(len(array), array.size / 8):
        schedule.call(fill_with_zeros, array[piece], array[piece].size)


def strided_copy(
    target: Pointer, to: Shape, source: Pointer, by: Shape, shape: Shape, add: int
) -> None:
    for i in range(shape[0]):
        for j in range(shape[1]):
            for k in range(shape[2]):
                here, there = i * to[0] + j * to[1] + k * to[2], i * by[0] + j * by[1] + k * by[2]
                if to[3] == 1 and by[3] == 1:
                    for at in range(0, shape[3], lanes_of(source)):
                        width = shape[3] - at
                        vector = load(source, there + at, width)
                        if add:
                            vector += load(target, here + at, width)
                        store(target, here + at, width, vector)
                else:
                    for at in range(shape[3]):
                        number = source[there + at * by[3]]
                        if add:
                            number += target[here + at * to[3]]
                        target[here + at * to[3]] = number


def copy(schedule: Schedule, target: Array, source: Array, add: bool = False) -> None:
    """Set target[...] = source, or add it. They have one shape, of four axes at most."""
    target, source = (array[(None,) * (4 - array.ndim)] for array in (target, source))
    axes = sorted(range(4), key=lambda axis: target.shape[axis] > 1)  # for a long inner loop
    to, by = (tuple(a.strides[axis] // a.itemsize for axis in axes) for a in (target, source))
    shape = tuple(target.shape[axis] for axis in axes)
    schedule.call(strided_copy, target, to, source, by, shape, add)


def pair_up(
    target: Pointer, to: int, first: Pointer, second: Pointer, by: int, rows: int, columns: int
) -> None:
    """Fill a matrix with pairs of bfloat16s from two others. Rows are `to` and `by` apart."""
    for row in range(rows):
        for at in range(0, columns, lanes_of(target)):
            one, other = load((first, second), row * by + at, columns - at)
            store(target, row * to + at, columns - at, pairs_of(one, other))


def add_up(schedule: Schedule, target: Array, shares: Array) -> None:
    """Add a phase that sets target[...] = shares.sum(axis=0), always in the same order."""
    for _, piece in schedule.share(len(target), shares.size):
        for part, share in enumerate(shares):
            copy(schedule, target[piece], share[piece], add=part > 0)
