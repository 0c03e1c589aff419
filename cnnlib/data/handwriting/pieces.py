"""The separate marks in a picture, and which of them make up the writing."""

import numpy as np

from cnnlib.arrays import Array
from cnnlib.data.morphology import middle, rim, spread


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
    return np.unique(owner, return_inverse=True)[1][runs]


def cut_share(pieces: Array) -> Array:
    """For each piece, find the share of its outline that lies along the picture's edge."""
    count = int(pieces.max()) + 1
    cut = np.bincount(rim(pieces), minlength=count)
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


def boxes(pieces: Array) -> tuple[Array, Array]:
    """For each piece, find the (row, column) at which its box begins, and that at which it ends."""
    points, numbers, count = np.argwhere(pieces), pieces[pieces > 0], int(pieces.max()) + 1
    low, high = np.full((count, 2), max(pieces.shape)), np.zeros((count, 2), int)
    np.minimum.at(low, numbers, points)
    np.maximum.at(high, numbers, points + 1)
    return low, high


def gather(pieces: Array, main: int) -> Array:
    """Mark the main piece and those that belong with it. The farther, the larger they must be."""
    areas, (low, high), cut = np.bincount(pieces[pieces > 0]), boxes(pieces), cut_share(pieces)
    lengths = high - low
    kept = np.arange(len(areas)) == main
    while True:
        first, last = low[kept].min(axis=0), high[kept].max(axis=0)
        size = max(last[0] - first[0], lengths[main, 1])
        shared = np.minimum(high, last) - np.maximum(low, first)
        gaps = (-shared).clip(0).max(axis=1) / size
        near = (gaps < 0.7) & (areas > areas[main] * (0.015 + 0.4 * gaps))
        stray = (cut > (0.3 if cut[main] else 0.1)) | ((cut > 0) & (gaps > 0.2))
        # Another digit may be far off, or touch the edge if it is on the same line.
        peer = (lengths[:, 0] > 0.4 * lengths[main, 0]) & (areas > 0.12 * areas[main])
        level = (shared[:, 0] > 0.4 * size) & (lengths[:, 0] < 1.4 * size)
        in_view = (cut == 0) | (level & ((cut < 0.15) | (size > 0.8 * len(pieces))))
        joining = (near & ~stray) | (peer & in_view & (gaps < np.where(level, 4, 1.5)))
        joining &= ~kept & (lengths.max(axis=1) <= 2.5 * size)
        if not joining.any():
            marked: Array = kept[pieces]
            return marked
        kept |= joining
