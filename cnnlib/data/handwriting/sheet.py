"""A sheet of paper on a desk, and how to leave the desk out."""

import numpy as np

from cnnlib.arrays import Array
from cnnlib.data.handwriting.pieces import find_pieces
from cnnlib.data.morphology import rim, spread


def fill_rows(marked: Array) -> Array:
    """Mark all that lies between the first and the last marked pixel of each row."""
    return (marked.cumsum(axis=1) > 0) & (marked[:, ::-1].cumsum(axis=1) > 0)[:, ::-1]


def is_oblong(patch: Array) -> bool:
    """Whether a patch nearly fills some tilted rectangle, at most four times as long as wide."""
    points = np.argwhere(patch & spread(~np.pad(patch, 1), 1)[1:-1, 1:-1])
    angles = np.radians(np.arange(0, 180, 3))
    lengths = 1 + np.ptp(points @ [np.cos(angles), np.sin(angles)], axis=0)
    rectangles = lengths * np.roll(lengths, len(angles) // 2)
    return bool(patch.sum() > max(0.82 * rectangles.min(), lengths.max() ** 2 / 4.25))


def find_sheet(image: Array) -> Array | None:
    """Mark a solid oblong with sharp edges, whose color is unlike that of the picture's rim."""
    height, width = image.shape[1:]
    offsets = image - np.median(rim(image), axis=1)[:, None, None]
    contrast = np.abs(offsets).max(axis=0)
    level = float(np.quantile(contrast, 0.95))
    if min(height, width) < 96 or level < 0.1:
        return None
    # Mend the ruled lines, and then pare a margin off, which cuts the desk's grain loose.
    unlike, margin = contrast > 0.4 * level, 1 + max(height, width) // 100
    patches = find_pieces(~spread(~spread(unlike, 2), margin + 2))
    sheet = fill_rows(patches == 1 + np.bincount(patches.ravel(), minlength=2)[1:].argmax())
    desk = spread(sheet, 2 * margin + 1) & ~spread(sheet, 2 * margin)
    # A shadow is a patch too, but it is dark, or else it is one side of the picture.
    is_light = offsets[:, sheet].sum() > 0
    most_cut = is_light * (0.45 if sheet[height // 2, width // 2] else 0.2)
    if sheet.mean() < 0.04 or rim(sheet).mean() > most_cut or not desk.any():
        return None
    step = np.median(contrast[spread(sheet, 1) & ~sheet]) - np.median(contrast[desk])
    return sheet if step > 0.3 * level and unlike[sheet].mean() > 0.8 and is_oblong(sheet) else None


def remove_desk(image: Array) -> Array:
    """Crop a picture to its sheet, if it has one, and paint over the desk that remains."""
    sheet = find_sheet(image)
    if sheet is None:
        return image
    rows, columns = np.flatnonzero(sheet.any(axis=1)), np.flatnonzero(sheet.any(axis=0))
    first = sheet[rows].argmax(axis=1, keepdims=True)
    last = first + sheet[rows].sum(axis=1, keepdims=True) - 1
    return image[:, rows[:, None], columns.clip(first, last)]
