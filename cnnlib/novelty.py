"""Saying "none of these", when a photo's features are far from those of every training photo.

Softmax cannot do it: it shares all of its belief among the classes, whatever it is shown.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from cnnlib.arrays import Array, in_range
from cnnlib.data.groups import find_groups, unit_rows

MOST_REMEMBERED = 2048
SHRINK = 0.05
"""The share of the mean variance that each direction is given, as a few photos cannot span all."""


@dataclass(frozen=True, eq=False)
class Novelty:
    """Training photos' features, and the least similarity to the nearest that is accepted.

    Similarity is a cosine, and the remembered rows have length 1. With a `whitening` matrix, the
    rows are features times that matrix, and similarity is minus the distance between rows.
    """

    remembered: Array
    threshold: float
    whitening: Array | None = None

    def __post_init__(self) -> None:
        rows = self.remembered
        if rows.ndim != 2 or not rows.size or rows.dtype.kind != "f":
            raise ValueError("The remembered features must be rows of floats. Use Novelty.fit.")
        if self.whitening is None and np.abs(rows).max() > 1.001:
            raise ValueError("The remembered features must be rows of length 1. Use Novelty.fit.")
        if self.whitening is not None and self.whitening.shape != (rows.shape[1],) * 2:
            raise ValueError("The whitening must have a row and a column for each feature.")

    def similarity(self, features: Array) -> Array:
        """Return each example's similarity to the nearest of the remembered features."""
        nearest: Array = self._compare(features).max(axis=1)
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
        whiten: bool = False,
    ) -> Self:
        """Remember the training features, and set the threshold that keeps `keep` of new photos.

        The new photos are `held_out`, the features of groups that the network never learned
        from. Without them, each group of training photos is measured against all the others,
        which is fair only if the network was not fitted to them: a pretrained one, say.

        A network that was trained on these classes alone bends all features towards them, and a
        cosine tells little. `whiten` measures distance instead, against the spread within classes.
        """
        in_range("keep", keep, below=1)
        if whiten and held_out is None:
            raise ValueError("Whitening is fitted to the features, so it needs `held_out` too.")
        chosen = _balanced_sample(labels, np.random.default_rng(seed))
        features, labels = features[chosen], labels[chosen]
        if whiten:
            whitening = _whitening(features, labels)
            novelty = cls(features @ whitening, 0, whitening)
        else:
            novelty = cls(unit_rows(features), 0)
        if held_out is None:
            groups, cosines = find_groups(features, labels, seed), novelty._compare(features)
            similarity = np.where(groups[:, None] == groups, -1, cosines).max(axis=1)
        else:
            similarity = novelty.similarity(held_out)
        return replace(novelty, threshold=float(np.quantile(similarity, 1 - keep, method="lower")))

    def _compare(self, features: Array) -> Array:
        """Return the similarities, with a row for each example and a column for each remembered."""
        if self.whitening is None:
            return unit_rows(features) @ self.remembered.T
        new = features @ self.whitening - self.remembered[0]
        old, old_squares = self._from_first
        squares = np.vecdot(new, new)[:, None] + old_squares - 2 * new @ old.T
        distances: Array = np.sqrt(np.maximum(squares, 0))
        return -distances

    @cached_property
    def _from_first(self) -> tuple[Array, Array]:
        """The rows less the first, and their squared lengths: small enough for float32."""
        rows = self.remembered - self.remembered[0]
        return rows, np.vecdot(rows, rows)


def _whitening(features: Array, labels: Array) -> Array:
    """Return the matrix that gives a class's features a spread of about 1 in any direction."""
    offsets = features.astype(np.float64)
    for label in np.unique(labels):
        offsets[labels == label] -= offsets[labels == label].mean(axis=0)
    variances, directions = np.linalg.eigh(offsets.T @ offsets / len(offsets))
    least = max(SHRINK * variances.mean(), 1e-6)
    whitening: Array = (directions / np.sqrt(variances + least)).astype(np.float32)
    return whitening


def _balanced_sample(labels: Array, rng: np.random.Generator) -> Array:
    """Choose as many examples as can be remembered, from each class in turn."""
    turns = np.empty(len(labels), np.int64)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        turns[members] = rng.permutation(len(members))
    return np.sort(np.argsort(turns, kind="stable")[:MOST_REMEMBERED])
