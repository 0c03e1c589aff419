"""Checkers for chapter 26."""

import numpy as np

from cnnlib.arrays import Array
from cnnlib.exercises.checking import Exercise


def scores_and_labels(rng: np.random.Generator) -> tuple[Array, Array, int]:
    scores = np.array([rng.permutation(6) for _ in range(5)], float)
    return scores, rng.integers(0, 6, 5), int(rng.integers(2, 4))


def among(labels: Array, guesses: Array) -> Array:
    found: Array = guesses == labels[:, None]
    return found


def features_in_classes(rng: np.random.Generator) -> tuple[Array, Array, Array]:
    labels = rng.permutation([0, 0, 0, 1, 1, 2, 2])
    return rng.normal(1, 1, (7, 2)).round(3), labels, rng.normal(1, 1, (4, 2)).round(3)


def class_means(features: Array, labels: Array) -> Array:
    return np.array([features[labels == label].mean(axis=0) for label in np.unique(labels)])


def distances(new: Array, known: Array) -> Array:
    squares: Array = ((new[:, None] - known) ** 2).sum(axis=2)
    return squares


EXERCISES = {
    "top_k_accuracy": Exercise(
        solution=lambda scores, labels, k: among(labels, scores.argsort()[:, -k:]).any(1).mean(),
        make_inputs=scores_and_labels,
        mistakes={
            "you take the k lowest scores. np.argsort puts the smallest first.": (
                lambda scores, labels, k: among(labels, scores.argsort()[:, :k]).any(1).mean()
            ),
            "you average over all k guesses. An example is right if any one of them is.": (
                lambda scores, labels, k: among(labels, scores.argsort()[:, -k:]).mean()
            ),
            "you look only at the highest score.": (
                lambda scores, labels, k: (scores.argmax(axis=1) == labels).mean()
            ),
        },
    ),
    "nearest_class_mean": Exercise(
        solution=lambda known, labels, new: distances(new, class_means(known, labels)).argmin(1),
        make_inputs=features_in_classes,
        mistakes={
            "you choose the mean that is furthest away.": (
                lambda known, labels, new: distances(new, class_means(known, labels)).argmax(1)
            ),
            "you find the nearest example. Average each class's examples first.": (
                lambda known, labels, new: labels[distances(new, known).argmin(1)]
            ),
            "you take the largest dot product, which favours a class whose mean is large.": (
                lambda known, labels, new: (new @ class_means(known, labels).T).argmax(1)
            ),
        },
    ),
}
