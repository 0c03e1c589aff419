"""A layer that holds layers."""

import copy
from collections.abc import Iterable, Mapping, Sequence

from cnnlib.arrays import Array
from cnnlib.engines import Step
from cnnlib.layers.base import Cost, Layer
from cnnlib.shapes import Misfit, Shape, ShapeError


def fresh_copy(layer: Layer) -> Layer:
    """Copy a layer, so that one description can serve twice without sharing any state."""
    if isinstance(layer, type) and issubclass(layer, Layer):
        raise TypeError(f"{layer.__name__} is a class. Make a layer of it: {layer.__name__}(...).")
    if not isinstance(layer, Layer):
        raise TypeError(f"A network is a list of layers, such as Dense(10), but got {layer!r}.")
    if hasattr(layer, "context"):
        raise ValueError(
            f"{layer!r} already belongs to a network. Make a new layer, and bring the weights "
            "over with state_dict() and load_state_dict()."
        )
    return copy.deepcopy(layer)


class Sequential(Layer, kind="Sequential"):
    """Layers run one after another, as a single layer. Their names are their positions."""

    def __init__(self, layers: Iterable[Layer]) -> None:
        self.layers = [fresh_copy(layer) for layer in layers]
        if not self.layers:
            raise ValueError("The list of layers is empty. Give at least one, such as Dense(10).")

    def children(self) -> Mapping[str, Layer]:
        return {str(position): layer for position, layer in enumerate(self.layers)}

    def build(self, input_shape: Shape) -> Shape:
        shape, source = input_shape, "the input"
        for position, layer in enumerate(self.layers):
            try:
                shape, source = layer.attach(shape, self.context), repr(layer)
            except Misfit as misfit:
                raise ShapeError(
                    f"layer {position}, {layer!r}, needs {misfit.needs} but gets {shape} "
                    f"from {source}.\n{misfit.advice}"
                ) from None
        self.training_plan = self.engine.plan(self.layers, training=True)
        self.inference_plan = self.engine.plan(self.layers, training=False)
        return shape

    def forward(self, inputs: Array) -> Array:
        if self.context.inspecting:
            self.saved = self.layers
        else:
            self.saved = self.training_plan if self.context.training else self.inference_plan
        for step in self.saved:
            inputs = step.forward(inputs)
        return inputs

    def backward(self, output_gradient: Array) -> Array:
        for step in reversed(self.saved):
            output_gradient = step.backward(output_gradient)
        return output_gradient

    def backward_to_parameters(self, output_gradient: Array) -> None:
        backward_to_parameters(self.saved, output_gradient)

    def cost(self) -> Cost:
        return Cost()  # Its outputs are those of its last layer.


def backward_to_parameters(steps: Sequence[Step], gradient: Array) -> None:
    """Go back through some steps, but only as far as the first that may have something to learn."""
    first, *rest = steps
    while rest and _is_fixed(first):
        first, *rest = rest
    for step in reversed(rest):
        gradient = step.backward(gradient)
    first.backward_to_parameters(gradient)


def _is_fixed(step: Step) -> bool:
    return isinstance(step, Layer) and bool(step.kind) and not (step.parameters or step.children())
