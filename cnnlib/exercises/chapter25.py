"""Checkers for chapter 25."""

import numpy as np

from cnnlib.arrays import Array
from cnnlib.exercises.checking import Exercise


def filters_and_their_norm(rng: np.random.Generator) -> tuple[Array, ...]:
    count = int(rng.integers(2, 4))
    weight, bias, mean = rng.normal(size=(3, count)).round(1)
    spread = rng.uniform(0.5, 3, count).round(1)
    return rng.normal(size=(count, 1, 2, count)).round(1), weight, bias, mean, spread


def scaled(filters: Array, factors: Array) -> Array:
    result: Array = filters * factors[:, None, None, None]
    return result


def maps_and_a_gradient(rng: np.random.Generator) -> tuple[Array, Array]:
    shape = (int(rng.integers(1, 3)), 2, 2, 3)
    maps = rng.permutation(int(np.prod(shape))).reshape(shape).astype(float)
    return maps, rng.integers(2, 9, shape[:2]).astype(float)


def winners(maps: Array, axis: tuple[int, ...] = (2, 3)) -> Array:
    mask: Array = maps == maps.max(axis=axis, keepdims=True)
    return mask


EXERCISES = {
    "fold_batch_norm": Exercise(
        solution=lambda filters, w, b, m, s: (scaled(filters, w / s), b - m * w / s),
        make_inputs=filters_and_their_norm,
        mistakes={
            "your biases leave out the mean, which is subtracted before the scaling.": (
                lambda filters, w, b, m, s: (scaled(filters, w / s), b)
            ),
            "the mean is scaled too: it is divided by the spread and multiplied by the weight.": (
                lambda filters, w, b, m, s: (scaled(filters, w / s), b - m)
            ),
            "you scale along the last axis. Give the factors the shape (filters, 1, 1, 1).": (
                lambda filters, w, b, m, s: (filters * (w / s), b - m * w / s)
            ),
            "you take a square root, but you are given the spread, and not the variance.": (
                lambda filters, w, b, m, s: (scaled(filters, w / s**0.5), b - m * w / s**0.5)
            ),
        },
    ),
    "global_max_gradient": Exercise(
        solution=lambda maps, gradient: winners(maps) * gradient[:, :, None, None],
        make_inputs=maps_and_a_gradient,
        mistakes={
            "you have found the winners, but not multiplied by the gradient that arrives.": (
                lambda maps, gradient: winners(maps)
            ),
            "you find one winner in each picture. Every channel has its own.": (
                lambda maps, gradient: winners(maps, (1, 2, 3)) * gradient[:, :, None, None]
            ),
            "you divide by the number of places, as the average does. The winner gets it all.": (
                lambda maps, gradient: winners(maps) * gradient[:, :, None, None] / maps[0, 0].size
            ),
        },
    ),
}
