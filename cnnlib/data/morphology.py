"""Operations on a picture of marks, shaped (..., height, width): 0 is paper, and more is ink."""

import numpy as np

from cnnlib.arrays import Array


def spread(image: Array, radius: int) -> Array:
    """Give each pixel the largest value within `radius` rows and columns of it: a dilation."""
    for _ in range(2):
        image = image.copy()
        reach = 0
        while reach < radius:  # Each pass doubles the reach, so a wide window costs little more.
            step = min(reach + 1, radius - reach)
            before = image.copy()
            np.maximum(image[..., step:, :], before[..., :-step, :], out=image[..., step:, :])
            np.maximum(image[..., :-step, :], before[..., step:, :], out=image[..., :-step, :])
            reach += step
        image = image.swapaxes(-1, -2)
    return image


def close(image: Array, radius: int) -> Array:
    """Fill each dip that is at most 2 × `radius` wide, and leave all else as it is: a closing."""
    return -spread(-spread(image, radius), radius)


def blur(image: Array) -> Array:
    """Average each pixel with its eight neighbours. Past the edge, the edge repeats."""
    padded = np.pad(image, [(0, 0)] * (image.ndim - 2) + [(1, 1), (1, 1)], mode="edge")
    rows = padded[..., :-2, :] + padded[..., 1:-1, :] + padded[..., 2:, :]
    blurred: Array = (rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]) / 9
    return blurred


def resize(image: Array, height: int, width: int) -> Array:
    """Make each new pixel the mean of the area that it covers."""

    def shares(old: int, new: int) -> Array:
        edges = np.arange(new + 1)[:, None] * old / new
        covered = np.clip(edges - np.arange(old), 0, 1)
        return (np.diff(covered, axis=0) * new / old).astype(np.float32)

    resized: Array = shares(image.shape[-2], height) @ image @ shares(image.shape[-1], width).T
    return resized


def middle(height: int, width: int) -> Array:
    """Weigh each pixel by how central it is: 1 in the middle, and near 0 at the edges."""
    down, across = (np.sin(np.pi * (np.arange(n) + 0.5) / n) for n in (height, width))
    return np.outer(down, across).astype(np.float32)


def rim(image: Array) -> Array:
    """List the pixels along the four edges."""
    return np.concatenate([image[..., 0, :], image[..., -1, :], image[..., 0], image[..., -1]], -1)


def crop(image: Array) -> Array:
    """Cut a (height, width) image down to the box around all that is not 0."""
    rows, columns = np.nonzero(image)
    return image[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def stroke_width(ink: Array) -> float:
    """Estimate the pen's width in pixels: a long stroke's area is half its outline × its width."""
    padded = np.pad(ink, 1)
    down, across = np.diff(padded, axis=0)[:, :-1], np.diff(padded, axis=1)[:-1]
    return float(2 * ink.sum() / np.hypot(down, across).sum())
