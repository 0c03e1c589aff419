"""What every layer has: parameters, a forward pass and a backward pass."""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cnnlib.arrays import Array, in_range
from cnnlib.engines import Engine
from cnnlib.shapes import Shape


@dataclass(eq=False)
class Parameter:
    """An array that training changes in place, beside the gradient of the last backward pass."""

    value: Array
    gradient: Array
    decay_multiplier: float = 0.0


@dataclass
class Context:
    """What all the layers of one network share."""

    engine: Engine
    dtype: np.dtype[Any]
    rng: np.random.Generator
    training: bool = False
    inspecting: bool = False
    """Whether to run each layer as written, and not the engine's plan."""
    loading: bool = False
    """Whether the weights are about to be loaded, so that drawing random ones would be waste."""


class Layer(ABC):
    """One stage of a network.

    To write your own, define `forward` and `backward`, and keep what passes between them in
    `self.saved`. Define `build` too if the layer has parameters or changes the shape. Neither
    pass may change the array that it is given.
    """

    context: Context
    input_shape: Shape
    output_shape: Shape
    parameters: dict[str, Parameter]
    buffers: dict[str, Array]
    """Arrays that are saved with the parameters, but have no gradient."""
    saved: Any = None
    smallest_batch = 1
    """The fewest examples that the layer can train on at once."""

    def build(self, input_shape: Shape) -> Shape:
        """Make the parameters for one example's shape, and return the shape of its output."""
        return input_shape

    @abstractmethod
    def forward(self, inputs: Array) -> Array:
        """Compute the outputs for a batch."""

    @abstractmethod
    def backward(self, output_gradient: Array) -> Array:
        """Set the gradient of each parameter, and return the gradient of the inputs."""

    def backward_to_parameters(self, output_gradient: Array) -> None:
        """Go backward when nobody wants the inputs' gradient, as in a network's first layer."""
        self.backward(output_gradient)

    def children(self) -> Mapping[str, Layer]:
        """Name the layers that this one holds."""
        return {}

    def walk(self, prefix: str = "") -> Iterator[tuple[str, Layer]]:
        """Yield this layer and all within it, each with its names' prefix, such as "3.0."."""
        yield prefix, self
        for name, child in self.children().items():
            yield from child.walk(f"{prefix}{name}.")

    def attach(self, input_shape: Shape, context: Context) -> Shape:
        """Join a network, and return the shape of one example's output."""
        self.context, self.input_shape = context, input_shape
        self.parameters, self.buffers = {}, {}
        self.output_shape = tuple(self.build(input_shape))
        return self.output_shape

    def add_parameter(self, name: str, start: Array, decay_multiplier: float = 0.0) -> Parameter:
        """Register a parameter, with its starting value."""
        value = self.as_engine_array(start)
        self.parameters[name] = Parameter(value, np.zeros_like(value), decay_multiplier)
        return self.parameters[name]

    def as_engine_array(self, array: Array) -> Array:
        """Copy a NumPy array to the engine, in the network's type of float."""
        return self.engine.from_numpy(np.array(array, self.context.dtype))

    @property
    def engine(self) -> Engine:
        """The engine that does the arithmetic."""
        return self.context.engine

    @property
    def kind(self) -> str:
        """The name by which an engine's plan knows the layer. Your own classes match no plan."""
        layer_class = type(self)
        if layer_class.__module__.startswith("cnnlib.layers."):
            return layer_class.__name__
        return f"{layer_class.__module__}.{layer_class.__name__}"

    def settings(self) -> dict[str, Any]:
        """Return the arguments that would make this layer again."""
        names = inspect.signature(type(self)).parameters
        return {name: getattr(self, name) for name in names if hasattr(self, name)}

    def __repr__(self) -> str:
        arguments = inspect.signature(type(self)).parameters
        shown = []
        for name, value in self.settings().items():
            if isinstance(value, tuple) and len(value) == 2 and value[0] == value[1]:
                value = value[0]
            if arguments[name].default is inspect.Parameter.empty:
                shown.append(repr(value))
            elif not np.array_equal(value, arguments[name].default):
                shown.append(f"{name}={value!r}")
        return f"{type(self).__name__}({', '.join(shown)})"


class WeightedLayer(Layer):
    """A layer of weighted sums: a weight array with a row for each output, and perhaps biases."""

    def __init__(self, bias: bool, decay_multiplier: float) -> None:
        self.bias = bool(bias)
        self.decay_multiplier = in_range("decay_multiplier", decay_multiplier)

    def add_weights(self, shape: Shape) -> None:
        """Start the biases at 0 and the weights at random, with spread √(2 / inputs to a sum)."""
        spread, context = math.sqrt(2 / math.prod(shape[1:])), self.context
        if context.loading:
            start = np.zeros(shape, context.dtype)
        else:
            start = context.rng.normal(0, spread, shape)
        self.add_parameter("weight", start, self.decay_multiplier)
        if self.bias:
            self.add_parameter("bias", np.zeros(shape[0]))


def arrays_of(layer: Layer) -> dict[str, Array]:
    """Name a layer's own parameters' values and buffers, which stay on its engine."""
    return {name: parameter.value for name, parameter in layer.parameters.items()} | layer.buffers
