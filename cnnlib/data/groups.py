"""Groups of look-alike examples.

People take photos in runs, so a random hold-out leaves a twin of each held-out photo in the
training set, and flatters the model. Holding out a whole group does not.
"""

import numpy as np

from cnnlib.arrays import Array, in_range
from cnnlib.data.dataset import Dataset

GROUP_SIZE = 15
FEWEST_GROUPS, MOST_GROUPS = 3, 30


def unit_rows(features: Array) -> Array:
    """Flatten each example and scale it to length 1, so that a dot product is a cosine."""
    rows = features.reshape(len(features), -1).astype(np.float32)
    scaled: Array = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return scaled


def cluster(rows: Array, count: int, rng: np.random.Generator) -> Array:
    """Sort rows of length 1 into at most `count` groups, by k-means on their cosines."""
    centers = rows[rng.choice(len(rows), min(count, len(rows)), replace=False)]
    for _ in range(10):
        groups: Array = (rows @ centers.T).argmax(axis=1)
        centers = unit_rows((np.unique(groups)[:, None] == groups) @ rows)
    return groups


def find_groups(features: Array, labels: Array, seed: int = 0) -> Array:
    """Number each example's group. A class has 3 to 30 groups, of about 15 examples if it can."""
    rng, rows = np.random.default_rng(seed), unit_rows(features)
    groups = np.empty(len(labels), np.int64)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        count = int(np.clip(len(members) // GROUP_SIZE, FEWEST_GROUPS, MOST_GROUPS))
        groups[members] = int(label) * MOST_GROUPS + cluster(rows[members], count, rng)
    return groups


def thumbnails(images: Dataset, side: int = 6) -> Array:
    """Describe each image by the mean colours of a coarse grid, for want of learned features."""
    _, height, width = images.input_shape
    pieces = []
    for chosen in images.batch_indices(256):
        piece = images.take(chosen)
        for axis, length in ((2, height), (3, width)):
            starts = np.unique(np.arange(side) * length // side)
            piece = np.add.reduceat(piece, starts, axis)
        pieces.append(piece)
    coarse = np.concatenate(pieces)
    centered: Array = coarse - coarse.mean(axis=0)
    return centered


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
