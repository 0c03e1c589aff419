"""Saying "none of these", when a photo's features are far from those of every training photo.

Softmax cannot do it: it shares all of its belief among the classes, whatever it is shown.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cnnlib.arrays import Array, in_range
from cnnlib.data.groups import find_groups, unit_rows

MOST_REMEMBERED = 2048


@dataclass(frozen=True, eq=False)
class Novelty:
    """Training photos' features, as rows of length 1, and the least similarity that is accepted."""

    remembered: Array
    threshold: float

    def __post_init__(self) -> None:
        rows = self.remembered
        if rows.ndim != 2 or not rows.size or rows.dtype.kind != "f" or np.abs(rows).max() > 1.001:
            raise ValueError("The remembered features must be rows of length 1. Use Novelty.fit.")

    def similarity(self, features: Array) -> Array:
        """Return each example's cosine with the nearest of the remembered features."""
        nearest: Array = (unit_rows(features) @ self.remembered.T).max(axis=1)
        return nearest

    def refuses(self, features: Array) -> Array:
        """Mark the examples that are none of the classes."""
        return self.similarity(features) < self.threshold

    @classmethod
    def fit(
        cls,
        features: Array,
        labels: Array,
        held_out: Array | None = None,
        keep: float = 0.95,
        seed: int = 0,
    ) -> Self:
        """Remember the training features, and set the threshold that keeps `keep` of new photos.

        The new photos are `held_out`, the features of groups that the network never learned
        from. Without them, each group of training photos is measured against all the others,
        which is fair only if the network was not fitted to them: a pretrained one, say.
        """
        in_range("keep", keep, below=1)
        chosen = _balanced_sample(labels, np.random.default_rng(seed))
        remembered = unit_rows(features[chosen])
        if held_out is None:
            groups = find_groups(remembered, labels[chosen], seed)
            cosines = remembered @ remembered.T
            similarity = np.where(groups[:, None] == groups, -1, cosines).max(axis=1)
        else:
            similarity = cls(remembered, 0).similarity(held_out)
        return cls(remembered, float(np.quantile(similarity, 1 - keep, method="lower")))


def _balanced_sample(labels: Array, rng: np.random.Generator) -> Array:
    """Choose as many examples as can be remembered, from each class in turn."""
    turns = np.empty(len(labels), np.int64)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        turns[members] = rng.permutation(len(members))
    return np.sort(np.argsort(turns, kind="stable")[:MOST_REMEMBERED])
