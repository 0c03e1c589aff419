"""The convolutional layer."""

from cnnlib.arrays import Array, whole_number
from cnnlib.layers.base import WeightedLayer
from cnnlib.shapes import Pair, Shape, Window


class Conv2D(WeightedLayer, kind="Conv2D"):
    """Filters that slide over an image, and take a weighted sum of each patch.

    It turns (batch, channels, height, width) into (batch, filters, rows, columns), where
    rows = ⌊(height + 2 × padding − size) / stride⌋ + 1, and columns likewise. The weight is shaped
    (filters, channels, size, size) and is not flipped; each filter has one bias. `size`, `stride`
    and `padding` are each a number or a (height, width) pair, and the padding is zeros.
    `decay_multiplier` scales the optimiser's L1 and L2 decay for this layer's weight.
    """

    def __init__(
        self,
        filters: int,
        size: int | Pair,
        stride: int | Pair = 1,
        padding: int | Pair = 0,
        *,
        bias: bool = True,
        decay_multiplier: float = 1.0,
    ) -> None:
        super().__init__(bias, decay_multiplier)
        self.filters = whole_number("filters", filters)
        self.window = window = Window.of(size, stride, padding)
        self.size, self.stride, self.padding = window.size, window.stride, window.padding

    def build(self, input_shape: Shape) -> Shape:
        places = self.window.slide_over(input_shape, "filter")
        self.add_weights((self.filters, input_shape[0], *self.size))
        return (self.filters, *places)

    def forward(self, inputs: Array) -> Array:
        bias = self.bias.value if self.bias else None
        outputs, self.saved = self.engine.convolve(inputs, self.weight.value, bias, self.window)
        return outputs

    def backward(self, output_gradient: Array) -> Array:
        self.backward_to_parameters(output_gradient)
        shape = (len(output_gradient), *self.input_shape)
        weight = self.weight.value
        return self.engine.convolve_input_gradient(output_gradient, weight, shape, self.window)

    def backward_to_parameters(self, output_gradient: Array) -> None:
        self.weight.gradient = self.engine.convolve_weight_gradient(
            output_gradient, self.saved, self.weight.value.shape, self.window
        )
        if self.bias:
            self.bias.gradient = output_gradient.sum(axis=(0, 2, 3))
