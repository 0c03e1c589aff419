"""Checkers for chapter 23."""

import numpy as np

from cnnlib.arrays import Array
from cnnlib.exercises.chapter18 import twins
from cnnlib.exercises.checking import Exercise


def two_sets_of_rows(rng: np.random.Generator) -> tuple[Array, Array]:
    training = rng.integers(0, 4, (int(rng.integers(4, 8)), 3))
    copies = training[rng.integers(0, len(training), 3)]
    return training, rng.permutation(np.vstack([copies, rng.integers(0, 4, (3, 3))]))


def some_answers(rng: np.random.Generator) -> tuple[Array, Array, float]:
    probabilities = rng.dirichlet([0.7] * 3, 6).round(2)
    probabilities[0] = rng.permutation([0.9, 0.07, 0.03])
    return probabilities, rng.integers(0, 3, 6), float(rng.choice([0.605, 0.705, 0.805]))


def when_sure(probabilities: Array, labels: Array, least: float) -> tuple[float, float]:
    sure = probabilities.max(axis=1) >= least
    return sure.mean(), (probabilities.argmax(axis=1) == labels)[sure].mean()


EXERCISES = {
    "count_twins": Exercise(
        solution=lambda training, validation: twins(training, validation).any(axis=1).sum(),
        make_inputs=two_sets_of_rows,
        mistakes={
            "you count pairs. A validation row counts once, however many twins it has.": (
                lambda training, validation: twins(training, validation).sum()
            ),
            "you count training rows. Count the validation rows that have a twin.": (
                lambda training, validation: twins(training, validation).any(axis=0).sum()
            ),
            "`row in array` is true if any one number matches. Compare whole rows.": (
                lambda training, validation: sum(row in training for row in validation)
            ),
            "a validation row that comes twice counts twice, so do not make a set of those.": (
                lambda training, validation: len(
                    {*map(tuple, training)} & {*map(tuple, validation)}
                )
            ),
        },
    ),
    "when_sure": Exercise(
        solution=when_sure,
        make_inputs=some_answers,
        mistakes={
            "your accuracy is over all the rows. Score only those that were answered.": (
                lambda p, labels, least: (
                    when_sure(p, labels, least)[0],
                    (p.argmax(axis=1) == labels).mean(),
                )
            ),
            "you divide the right answers by all the rows. Divide by those answered.": (
                lambda p, labels, least: (
                    when_sure(p, labels, least)[0],
                    np.prod(when_sure(p, labels, least)),
                )
            ),
            "the two are the wrong way round. The share answered comes first.": (
                lambda p, labels, least: when_sure(p, labels, least)[::-1]
            ),
        },
    ),
}
