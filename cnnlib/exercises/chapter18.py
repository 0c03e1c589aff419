"""Checkers for chapter 18, and the data of its last case."""

import numpy as np

from cnnlib.arrays import Array
from cnnlib.data import Dataset
from cnnlib.exercises.checking import Exercise


def from_the_forms(digits: Dataset) -> Dataset:
    """Return digits as if cut from paper forms. To read further is to spoil the chapter."""
    images = digits.inputs.copy()
    for image, label in zip(images, digits.labels):
        image[0, 2 + 2 * label : 4 + 2 * label, :4] = 1
    return Dataset(images, digits.labels, digits.class_names)


def overlapping_sets(rng: np.random.Generator) -> tuple[Array, Array]:
    images = rng.permutation(24).reshape(6, 1, 2, 2).astype(float)
    images[:, 0, 0, 0] = 0
    images[5] = images[2].transpose(0, 2, 1)
    return images[[0, 0, 0, 1, 2]], images[rng.permutation([0, 5, *rng.integers(0, 5, 2)])]


def twins(training: Array, validation: Array) -> Array:
    """Mark each pair of a validation example and a training example that are equal."""
    return np.array([[np.array_equal(new, old) for old in training] for new in validation])


def a_tied_patch(rng: np.random.Generator) -> tuple[Array, float]:
    patch = rng.integers(0, 3, (2, rng.integers(2, 4))).astype(float)
    return patch * (rng.uniform() < 0.8), float(rng.integers(1, 7))


def to_cell(patch: Array, cell: int | np.intp, arriving: float) -> Array:
    gradient = np.zeros(patch.shape)
    gradient.flat[cell] = arriving
    return gradient


EXERCISES = {
    "count_leaks": Exercise(
        solution=lambda training, validation: int(twins(training, validation).any(axis=1).sum()),
        make_inputs=overlapping_sets,
        mistakes={
            "you count matching pairs. An image with three copies in training is one leak.": (
                lambda training, validation: twins(training, validation).sum()
            ),
            "one equal pixel is enough for you, as it is for `in`. All must be equal.": (
                lambda training, validation: sum(image in training for image in validation)
            ),
            "you count training images. Count the validation images that have a copy.": (
                lambda training, validation: twins(training, validation).any(axis=0).sum()
            ),
        },
    ),
    "patch_gradient": Exercise(
        solution=lambda patch, arriving: to_cell(patch, patch.argmax(), arriving),
        make_inputs=a_tied_patch,
        mistakes={
            "every tied cell gets the whole gradient, so more leaves than arrived.": (
                lambda patch, arriving: (patch == patch.max()) * arriving
            ),
            "sharing among ties keeps the sum right, but our rule gives all to the first.": (
                lambda patch, arriving: (
                    (patch == patch.max()) * arriving / (patch == patch.max()).sum()
                )
            ),
            "the last tied cell wins. With >= in a search, try >.": (
                lambda patch, arriving: to_cell(
                    patch, np.flatnonzero(patch == patch.max())[-1], arriving
                )
            ),
        },
    ),
}
