"""Chapter 5: backpropagation for one example, on plain lists.

A network is a list of (weights, biases), with weights[neuron][input]. Every layer but the last
ends in the activation function.
"""

from collections.abc import Callable

import numpy as np

from cnnlib.basics.descent import measure_gradient, squared_error
from cnnlib.basics.neuron import weighted_sum

type Row = list[float]
type Layers = list[tuple[list[Row], Row]]
type Function = Callable[[float], float]


def forward(inputs: Row, layers: Layers, activation: Function) -> list[Row]:
    """Return the inputs, and then each layer's outputs."""
    values = [inputs]
    for k, (weights, biases) in enumerate(layers):
        totals = [weighted_sum(values[k], row) + b for row, b in zip(weights, biases)]
        is_hidden = k < len(layers) - 1
        values.append([activation(z) for z in totals] if is_hidden else totals)
    return values


def layer_backward(
    inputs: Row, weights: list[Row], total_gradient: Row
) -> tuple[list[Row], Row, Row]:
    """Turn the gradient of a layer's totals into those of its weights, biases and inputs."""
    weight_gradient = [[0.0] * len(inputs) for _ in weights]
    bias_gradient = [0.0] * len(weights)
    input_gradient = [0.0] * len(inputs)
    for j in range(len(weights)):
        bias_gradient[j] = total_gradient[j]
        for i in range(len(inputs)):
            weight_gradient[j][i] = total_gradient[j] * inputs[i]
            input_gradient[i] += total_gradient[j] * weights[j][i]  # paths add
    return weight_gradient, bias_gradient, input_gradient


def backward(
    values: list[Row], targets: Row, layers: Layers, slope: Function
) -> tuple[Layers, Row]:
    """Return the squared error's gradients: the parameters', shaped like `layers`, and the inputs'.

    `values` comes from `forward`, and `slope` gives the activation's slope from its output.
    """
    pairs = zip(values[-1], targets, strict=True)
    gradient = [2 * (y - t) / len(targets) for y, t in pairs]
    gradients: Layers = []
    for k in reversed(range(len(layers))):
        weights, _ = layers[k]
        for_weights, for_biases, gradient = layer_backward(values[k], weights, gradient)
        gradients.insert(0, (for_weights, for_biases))
        if k > 0:
            gradient = [g * slope(h) for g, h in zip(gradient, values[k])]
    return gradients, gradient


def rows(layers: Layers) -> list[Row]:
    """Gather each neuron's list of weights and each layer's list of biases, without copying."""
    return [row for weights, biases in layers for row in [*weights, biases]]


def gradient_check(
    inputs: Row, targets: Row, layers: Layers, activation: Function, slope: Function
) -> float:
    """Return the largest gap between a gradient from `backward` and one measured by nudging."""

    def loss(_: Row) -> float:
        return squared_error(forward(inputs, layers, activation)[-1], targets)

    values = forward(inputs, layers, activation)
    gradients, input_gradient = backward(values, targets, layers, slope)
    pairs = zip([inputs, *rows(layers)], [input_gradient, *rows(gradients)])
    gaps = [abs(measure_gradient(loss, row) - claimed).max() for row, claimed in pairs]
    return float(np.max(gaps))
