"""Losses on masks, in which each output answers yes or no. All take raw scores, or logits."""

import math
from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cnnlib.arrays import Array, DataError, as_finite, as_numbers, in_range
from cnnlib.layers.activations import sigmoid, softmax
from cnnlib.losses.base import LabelLoss, as_ignore_index, fits, or_one
from cnnlib.losses.classes import ClassLoss, as_class_numbers
from cnnlib.shapes import Shape, ShapeError


def softplus(x: Array) -> Array:
    """Return ln(1 + exp(x)), which is −ln(1 − sigmoid(x)), with no overflow."""
    result: Array = np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))
    return result


class MaskLoss(LabelLoss):
    """A loss with a target from 0 to 1 for each output."""

    def accept(self, targets: ArrayLike, output_shape: Shape) -> Array:
        array = as_finite(targets, np.float64, "targets")
        if not fits(array.shape, output_shape):
            raise ShapeError(
                f"{type(self).__name__} needs a target for each output, {output_shape}, but gets "
                f"{array.shape}.\nGive the last layer an output for each mask, at the masks' "
                "size. For class numbers, use SoftmaxCrossEntropy."
            )
        if (wrong := self.without_ignored((array < 0) | (array > 1), array)).any():
            raise DataError(
                f"{type(self).__name__} needs targets from 0 to 1, but example "
                f"{np.argwhere(wrong)[0, 0]} holds {array[wrong][0]:g}. Divide a mask of bytes by "
                "255. If that label means unknown, give it as ignore_index."
            )
        return array.reshape(output_shape)

    def weigh_examples(self, targets: Array) -> Array:
        return self.count_targets(targets)


class PointwiseMaskLoss(MaskLoss):
    """The mean of a `function` of each output and its own target, and of the loss's `constants`."""

    @property
    @abstractmethod
    def constants(self) -> tuple[float, ...]:
        """The settings that `function` needs."""

    @staticmethod
    @abstractmethod
    def function(output: Any, target: Any, *constants: float) -> tuple[Any, Any]:
        """Return one output's loss and its slope, in lines that an engine can compile."""

    def compute(self, outputs: Array, targets: Array) -> tuple[Array, Array]:
        wanted = self.without_ignored(targets, targets).astype(outputs.dtype)
        losses, slopes = self.function(outputs, wanted, *self.constants)
        if self.ignore_index is None:
            return losses.mean(), slopes / losses.size
        counted = (targets != self.ignore_index).astype(losses.dtype)
        count = or_one(counted.sum())
        return (losses * counted).sum() / count, slopes * counted / count


class BinaryCrossEntropy(PointwiseMaskLoss):
    """The mean of −t ln(p) − (1 − t) ln(1 − p), where p = sigmoid(output) and t is the target.

    `positive_weight` multiplies the first term, to make up for a rare yes. Targets that equal
    `ignore_index` are left out. It is PyTorch's `BCEWithLogitsLoss`.
    """

    kind, replayable = "pointwise", True

    def __init__(self, positive_weight: float = 1.0, *, ignore_index: int | None = None) -> None:
        self.positive_weight = in_range("positive_weight", positive_weight)
        self.ignore_index = as_ignore_index(ignore_index)

    @property
    def constants(self) -> tuple[float, ...]:
        return (self.positive_weight,)

    @staticmethod
    def function(output: Any, target: Any, *constants: float) -> tuple[Any, Any]:
        yes, no = constants[0] * target, 1 - target
        return yes * softplus(-output) + no * softplus(output), (yes + no) * sigmoid(output) - yes


class Focal(PointwiseMaskLoss):
    """Binary cross-entropy times (the probability of the wrong answer) ** gamma.

    The many easy pixels then count for little. A yes is weighted by `alpha` and a no by
    1 − `alpha`, unless that is None. It is the mean of torchvision's `sigmoid_focal_loss`.
    """

    kind, replayable = "pointwise", True

    def __init__(
        self, alpha: float | None = 0.25, gamma: float = 2.0, *, ignore_index: int | None = None
    ) -> None:
        self.alpha = None if alpha is None else in_range("alpha", alpha, below=math.nextafter(1, 2))
        self.gamma = in_range("gamma", gamma)
        self.ignore_index = as_ignore_index(ignore_index)

    @property
    def constants(self) -> tuple[float, ...]:
        weights = (1.0, 1.0) if self.alpha is None else (self.alpha, 1 - self.alpha)
        return self.gamma, *weights

    @staticmethod
    def function(output: Any, target: Any, *constants: float) -> tuple[Any, Any]:
        gamma, yes_weight, no_weight = constants
        yes, no, p, q = target, 1 - target, sigmoid(output), sigmoid(-output)
        entropy = yes * softplus(-output) + no * softplus(output)
        wrong = np.maximum(yes * q + no * p, 1e-30)
        focus = wrong**gamma * (yes_weight * yes + no_weight * no)
        # The product rule, with `focus` taken out of both terms.
        slope = p - yes + gamma * (no - yes) * (p * q / wrong) * entropy
        return focus * entropy, focus * slope


class Dice(MaskLoss):
    """1 − (2 Σ p t + smooth) / (Σ p + Σ t + smooth), summed over pixels: a measure of overlap.

    It is found for each channel of each picture, and then averaged, so a small object counts as
    much as a large one. With masks as the targets t, p is the outputs' sigmoid. With class
    numbers, for two classes or more, it is their softmax. Pixels labelled `ignore_index` are
    left out.
    """

    kind, replayable = "Dice", True
    probability = staticmethod(sigmoid)

    def __init__(self, smooth: float = 1.0, *, ignore_index: int | None = None) -> None:
        self.smooth = in_range("smooth", smooth, least=1e-12)
        self.ignore_index = as_ignore_index(ignore_index)

    def accept(self, targets: ArrayLike, output_shape: Shape) -> Array:
        if len(output_shape) < 3:
            raise ShapeError(
                "Dice needs outputs shaped (batch, classes, height, width), but gets "
                f"{output_shape}.\nFor one answer an example, use a cross-entropy."
            )
        array = as_numbers(targets, "targets")
        if output_shape[1] == 1 or array.shape == output_shape:
            return super().accept(array, output_shape)
        return as_class_numbers(array, output_shape, self.ignore_index)

    def compute(self, outputs: Array, targets: Array) -> tuple[Array, Array]:
        are_masks, pixels = targets.ndim == outputs.ndim, tuple(range(2, outputs.ndim))
        p = self.probability(outputs) if are_masks else softmax(outputs)
        t = targets.astype(outputs.dtype) if are_masks else ClassLoss.mark(outputs, targets)
        counted = self.without_ignored(np.ones_like(outputs), targets)
        pictures = or_one(counted.max(axis=(1, *pixels)).sum())  # those with any label
        count = pictures * outputs.shape[1]
        both = 2 * (counted * p * t).sum(axis=pixels, keepdims=True) + self.smooth
        either = (counted * (p + t)).sum(axis=pixels, keepdims=True) + self.smooth
        dice = both / either
        by_p = counted * (dice - 2 * t) / (either * count)
        gradient = p * (by_p - (by_p * p if are_masks else (by_p * p).sum(axis=1, keepdims=True)))
        return (1 - dice).sum() / count, gradient

    def weigh_examples(self, targets: Array) -> Array:
        return np.minimum(self.count_targets(targets), 1)
