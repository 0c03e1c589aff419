"""Groups of look-alike examples.

People take photos in bursts, so a random hold-out leaves a twin of each held-out photo in the
training set, and flatters the model. Holding out a whole group does not.
"""

import numpy as np

from cnnlib.arrays import Array, in_range

GROUP_SIZE = 15
FEWEST_GROUPS, MOST_GROUPS = 3, 30
REACHES = (0.9, 0.7, 0.5, 0.35, 0.2, 0.1)
"""Distances at which to link examples, as shares of the typical distance within their class."""
GAP = 1.3


def unit_rows(features: Array) -> Array:
    """Flatten each example and scale it to length 1, so that a dot product is a cosine."""
    rows = features.reshape(len(features), -1).astype(np.float32)
    scaled: Array = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return scaled


def product(left: Array, right: Array) -> Array:
    """Multiply matrices. One row is kept from BLAS, whose threads would spin on after it."""
    result: Array = np.einsum("ij,jk->ik", left, right) if len(left) == 1 else left @ right
    return result


def squared_distances(rows: Array, others: Array) -> Array:
    """Compare each row with each of the others: |a - b|² = a·a + b·b - 2 a·b."""
    squares = np.vecdot(rows, rows)[:, None] + np.vecdot(others, others)
    distances: Array = np.maximum(squares - product(2 * rows, others.T), 0)
    return distances


def typical_distance(rows: Array) -> float:
    """Return the root of the mean squared distance between two rows."""
    return max(float(np.sqrt(2 * rows.var(axis=0).sum())), 1e-6)


def link(rows: Array, reach: float) -> Array:
    """Give one number to all the rows that steps no longer than `reach` can join."""
    numbers = np.arange(len(rows))
    for start in range(0, len(rows), 256):
        for near in squared_distances(rows[start : start + 256], rows) <= reach**2:
            joined = numbers[near]
            if (joined != joined[0]).any():
                numbers[np.isin(numbers, joined)] = joined[0]
    return numbers


def find_bursts(features: Array, labels: Array) -> Array:
    """Give each example the position of the first in its burst of near twins, or else its own.

    A burst is a part of a class that nothing else comes within reach of, and that is much narrower
    than that reach. A wider part may be only a chain of look-alikes, so it meets a shorter reach.
    """
    rows, firsts = features - features.mean(axis=0), np.arange(len(labels))
    least = typical_distance(rows) / 2  # or a class that is all one burst would seem varied
    for members in members_of(labels):
        parts = [members]
        for reach in max(typical_distance(rows[members]), least) * np.array(REACHES):
            linked = [part[each] for part in parts for each in members_of(link(rows[part], reach))]
            for part in linked:
                firsts[part] = part[0]
            parts = [part for part in linked if GAP * typical_distance(rows[part]) > reach]
    return firsts


def members_of(numbers: Array) -> list[Array]:
    """List the positions at which each number stands."""
    order = np.argsort(numbers, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


def cluster(rows: Array, count: int, rng: np.random.Generator) -> Array:
    """Sort rows of length 1 into at most `count` groups, by k-means on their cosines."""
    centers = rows[rng.choice(len(rows), min(count, len(rows)), replace=False)]
    for _ in range(10):
        groups: Array = (rows @ centers.T).argmax(axis=1)
        centers = unit_rows((np.unique(groups)[:, None] == groups) @ rows)
    return groups


def find_groups(features: Array, labels: Array, seed: int = 0) -> Array:
    """Number each example's group. A class has 3 to 30, of about 15, but no burst is ever split."""
    rng, rows = np.random.default_rng(seed), features.reshape(len(features), -1).astype(np.float32)
    bursts, groups = find_bursts(rows, labels), np.empty(len(labels), np.int64)
    for number, members in enumerate(members_of(labels)):
        firsts, burst = np.unique(bursts[members], return_inverse=True)
        count = int(np.clip(len(members) // GROUP_SIZE, FEWEST_GROUPS, MOST_GROUPS))
        clusters = cluster(unit_rows(rows[firsts]), count, rng)
        groups[members] = number * MOST_GROUPS + clusters[burst]
    return groups


def deal_folds(groups: Array, labels: Array, count: int) -> list[Array]:
    """Mark the groups to hold out in each of `count` turns. A class of one group always stays."""
    folds = np.unique(np.c_[labels, groups], axis=0, return_inverse=True)[1] % count
    for members in members_of(labels):
        if np.ptp(groups[members]) == 0:
            folds[members] = -1
    return [folds == fold for fold in range(count) if fold in folds]


def thumbnails(images: Array, side: int = 8) -> Array:
    """Describe each image by a coarse grid of colors, blurred so that small moves matter little."""

    def blur(length: int) -> Array:
        offsets = (np.arange(length) + 0.5) * side / length - (np.arange(side)[:, None] + 0.5)
        weights: Array = np.exp(-(offsets**2), dtype=np.float32) / length
        return weights

    coarse: Array = blur(images.shape[2]) @ images @ blur(images.shape[3]).T
    return coarse.reshape(len(images), -1)


def choose_groups(groups: Array, labels: Array, share: float, seed: int = 0) -> Array:
    """Mark whole groups, about `share` of each class. A class of one group has none."""
    in_range("share", share, below=1)
    rng, held = np.random.default_rng(seed), np.zeros(len(labels), bool)
    for label in np.unique(labels):
        names, sizes = np.unique(groups[labels == label], return_counts=True)
        wanted, taken = share * sizes.sum(), 0
        for position in rng.permutation(len(names)):
            if abs(taken + sizes[position] - wanted) < abs(taken - wanted):
                held |= groups == names[position]
                taken += sizes[position]
        if not taken and len(names) > 1:
            held |= groups == names[sizes.argmin()]
    return held
