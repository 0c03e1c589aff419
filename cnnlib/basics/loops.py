"""Chapter 2: a layer of neurons, on plain lists."""

from collections.abc import Callable, Sequence

type Matrix = Sequence[Sequence[float]]


def layer_totals(batch: Matrix, weights: Matrix, biases: Sequence[float]) -> list[list[float]]:
    """Return totals[example][neuron], from batch[example][input] and weights[neuron][input]."""
    totals = []
    for example in batch:
        row = []
        for neuron_weights, bias in zip(weights, biases, strict=True):
            total = bias
            for value, weight in zip(example, neuron_weights, strict=True):
                total += value * weight
            row.append(total)
        totals.append(row)
    return totals


def layer_outputs(
    batch: Matrix, weights: Matrix, biases: Sequence[float], activation: Callable[[float], float]
) -> list[list[float]]:
    """Put each of a layer's totals through the activation function."""
    totals = layer_totals(batch, weights, biases)
    return [[activation(total) for total in row] for row in totals]
