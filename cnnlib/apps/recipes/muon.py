"""Muon, from chapter 30, for a network whose 3×3 convolutions each come before a BatchNorm."""

from collections.abc import Sequence

from cnnlib.arrays import Array
from cnnlib.engines import Engine
from cnnlib.layers.base import Parameter
from cnnlib.optimizers import AdamW

MOMENTUM = 0.6
FILTER_RATE = 6
"""The filters' learning rate, as a multiple of the other parameters'."""


def orthogonalize(matrix: Array, engine: Engine) -> Array:
    """Bring a matrix's singular values towards 1, by three rounds of Newton and Schulz's method."""
    length: float = (matrix * matrix).sum() ** 0.5
    matrix = matrix / (length + 1e-12)
    for _ in range(3):
        square = engine.matmul(matrix, matrix.T)
        powers = 2.0315 * engine.matmul(square, square) - 4.775 * square
        matrix = 3.4445 * matrix + engine.matmul(powers, matrix)
    return matrix


class Muon(AdamW):
    """Nesterov's momentum with orthogonalised steps for 3×3 filters, and AdamW for the rest."""

    def _update(self, parameter: Parameter, memory: list[Array], settings: Sequence[float]) -> None:
        value, gradient, velocity = parameter.value, parameter.gradient, memory[0]
        if value.shape[2:] != (3, 3):
            super()._update(parameter, memory, settings)
            return
        velocity *= MOMENTUM
        velocity += gradient
        rows = (gradient + MOMENTUM * velocity).reshape(len(value), -1)
        value *= (len(value) / (value * value).sum()) ** 0.5  # A typical filter's length is 1.
        value -= FILTER_RATE * settings[0] * orthogonalize(rows, self._engine).reshape(value.shape)
