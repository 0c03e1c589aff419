"""Checkers for chapter 4."""

import numpy as np

from cnnlib.arrays import Array
from cnnlib.exercises.checking import Exercise
from cnnlib.exercises.rules import no_nudging


def two_rows(rng: np.random.Generator) -> tuple[Array, Array]:
    first, second = rng.uniform(1, 6, (2, rng.integers(3, 6))).round(1)
    return first, second


EXERCISES = {
    "absolute_error": Exercise(
        solution=lambda y, t: abs(y - t).mean(),
        make_inputs=two_rows,
        mistakes={
            "errors of opposite sign are cancelling. Take abs of each.": (
                lambda y, t: (y - t).mean()
            ),
            "abs comes too late, after the errors have cancelled. Take it before the mean.": (
                lambda y, t: abs((y - t).mean())
            ),
            "you have the sum. Divide it by the number of outputs.": lambda y, t: abs(y - t).sum(),
        },
    ),
    "exact_slope": Exercise(
        solution=lambda w, x, t: (2 * (w * x - t) * x).mean(),
        make_inputs=lambda rng: (round(rng.uniform(0.2, 2), 1), *two_rows(rng)),
        rules=(no_nudging,),
        mistakes={
            "that is the slope for a nudge to the output. A nudge d to the weight moves the "
            "output by d times the input.": lambda w, x, t: (2 * (w * x - t)).mean(),
            "you have half the slope. The slope of a² is 2a.": (
                lambda w, x, t: ((w * x - t) * x).mean()
            ),
            "the sign is wrong. The error is the output minus the target.": (
                lambda w, x, t: (2 * (t - w * x) * x).mean()
            ),
            "you have added the examples' slopes. The loss is a mean, so its slope is too.": (
                lambda w, x, t: (2 * (w * x - t) * x).sum()
            ),
        },
    ),
}
