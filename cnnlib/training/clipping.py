"""Gradient clipping: keep one bad batch from throwing the weights far."""

from collections.abc import Collection

import numpy as np

from cnnlib.engines import Engine
from cnnlib.layers.base import Parameter


def clip_gradients(parameters: Collection[Parameter], max_norm: float, engine: Engine) -> None:
    """Take all the gradients as one vector, and shorten it to `max_norm` if it is longer.

    It is PyTorch's `clip_grad_norm_`. A short vector is multiplied by 1, since an `if` would have
    to wait for a GPU to say how long it is.
    """
    norm = np.sqrt(engine.sum_of_squares([each.gradient for each in parameters]))
    factor = np.minimum(max_norm / (norm + 1e-6), 1)
    for parameter in parameters:
        parameter.gradient = engine.scaled(parameter.gradient, factor)
