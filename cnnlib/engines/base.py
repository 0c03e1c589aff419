"""The seam between layers, which are written once, and the arithmetic, which is not."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, Protocol

import numpy as np

from cnnlib.arrays import Array
from cnnlib.shapes import Shape, Window


class Step(Protocol):
    """One stage of a plan: a layer, or an engine's stand-in for a run of layers."""

    @property
    def kind(self) -> str:
        """What the step computes, such as "ReLU". It is empty for a layer of your own."""

    def forward(self, inputs: Array) -> Array: ...

    def backward(self, output_gradient: Array) -> Array: ...

    def backward_to_parameters(self, output_gradient: Array) -> None: ...


class Engine(ABC):
    """The few operations that differ between plain loops, NumPy, compiled code and a GPU.

    Images are always shaped (batch, channels, height, width), in whatever memory order suits the
    engine. No operation changes its arguments, except `update`. An operation that returns a pair
    gives its output, and then whatever its own backward pass will want to be handed.
    """

    name: str
    xp: ModuleType = np
    """The module that makes this engine's arrays."""
    is_fast = False
    """Whether it runs compiled kernels or a GPU, so that a recipe can afford a larger network."""
    convolves_anything = False
    """Whether its convolution heeds groups and every field of a window. No subclass inherits it."""

    def from_numpy(self, array: Array) -> Array:
        """Bring an array to where the engine computes. It may be the same array."""
        return array

    def to_numpy(self, array: Array) -> Array:
        """Copy one of the engine's arrays into a NumPy array that the caller may keep."""
        return np.array(array, order="C")

    def uniform(self, rng: np.random.Generator, shape: Shape) -> Array:
        """Draw numbers between 0 and 1."""
        return self.from_numpy(rng.random(shape, dtype=np.float32))

    def plan(self, layers: Sequence[Step], training: bool) -> Sequence[Step]:
        """Return steps that compute what `layers` do, with the same parameters, but sooner.

        A plan that is not for training is only ever run forward.
        """
        return layers

    def prediction_budget(self, parameters: int) -> int:
        """Say how many numbers a network's widest layer may put out at once in `predict`."""
        return 2**20

    def step_settings(self, advance: Callable[[], Sequence[float]]) -> Sequence[float]:
        """Get the `settings` for one step's updates. Each call of `advance` counts a step."""
        return advance()

    def update(
        self,
        rule: Callable[..., object],
        value: Array,
        gradient: Array,
        memory: Sequence[Array],
        settings: Sequence[float],
    ) -> None:
        """Apply one of `cnnlib.update_rules` to `value` and `memory`, in place."""
        rule(value, gradient, *memory, *settings)

    def compute_loss(self, loss: Any, outputs: Array, targets: Array) -> Any:
        """Return a loss's mean and the outputs' gradient."""
        return loss.compute(outputs, targets)

    def sum_of_squares(self, arrays: Sequence[Array]) -> Any:
        """Add up the squares of all the numbers in some arrays."""
        return sum((array * array).sum() for array in arrays)

    def scaled(self, array: Array, factor: Any) -> Any:
        """Multiply an array by a number. If that is 1, the result may be the same array."""
        return array * factor

    @abstractmethod
    def matmul(self, left: Array, right: Array) -> Array:
        """Multiply two matrices, or two stacks of them whose leading axes are equal."""

    @abstractmethod
    def convolve(
        self, images: Array, weight: Array, bias: Array | None, window: Window
    ) -> tuple[Array, Any]:
        """Slide filters, shaped (filters, channels, height, width), over the images."""

    @abstractmethod
    def convolve_weight_gradient(
        self, output_gradient: Array, saved: Any, weight_shape: Shape, window: Window
    ) -> Array:
        """Find the gradient of a convolution's filters. `saved` may also be the plain images."""

    @abstractmethod
    def convolve_input_gradient(
        self, output_gradient: Array, weight: Array, input_shape: Shape, window: Window
    ) -> Array:
        """Find the gradient of a convolution's images."""

    @abstractmethod
    def max_pool(self, images: Array, window: Window) -> tuple[Array, Any]:
        """Keep the largest value in each window. Padding never wins, and NaN always does."""

    @abstractmethod
    def max_pool_gradient(
        self, output_gradient: Array, saved: Any, input_shape: Shape, window: Window
    ) -> Array:
        """Send each window's gradient to its largest value: in a tie, the first, row by row."""

    @abstractmethod
    def sum_pool(self, images: Array, window: Window) -> Array:
        """Add up each window."""

    @abstractmethod
    def sum_pool_gradient(
        self, output_gradient: Array, input_shape: Shape, window: Window
    ) -> Array:
        """Send each window's gradient to every value in it."""
