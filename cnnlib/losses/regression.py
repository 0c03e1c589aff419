"""Losses whose targets are any numbers, one for each output."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cnnlib.arrays import Array, as_finite
from cnnlib.losses.base import Loss, fits
from cnnlib.shapes import Shape, ShapeError


class RegressionLoss(Loss):
    """A loss with a target for each output."""

    constants = ()

    @staticmethod
    @abstractmethod
    def function(output: Any, target: Any) -> tuple[Any, Any]:
        """Return one output's loss and its slope, in lines that an engine can compile."""

    def compute(self, outputs: Array, targets: Array) -> tuple[Array, Array]:
        losses, slopes = self.function(outputs, targets.astype(outputs.dtype))
        return losses.mean(), slopes * (1 / slopes.size)

    def accept(self, targets: ArrayLike, output_shape: Shape) -> Array:
        array = as_finite(targets, np.float64, "targets")
        if not fits(array.shape, output_shape):
            raise ShapeError(
                f"{type(self).__name__} needs a target for each output, {output_shape}, but gets "
                f"{array.shape}.\nFor class numbers, use SoftmaxCrossEntropy or data.one_hot."
            )
        return array.reshape(output_shape)


class SquaredError(RegressionLoss):
    """The mean of (output − target)², over every output of every example."""

    kind, replayable = "pointwise", True

    @staticmethod
    def function(output: Any, target: Any) -> tuple[Any, Any]:
        error = output - target
        return error * error, 2 * error


class AbsoluteError(RegressionLoss):
    """The mean of abs(output − target), over every output of every example: the L1 loss."""

    kind, replayable = "pointwise", True

    @staticmethod
    def function(output: Any, target: Any) -> tuple[Any, Any]:
        error = output - target
        return np.abs(error), np.sign(error)
