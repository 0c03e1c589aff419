"""Layers that keep numbers in a steady range."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from cnnlib.arrays import Array, as_numbers, in_range, whole_number
from cnnlib.layers.base import Cost, Layer, filled
from cnnlib.shapes import Misfit, Shape, ShapeError


class Standardize(Layer, kind="Standardize"):
    """y = (x − mean) / spread, with numbers that are given and never learned.

    Each of `mean` and `spread` is one number, or a list with one for each channel, or neuron.
    """

    def __init__(self, mean: ArrayLike, spread: ArrayLike) -> None:
        means, spreads = as_numbers(mean, "means"), as_numbers(spread, "spreads")
        if max(means.ndim, spreads.ndim) > 1:
            raise ValueError("mean and spread must each be one number, or a flat list of numbers.")
        if not (np.isfinite(means).all() and np.isfinite(spreads).all() and (spreads > 0).all()):
            raise ValueError(
                f"Each mean must be finite, and each spread finite and above 0, not {mean!r} and "
                f"{spread!r}. For a channel that never varies, use a spread of 1."
            )
        self.mean: float | list[float] = means.astype(float).tolist()
        self.spread: float | list[float] = spreads.astype(float).tolist()

    def build(self, input_shape: Shape) -> Shape:
        for numbers in (self.mean, self.spread):
            if np.size(numbers) not in (1, input_shape[0]):
                raise Misfit(
                    f"{np.size(numbers)} channels or neurons",
                    "Give one mean and one spread for each, or one for them all.",
                )
        if np.min(self.spread) < float(np.finfo(self.context.dtype).smallest_subnormal):
            raise ValueError(f"Standardize's spread is too small for {self.context.dtype}.")
        per_channel = (-1, *[1] * (len(input_shape) - 1))
        self.shift = self.as_engine_array(np.reshape(self.mean, per_channel))
        self.divisor = self.as_engine_array(np.reshape(self.spread, per_channel))
        return input_shape

    def forward(self, inputs: Array) -> Array:
        outputs: Array = (inputs - self.shift) / self.divisor
        return outputs

    def backward(self, output_gradient: Array) -> Array:
        return output_gradient / self.divisor


class BatchNorm(Layer, kind="BatchNorm"):
    """Give each channel, or neuron, a learned mean and spread.

    y = weight × (x − mean) / √(variance + epsilon) + bias. In training the mean and variance are
    the batch's own. Inference uses running averages, which each batch moves by `momentum`.
    """

    def __init__(self, momentum: float = 0.1, epsilon: float = 1e-5) -> None:
        self.momentum = in_range("momentum", momentum, below=math.nextafter(1, 2))
        self.epsilon = in_range("epsilon", epsilon)

    def build(self, input_shape: Shape) -> Shape:
        channels = input_shape[0]
        self.weight = self.add_parameter("weight", filled((channels,), 1))
        self.bias = self.add_parameter("bias", filled((channels,), 0))
        self.buffers["running_mean"] = self.as_engine_array(filled((channels,), 0))
        self.buffers["running_var"] = self.as_engine_array(filled((channels,), 1))
        self.buffers["num_batches_tracked"] = self.engine.from_numpy(np.zeros((), np.int64))
        self.axes = (0, *range(2, len(input_shape) + 1))
        self.per_channel = (channels, *[1] * (len(input_shape) - 1))
        self.smallest_batch = 2 if math.prod(input_shape[1:]) == 1 else 1
        return input_shape

    def forward(self, inputs: Array) -> Array:
        if self.context.training:
            mean = inputs.mean(axis=self.axes)
            centered = inputs - mean.reshape(self.per_channel)
            variance = (centered * centered).mean(axis=self.axes)
            self.track(mean, variance, count=inputs.size // len(mean))
        else:
            centered = inputs - self.buffers["running_mean"].reshape(self.per_channel)
            variance = self.buffers["running_var"]
        spread = np.sqrt(variance + self.epsilon).reshape(self.per_channel)
        centered /= spread
        self.saved = centered, spread, self.context.training
        outputs: Array = centered * self.weight.value.reshape(self.per_channel)
        outputs += self.bias.value.reshape(self.per_channel)
        return outputs

    def backward(self, output_gradient: Array) -> Array:
        normalized, spread, used_the_batch = self.saved
        weight, bias = self.weight, self.bias
        weight.gradient = (output_gradient * normalized).sum(axis=self.axes)
        bias.gradient = output_gradient.sum(axis=self.axes)
        if used_the_batch:
            # Each input also moved the batch's variance and mean, and through them every output.
            count = output_gradient.size // len(bias.value)
            shared = normalized * (weight.gradient / count).reshape(self.per_channel)
            shared += (bias.gradient / count).reshape(self.per_channel)
            output_gradient = output_gradient - shared
        gradient: Array = output_gradient * (weight.value.reshape(self.per_channel) / spread)
        return gradient

    def track(self, mean: Array, variance: Array, count: int) -> None:
        """Move the running averages towards the statistics of `count` values a channel."""
        if count < 2:
            raise ShapeError(
                "BatchNorm cannot measure the spread of one value. "
                "Train on batches of at least 2, and use predict for a single example."
            )
        unbiased = variance * (count / (count - 1))
        for name, latest in (("running_mean", mean), ("running_var", unbiased)):
            self.buffers[name] += self.momentum * (latest - self.buffers[name])
        self.buffers["num_batches_tracked"] += 1

    def check_state(self, arrays: Mapping[str, Array]) -> None:
        least = arrays["running_var"].min()
        if least < 0:
            raise ValueError("running_var holds a variance below 0.")
        if least + self.epsilon == 0:
            raise ValueError("running_var holds a 0 and has no epsilon, so it would divide by 0.")


def sum_over_neighbors(values: Array, before: int, after: int) -> Array:
    """Add to each channel the `before` channels below it and the `after` channels above."""
    total = values.copy(order="K")
    for distance in range(1, before + 1):
        total[:, distance:] += values[:, :-distance]
    for distance in range(1, after + 1):
        total[:, :-distance] += values[:, distance:]
    return total


class LocalResponseNorm(Layer, kind="LocalResponseNorm"):
    """Damp each channel where its neighbours are loud: y = x / (k + alpha × Σx² / size) ** beta.

    The sum is over `size` neighbouring channels, at the same pixel.
    """

    def __init__(self, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0) -> None:
        self.size = whole_number("size", size)
        self.alpha, self.beta = in_range("alpha", alpha), in_range("beta", beta)
        self.k = in_range("k", k, least=1e-12)

    def forward(self, inputs: Array) -> Array:
        squares = sum_over_neighbors(inputs * inputs, self.size // 2, (self.size - 1) // 2)
        loudness = self.k + self.alpha / self.size * squares
        damping = loudness**-self.beta
        self.saved = inputs, loudness, damping
        return inputs * damping

    def backward(self, output_gradient: Array) -> Array:
        inputs, loudness, damping = self.saved
        direct = output_gradient * damping
        # The channels that heard this one lie the other way round from those that it heard.
        heard = sum_over_neighbors(direct * inputs / loudness, (self.size - 1) // 2, self.size // 2)
        gradient: Array = direct - 2 * self.alpha * self.beta / self.size * inputs * heard
        return gradient

    def cost(self) -> Cost:
        return Cost(numbers=(1 + self.size) * math.prod(self.output_shape), cells=self.size)
