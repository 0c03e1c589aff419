"""The separate marks in a picture, and which of them make up the digit."""

import numpy as np

from cnnlib.arrays import Array
from cnnlib.data.morphology import middle, spread


def find_pieces(marked: Array) -> Array:
    """Give each connected piece of a (height, width) mask a number from 1, and the rest 0.

    Pixels that touch at a corner are connected. Pieces are numbered in reading order.
    """
    begins = marked & ~np.pad(marked, [(0, 0), (1, 0)])[:, :-1]
    runs = begins.cumsum().reshape(marked.shape) * marked  # Number each run of ink in a row.
    count = int(runs.max()) + 1
    above, below = np.pad(runs[:-1], [(0, 0), (1, 1)]), runs[1:]
    links = []
    for shift in range(3):
        beside = above[:, shift : shift + below.shape[1]]
        touching = (beside > 0) & (below > 0)
        links.append(beside[touching] * count + below[touching])
    first, second = np.divmod(np.unique(np.concatenate(links)), count)

    owner = np.arange(count)
    while (owner[first] != owner[second]).any():
        ends = owner[first], owner[second]
        np.minimum.at(owner, np.maximum(*ends), np.minimum(*ends))
        while (owner[owner] != owner).any():
            owner = owner[owner]
    pieces: Array = np.unique(owner, return_inverse=True)[1][runs]
    return pieces


def cut_share(pieces: Array) -> Array:
    """For each piece, find the share of its outline that lies along the picture's edge."""
    count = int(pieces.max()) + 1
    rim = np.concatenate([pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1]])
    cut = np.bincount(rim, minlength=count)
    free = np.bincount(pieces[spread(pieces == 0, 1)], minlength=count)
    share: Array = cut / np.maximum(cut + free, 1)
    return share


def main_piece(ink: Array, threshold: float) -> Array:
    """Mark the boldest and most central piece of the ink that is over `threshold`.

    A piece counts for less the more that the edge cuts it off, as it does a table or a shadow.
    """
    pieces = find_pieces(ink > threshold)
    scores = np.bincount(pieces.ravel(), (ink**2 * middle(*ink.shape)).ravel())
    scores *= np.maximum(1 - cut_share(pieces) / 0.4, 0.03) ** 2
    marked: Array = pieces == scores[1:].argmax() + 1
    return marked


def gather(pieces: Array, main: int) -> Array:
    """Mark the main piece and those that belong with it. The farther, the larger they must be."""
    points = np.argwhere(pieces)
    numbers = pieces[pieces > 0]
    areas = np.bincount(numbers)
    low, high = np.full((len(areas), 2), max(pieces.shape)), np.zeros((len(areas), 2), int)
    np.minimum.at(low, numbers, points)
    np.maximum.at(high, numbers, points + 1)
    cut = cut_share(pieces)

    kept = np.arange(len(areas)) == main
    while True:
        first, last = low[kept].min(axis=0), high[kept].max(axis=0)
        size = (last - first).max()
        gaps = np.maximum(low - last, first - high).clip(0).max(axis=1) / size
        near = (gaps < 0.7) & (areas > areas[kept].sum() * (0.015 + 0.4 * gaps))
        long = (high - low).max(axis=1) > 2 * size
        stray = long | (cut > (0.3 if cut[main] else 0.1)) | ((cut > 0) & (gaps > 0.2))
        joining = near & ~stray & ~kept
        if not joining.any():
            marked: Array = kept[pieces]
            return marked
        kept |= joining
