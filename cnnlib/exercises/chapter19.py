"""Checkers for chapter 19."""

from typing import Any

import numpy as np

from cnnlib.arrays import Array
from cnnlib.exercises.checking import Exercise
from cnnlib.update_rules import momentum_rule


def an_update(rng: np.random.Generator) -> tuple[Array, Array, Array, float, float]:
    weights, gradient, velocity = rng.integers(-9, 10, (3, rng.integers(2, 6))) * 1.0
    return weights, gradient, velocity, float(rng.choice([0.1, 0.25])), 0.5


def arrays_afterwards(answer: Any, *inputs: Any) -> tuple[Array, ...]:
    answer(*inputs)
    return inputs[:3]


def update_in_the_wrong_order(
    weights: Array, gradient: Array, velocity: Array, rate: float, momentum: float
) -> None:
    weights -= rate * velocity
    velocity[:] = momentum * velocity + gradient


def a_dense_case(rng: np.random.Generator) -> tuple[Array, Array]:
    batch, width, neurons = rng.permutation([2, 3, 4])
    gradient = rng.integers(-5, 6, (batch, neurons)) * rng.integers(0, 2, (batch, neurons))
    return rng.integers(-5, 6, (batch, width)) * 1.0, gradient * 1.0


def last_example_only(inputs: Array, gradient: Array) -> Array:
    result = np.zeros((gradient.shape[1], inputs.shape[1]))
    for example, neuron in np.argwhere(gradient):
        result[neuron] = gradient[example, neuron] * inputs[example]
    return result


EXERCISES = {
    "fused_momentum": Exercise(
        solution=momentum_rule,
        make_inputs=an_update,
        run=arrays_afterwards,
        mistakes={
            "the arrays did not change. Assign to weights[k] and velocity[k], in place.": (
                lambda *inputs: None
            ),
            "the weights are right, but the new velocity was never stored.": (
                lambda weights, gradient, velocity, *settings: momentum_rule(
                    weights, gradient, velocity.copy(), *settings
                )
            ),
            "you moved the weight by the old velocity. Update the velocity first.": (
                update_in_the_wrong_order
            ),
            "your step goes uphill. Subtract it.": (
                lambda weights, gradient, velocity, rate, momentum: momentum_rule(
                    weights, gradient, velocity, -rate, momentum
                )
            ),
        },
    ),
    "sparse_dense_gradient": Exercise(
        solution=lambda inputs, gradient: gradient.T @ inputs,
        make_inputs=a_dense_case,
        mistakes={
            "you skipped the negative gradients too. Skip only those that are 0.": (
                lambda inputs, gradient: np.maximum(gradient, 0).T @ inputs
            ),
            "each example overwrites the last. Paths add, so use +=.": last_example_only,
            "your result is transposed. It needs a row for each neuron.": (
                lambda inputs, gradient: inputs.T @ gradient
            ),
        },
    ),
}
