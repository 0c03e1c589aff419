"""Checkers for chapter 1."""

import numpy as np

from cnnlib.exercises.checking import Exercise
from cnnlib.exercises.rules import calls


def a_line(rng: np.random.Generator) -> tuple[float, list[float], float]:
    length, width, first, second = rng.uniform([1, 0.5, 1, 2], [7, 2.5, 3, 5]).round(1).tolist()
    return length, [first, second], -round(first * length + second * width, 2)


def a_ballot(rng: np.random.Generator) -> tuple[list[int], int]:
    votes = rng.permutation([0, 1, *rng.integers(0, 2, rng.integers(1, 6))]).tolist()
    return votes, sum(votes) + int(rng.integers(0, 2))


EXERCISES = {
    "width_on_line": Exercise(
        solution=lambda length, w, bias: -(w[0] * length + bias) / w[1],
        make_inputs=a_line,
        mistakes={
            "the sign is wrong. A term changes sign when it crosses the equals sign.": (
                lambda length, w, bias: (w[0] * length + bias) / w[1]
            ),
            "you have taken the bias for the threshold. It is minus the threshold.": (
                lambda length, w, bias: (bias - w[0] * length) / w[1]
            ),
            "you have found the width times its weight. Divide by that weight.": (
                lambda length, w, bias: -(w[0] * length + bias)
            ),
            "only one term is divided by the width's weight. Put brackets round both.": (
                lambda length, w, bias: -bias - w[0] * length / w[1]
            ),
            "the weights are swapped. The first is the length's, and the second the width's.": (
                lambda length, w, bias: -(w[1] * length + bias) / w[0]
            ),
        },
    ),
    "at_least": Exercise(
        solution=lambda votes, needed: int(sum(votes) >= needed),
        make_inputs=a_ballot,
        rules=(calls("neuron"),),
        mistakes={
            "exactly enough votes leave your total at 0, and step(0) is 0. Move the bias.": (
                lambda votes, needed: int(sum(votes) > needed)
            ),
            "your neuron always says yes. A bias that raises the bar is negative.": (
                lambda votes, needed: 1
            ),
        },
    ),
}
