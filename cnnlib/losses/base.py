"""What every loss has, and what those on labels share."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cnnlib.arrays import Array, as_numbers, whole_number
from cnnlib.shapes import Shape

LARGEST_LABEL = 2**24
"""Up to this, float32 holds every whole number."""


class Loss(ABC):
    """Call a loss with outputs and targets, and it returns its mean and the outputs' gradient."""

    kind = ""
    """What it computes, for an engine with a kernel for that. Engines ignore an inherited one."""

    def __call__(self, outputs: ArrayLike, targets: ArrayLike) -> tuple[float, Array]:
        array = as_numbers(outputs, "outputs")
        array = array.astype(np.result_type(array, np.float32), copy=False)
        value, gradient = self.compute(array, self.accept(targets, array.shape))
        return float(value), gradient

    @abstractmethod
    def accept(self, targets: ArrayLike, output_shape: Shape) -> Array:
        """Check that the targets suit a batch of outputs of this shape, and return them."""

    @abstractmethod
    def compute(self, outputs: Array, targets: Array) -> tuple[Array, Array]:
        """Return the mean loss and its gradient, in the engine's arrays and with no checks."""

    def count_right(self, outputs: Array, targets: Array) -> Any:
        """Count the targets that were classed right, where there are classes."""
        return 0

    def count_targets(self, targets: Array) -> Array:
        """Count each example's targets, but for those that are ignored."""
        return np.full(len(targets), targets.size // len(targets))

    def weigh_examples(self, targets: Array) -> Array:
        """Say how much each example weighs in the mean, so that the means of parts can be pooled.

        The targets are NumPy's, as `accept` returned them.
        """
        return np.ones(len(targets))


class LabelLoss(Loss):
    """A loss on raw scores, whose targets say what each example or each pixel is.

    They are class numbers, which lack the outputs' axis of classes, or masks, which have it.
    """

    ignore_index: int | None = None
    """The label of targets that count for nothing, in the loss or in any score."""

    def count_right(self, outputs: Array, targets: Array) -> Any:
        if targets.ndim < outputs.ndim:
            right = outputs.argmax(axis=1) == targets
        else:
            right = (outputs > 0) == (targets > 0.5)
        return self.without_ignored(right, targets).sum()

    def count_targets(self, targets: Array) -> Array:
        if self.ignore_index is None:
            return super().count_targets(targets)
        return each_examples_sum(targets != self.ignore_index)

    def without_ignored(self, values: Array, targets: Array) -> Array:
        """Put 0 in an array, shaped as the targets or the outputs, where a target is ignored."""
        if self.ignore_index is None:
            return values
        counted = targets != self.ignore_index
        kept: Array = values * (counted if values.ndim == targets.ndim else counted[:, None])
        return kept


def as_ignore_index(label: int | None) -> int | None:
    """Return a setting that must be a label, or None."""
    if label is not None and whole_number("ignore_index", label, -LARGEST_LABEL) > LARGEST_LABEL:
        raise ValueError(f"ignore_index must be at most {LARGEST_LABEL}, not {label}.")
    return None if label is None else int(label)


def fits(target_shape: Shape, output_shape: Shape) -> bool:
    """Say whether each output has a target. Theirs may lack a channel axis, or a last, of one."""
    with_channel = (*target_shape[:1], 1, *target_shape[1:])
    return output_shape in (target_shape, (*target_shape, 1), with_channel)


def each_examples_sum(values: Array) -> Array:
    """Add up all but the first axis."""
    sums: Array = values.reshape(len(values), -1).sum(axis=1)
    return sums


def or_one(total: Any) -> Any:
    """Turn a divisor of 0 into 1 with no `if`, which would wait for a GPU. A mean of none is 0."""
    return total + (total == 0)
