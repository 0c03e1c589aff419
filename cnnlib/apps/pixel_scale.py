"""Catch pixels from 0 to 255 on their way to a network that learned from 0 to 1.

Such a network still answers, with great confidence, and is often wrong.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from cnnlib.arrays import Array, DataError, as_numbers
from cnnlib.data import Dataset, Handwriting, Photo
from cnnlib.data.preprocessing import Preprocessing
from cnnlib.network import Network

SAMPLE = 16


def check_scale(
    inputs: ArrayLike | Dataset, network: Network, preprocessing: Preprocessing | None
) -> None:
    """Refuse pixels that are too large. Where the preprocessing does not say, the network does."""
    shape = network.input_shape
    if len(shape) == 1 and (preprocessing is not None or math.prod(shape) < 64):
        return  # These are a table's rows.
    batch = inputs.take(slice(256)) if isinstance(inputs, Dataset) else as_numbers(inputs, "inputs")
    if batch.shape[1:] != shape or not len(batch):
        return  # The network explains this better.
    peaks = batch.max(axis=tuple(range(1, batch.ndim)))
    if not 4 < peaks.max() < np.inf:
        return
    if type(preprocessing) in (Photo, Handwriting) or (
        batch.min() >= 0 and peaks.max() < 256 and _overdriven(network, batch[peaks > 4][:SAMPLE])
    ):
        raise DataError(
            f"These pixels run up to {peaks.max():g}, but the model learned from pixels between "
            "0 and 1. Divide them by 255."
        )


def _overdriven(network: Network, pixels: Array) -> bool:
    """Whether the scores are absurdly far apart, and would still tell classes apart at 1/255.

    A network that did learn from 0 to 255 sees a black picture in the second case.
    """

    def score_range(inputs: Array) -> float:
        scores = network.predict(inputs)
        if network.ends_in_softmax:
            scores = np.log(np.maximum(scores, np.finfo(np.float32).tiny))
        return float(np.median(np.ptp(scores, axis=1)))

    return score_range(pixels) > 80 and score_range(pixels / 255) > 3
