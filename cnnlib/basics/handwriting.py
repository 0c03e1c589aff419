"""Chapter 24's plain steps from a photo to a digit. `cnnlib.data.handwriting` copes with more."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cnnlib.arrays import Array
from cnnlib.data.morphology import stroke_width


def dilate(image: Array, radius: int) -> Array:
    """Give each pixel the largest value within `radius` rows and columns of it."""
    image = np.pad(image, radius, mode="edge")
    for axis in (0, 1):
        image = sliding_window_view(image, 2 * radius + 1, axis).max(axis=-1)
    return image


def bare_paper(image: Array, radius: int) -> Array:
    """Fill in every dark mark that is at most 2 × `radius` wide."""
    return -dilate(-dilate(image, radius), radius)


def dark_ink(photo: Array, radius: int = 6) -> Array:
    """Find dark ink in a (3, height, width) photo: 0 is paper, and 1 the boldest ink."""
    darkest = photo.min(axis=0)
    ink = 1 - darkest / bare_paper(darkest, radius)
    ink = ink / ink.max()
    return np.where(ink > 0.3, ink, 0)


def embolden(digit: Array) -> Array:
    """Widen a cropped digit's strokes to a tenth of its size."""
    radius = max(0, round((max(digit.shape) - 10 * stroke_width(digit)) / 18))
    return dilate(np.pad(digit, radius), radius)
