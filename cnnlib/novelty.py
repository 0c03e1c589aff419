"""Saying "none of these" (out-of-distribution detection), from a pretrained network's features.

Softmax cannot do it: it shares all of its belief among the classes, whatever it is shown. Here each
training photo votes for its class, with a strength of exp(-distance²), and the votes are weighted
so that a training photo's own class totals about 1 and the others 0 (kernel ridge regression).
A photo that is far from them all, or that lies between two classes, gets no high total.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from cnnlib.arrays import Array, in_range
from cnnlib.data.groups import (
    deal_folds,
    find_bursts,
    find_groups,
    members_of,
    product,
    squared_distances,
    typical_distance,
    unit_rows,
)

MOST_REMEMBERED, FOLDS, RIDGE = 2048, 5, 0.03
KEEP, RARER = 0.93, 2
"""The settings that benchmarks/novelty.py chose."""
UNMEASURED = 0.3
"""The threshold when nothing can be held out, as with one burst of each class."""


@dataclass(frozen=True, eq=False)
class Novelty:
    """Training photos' features, and the least similarity to them that is accepted.

    The remembered rows are features times `whitening`, and `votes` has a row for each of them and a
    column for each class. Similarity is the highest total of votes. With no `votes` it is minus the
    distance to the nearest row, and with no `whitening` either, the cosine with the nearest.
    """

    remembered: Array
    threshold: float
    whitening: Array | None = None
    votes: Array | None = None

    def __post_init__(self) -> None:
        rows, votes = self.remembered, self.votes
        if rows.ndim != 2 or not rows.size or rows.dtype.kind != "f":
            raise ValueError("The remembered features must be rows of floats. Use Novelty.fit.")
        if self.whitening is None and np.abs(rows).max() > 1.001:
            raise ValueError("The remembered features must be rows of length 1. Use Novelty.fit.")
        if self.whitening is not None and self.whitening.shape != (rows.shape[1],) * 2:
            raise ValueError("The whitening must have a row and a column for each feature.")
        if votes is not None and (
            self.whitening is None or votes.shape[:-1] != (len(rows),) or not votes.size
        ):
            raise ValueError("The votes need a whitening, and a row for each remembered one.")

    def similarity(self, features: Array) -> Array:
        """Return how like the remembered features each example is."""
        if self.whitening is None:
            scores = product(unit_rows(features), self.remembered.T)
        else:
            rows = product(features, self.whitening) - self.remembered[0]
            squares = squared_distances(rows, self._rows)
            scores = -np.sqrt(squares) if self.votes is None else np.exp(-squares) @ self.votes
        highest: Array = scores.max(axis=1)
        return highest

    def refuses(self, features: Array) -> Array:
        """Mark the examples that are none of the classes."""
        return self.similarity(features) < self.threshold

    @classmethod
    def fit(
        cls,
        features: Array,
        labels: Array,
        held_out: Array | None = None,
        keep: float = KEEP,
        seed: int = 0,
        whiten: bool = True,
        bursts: Array | None = None,
    ) -> Novelty:
        """Remember the training features, and set the threshold that keeps `keep` of new photos.

        The new photos are `held_out`, the features of groups that the network never learned
        from. Without them, groups of training photos are held out in turn, which is fair only if
        the network was not fitted to them. `bursts`, from `find_bursts`, names any twins whose
        features may not show it.

        `whiten` makes a direction count for less, the more that one class's photos vary along it.
        """
        in_range("keep", keep, below=1)
        chosen = _balanced_sample(labels, np.random.default_rng(seed))
        looks = features[chosen if bursts is None else bursts[chosen]]
        features, labels = features[chosen], labels[chosen]
        learn = partial(remember, whiten=whiten)
        novelty = learn(features, labels)
        if held_out is None:
            threshold = threshold_for(*cross_validate(learn, features, labels, looks, seed), keep)
        else:
            threshold = float(np.quantile(novelty.similarity(held_out), 1 - keep, method="lower"))
        return replace(novelty, threshold=threshold)

    @cached_property
    def _rows(self) -> Array:
        """The rows less the first, so that their squares are small enough for float32."""
        rows: Array = self.remembered - self.remembered[0]
        return rows


def remember(features: Array, labels: Array, whiten: bool = True) -> Novelty:
    """Solve for the votes, with two typical photos a distance of 1 apart."""
    whitening = _whitening(features, labels) if whiten else np.eye(features.shape[1], dtype="f4")
    whitening /= typical_distance(features @ whitening)
    rows = (features @ whitening).astype(np.float32)
    strengths = np.exp(-squared_distances(rows - rows[0], rows - rows[0]))
    targets = labels[:, None] == np.unique(labels)
    votes = np.linalg.solve(strengths + RIDGE * np.eye(len(rows)), targets)
    return Novelty(rows, UNMEASURED, whitening, votes.astype(np.float32))


def cross_validate(
    learn: Callable[[Array, Array], Novelty],
    features: Array,
    labels: Array,
    looks: Array,
    seed: int,
) -> tuple[Array, Array]:
    """Return the similarities of held-out photos: in groups whose `looks` are alike, and in bursts.

    A photo with no twin is a burst of one. A class that is all one burst is never held out.
    """

    def held_out(groups: Array) -> Array:
        found = [
            learn(features[~held], labels[~held]).similarity(features[held])
            for held in deal_folds(groups, labels, FOLDS)
        ]
        return np.concatenate(found) if found else np.array([UNMEASURED])

    return held_out(find_groups(looks, labels, seed)), held_out(find_bursts(looks, labels))


def threshold_for(by_group: Array, by_burst: Array, keep: float, rarer: float = RARER) -> float:
    """Keep a share `keep` of the held-out groups.

    Where the photos are so alike that a higher threshold refuses hardly any held-out burst, take
    that one: it may refuse 1 / `rarer` as many.
    """
    return float(max(np.quantile(by_group, 1 - keep), np.quantile(by_burst, (1 - keep) / rarer)))


def _whitening(features: Array, labels: Array) -> Array:
    """Return a matrix that shortens the directions in which a class's features vary most.

    A few photos cannot span all directions, so the mean variance is added to each.
    """
    offsets = np.vstack(
        [features[each] - features[each].mean(axis=0) for each in members_of(labels)]
    )
    covariance = offsets.T @ offsets / (len(offsets) * max(offsets.var(), 1e-12))
    root = np.linalg.cholesky(np.eye(len(covariance), dtype=covariance.dtype) + covariance)
    return np.linalg.inv(root).T.astype(np.float32, order="C")


def _balanced_sample(labels: Array, rng: np.random.Generator) -> Array:
    """Choose as many examples as can be remembered, from each class in turn."""
    turns = np.empty(len(labels), np.int64)
    for members in members_of(labels):
        turns[members] = rng.permutation(len(members))
    return np.sort(np.argsort(turns, kind="stable")[:MOST_REMEMBERED])
