"""The arithmetic of each optimiser, and of the average of the weights, for one parameter.

A rule takes the value, its gradient, what the optimiser remembers, and then its settings. Given
arrays, it changes the value and the memory in place. It also returns them, so that an engine can
compile the very same lines for one number at a time.
"""

from typing import Any

import numpy as np

type Numbers = Any
"""An array, or a single number."""


def descent_rule(value: Numbers, gradient: Numbers, learning_rate: float) -> tuple[Numbers]:
    """Step straight downhill."""
    value -= learning_rate * gradient
    return (value,)


def momentum_rule(
    value: Numbers, gradient: Numbers, velocity: Numbers, learning_rate: float, momentum: float
) -> tuple[Numbers, Numbers]:
    """Step along a fading sum of all the gradients so far."""
    velocity *= momentum
    velocity += gradient
    value -= learning_rate * velocity
    return value, velocity


def nesterov_rule(
    value: Numbers, gradient: Numbers, velocity: Numbers, learning_rate: float, momentum: float
) -> tuple[Numbers, Numbers]:
    """Step as momentum would one step from now, if the gradient stayed the same."""
    velocity *= momentum
    velocity += gradient
    value -= learning_rate * (gradient + momentum * velocity)
    return value, velocity


def adagrad_rule(
    value: Numbers, gradient: Numbers, total: Numbers, learning_rate: float, epsilon: float
) -> tuple[Numbers, Numbers]:
    """Divide each step by the root of the sum of all that number's squared gradients."""
    total += gradient * gradient
    value -= learning_rate * gradient / (np.sqrt(total) + epsilon)
    return value, total


def rmsprop_rule(
    value: Numbers,
    gradient: Numbers,
    square: Numbers,
    learning_rate: float,
    beta: float,
    epsilon: float,
) -> tuple[Numbers, Numbers]:
    """Divide each step by the root of a running average of that number's squared gradients."""
    square += (1 - beta) * (gradient * gradient - square)
    value -= learning_rate * gradient / (np.sqrt(square) + epsilon)
    return value, square


def adadelta_rule(
    value: Numbers,
    gradient: Numbers,
    square: Numbers,
    step_square: Numbers,
    learning_rate: float,
    beta: float,
    epsilon: float,
) -> tuple[Numbers, Numbers, Numbers]:
    """Scale the gradient by the size of recent steps over the size of recent gradients."""
    square += (1 - beta) * (gradient * gradient - square)
    step = gradient * np.sqrt((step_square + epsilon) / (square + epsilon))
    step_square += (1 - beta) * (step * step - step_square)
    value -= learning_rate * step
    return value, square, step_square


def adam_rule(
    value: Numbers,
    gradient: Numbers,
    mean: Numbers,
    square: Numbers,
    learning_rate: float,
    beta1: float,
    beta2: float,
    epsilon: float,
    correction1: float,
    correction2: float,
) -> tuple[Numbers, Numbers, Numbers]:
    """Step along the average gradient, over the root of the average squared gradient.

    Both averages start at 0, so at step t each is divided by its correction, 1 − beta ** t.
    """
    mean += (1 - beta1) * (gradient - mean)
    square += (1 - beta2) * (gradient * gradient - square)
    value -= learning_rate / correction1 * mean / (np.sqrt(square / correction2) + epsilon)
    return value, mean, square


def average_rule(value: Numbers, latest: Numbers, share: float) -> tuple[Numbers]:
    """Go a share of the way to the latest weights, which stand in the gradient's place."""
    value -= share * (value - latest)
    return (value,)


ELEMENTWISE = (
    descent_rule,
    momentum_rule,
    nesterov_rule,
    adagrad_rule,
    rmsprop_rule,
    adadelta_rule,
    adam_rule,
    average_rule,
)
"""The rules that an engine may compile. Any other might look at a whole array at once."""
