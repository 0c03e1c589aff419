"""What counts as an array of numbers, and as a valid setting."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

type Array = NDArray[Any]


class DataError(ValueError):
    """Data that nothing can be learned from: empty, not numbers, not finite or mislabelled."""


def as_numbers(values: ArrayLike, what: str) -> Array:
    """Return `values` as an array of real numbers, of whichever type they have."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise DataError(f"The {what} are ragged: every example must have one shape.") from error
    if array.dtype.kind not in "biuf":
        raise DataError(f"The {what} must be numbers, but they are of type {array.dtype}.")
    if array.size == 0:
        raise DataError(f"The {what} are empty, with shape {array.shape}. Give at least one.")
    return array


def as_floats(values: Any, dtype: DTypeLike | None = None) -> Array:
    """Convert integers, whose sums would wrap round. Any engine's floats are left as they are."""
    array: Array = values if hasattr(values, "dtype") else np.asarray(values)
    if array.dtype.kind not in "biu":
        return array
    return array.astype(dtype or np.result_type(array.dtype, np.float32))


def as_finite(values: ArrayLike, dtype: DTypeLike, what: str, first: int = 0) -> Array:
    """Return `values` as floats with no NaN or infinity; errors count examples from `first`."""
    given = as_numbers(values, what)
    with np.errstate(over="ignore"):
        array = given.astype(dtype, copy=False)
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0]
        raise DataError(
            f"The {what} must be finite {array.dtype} numbers, but example {first + place[0]} "
            f"holds {np.atleast_1d(given)[tuple(place)]}. Drop that example, or fill the gap; "
            "a division by zero while scaling is a common cause."
        )
    return array


def as_labels(values: ArrayLike, classes: int) -> Array:
    """Return `values` as class numbers: one whole number from 0 to `classes` - 1 an example."""
    labels = as_numbers(values, "labels")
    if labels.ndim != 1:
        raise DataError(
            f"Labels are one class number an example, shaped (batch,), not {labels.shape}. "
            "Use labels.argmax(axis=1) on one-hot rows, or labels.ravel() on a column."
        )
    wrong = (labels < 0) | (labels >= classes) | (labels != np.floor(labels))
    if wrong.any():
        example = wrong.argmax()
        raise DataError(
            f"With {classes} classes, labels are whole numbers from 0 to {classes - 1}, but "
            f"example {example} has the label {labels[example]}. Number the classes from 0, "
            "and give the last layer one output for each."
        )
    return labels.astype(np.int64, copy=False)


def whole_number(name: str, value: object, least: int = 1) -> int:
    """Return a setting that must be a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def in_range(name: str, value: object, least: float = 0, below: float = math.inf) -> float:
    """Return a setting that must be a number from `least` up to, but not including, `below`."""
    if not isinstance(value, Real) or not least <= float(value) < below:
        limit = "" if below == math.inf else f" and below {below:g}"
        raise ValueError(f"{name} must be a number of at least {least:g}{limit}, not {value!r}.")
    return float(value)
