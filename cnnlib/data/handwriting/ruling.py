"""The printed lines of ruled and squared paper, and how to tell them from a digit's strokes."""

import numpy as np

from cnnlib.arrays import Array
from cnnlib.data.handwriting.pieces import main_piece
from cnnlib.data.morphology import close, spread

SLOPES = np.arange(-40, 41) / 100
"""The tilts that are tried: up to 22° either way."""
SAMPLES = 16


def trace_lines(ink: Array) -> tuple[Array, Array, Array]:
    """Follow straight lines from left to right, and return (rows, strengths, whole).

    For each row of the middle column, the tilt that stays on most ink is chosen. `rows` is that
    line's row in every column. Its strength is the ink that two thirds of it reach, and it is
    whole if it has ink from edge to edge.
    """
    height, width = ink.shape
    columns = np.arange(SAMPLES) * (width - 1) // (SAMPLES - 1)
    rises = np.floor(SLOPES[:, None] * (np.arange(width) - width // 2) + 0.501).astype(int)
    margin = int(rises.max()) + 1
    starts = np.arange(-margin, height + margin)
    padded = np.pad(ink[:, columns], [(2 * margin, 2 * margin), (0, 0)], constant_values=np.inf)
    rows = starts[:, None, None] + rises[:, columns]
    samples = np.sort(padded[rows + 2 * margin, np.arange(SAMPLES)])  # (start, slope, sample)

    inside = np.isfinite(samples).sum(axis=2)
    strengths = np.take_along_axis(samples, inside[..., None] // 3, axis=2)[..., 0]
    strengths[inside < 6] = 0
    weakest = np.minimum(samples[..., 0], strengths)
    each, best = np.arange(len(starts)), (strengths + weakest / 8).argmax(axis=1)
    strength = strengths[each, best]
    whole = weakest[each, best] > strength / 3
    return starts[:, None] + rises[best], strength, whole


def find_rules(ink: Array, strong: float) -> tuple[Array, Array]:
    """Paint the lines that run from left to right: (those surely printed, those perhaps).

    A line is surely printed if it is fainter than `strong`, or is one of four or more, some
    whole. Any other may be a stroke, and is painted only if it is whole.
    """
    rows, strength, whole = trace_lines(ink)
    bold = strength >= strong
    whole &= len(ink) < 2.3 * ink.shape[1]  # Any tall digit crosses a narrow strip.
    in_view = (rows[:, [0, -1]] >= 0).all(axis=1) & (rows[:, [0, -1]] < len(ink)).all(axis=1)
    heights = np.flatnonzero(bold & in_view)
    many = np.count_nonzero(np.diff(heights) > 4) >= 3 and (bold & whole & in_view).any()

    def paint(chosen: Array) -> Array:
        painted = np.zeros_like(ink)
        line, column = np.nonzero(chosen[:, None] & (rows >= 0) & (rows < len(ink)))
        np.maximum.at(painted, (rows[line, column], column), strength[line])
        return painted

    sure = (strength > 0) & (~bold | many)
    return paint(sure), paint(bold & whole & ~sure)


def rub_out(ink: Array, rules: Array, slack: int) -> Array:
    """Remove the ink that `rules` explain, and mend the strokes that crossed them."""
    left = np.where(ink > 1.3 * spread(rules, 1), ink, 0)
    return np.minimum(ink, close(left, 3 * slack + 1))


def remove_rules(ink: Array) -> Array:
    """Remove ruled lines, both ways, from a (height, width) picture of ink.

    In a tight crop the digit's own strokes run from edge to edge. So bold lines are kept if
    what they would leave touches an edge, or if they are all there is and may be a bare 1.
    """
    if min(ink.shape) < 48:
        return ink
    slack = 1 + max(ink.shape) // 300  # Paper is never quite flat.
    thin = ink + close(-ink, 1 + max(ink.shape) // 60)  # Take away all that is broad.
    wide, strong = spread(thin, slack), 0.55 * float(ink.max())
    across, down = find_rules(wide, strong), find_rules(wide.T, strong)
    sure, perhaps = np.maximum(across[0], down[0].T), np.maximum(across[1], down[1].T)

    left = rub_out(ink, np.maximum(sure, perhaps), slack)
    if not perhaps.any():
        return left
    digit = main_piece(left, strong / 2) if left.max() > strong / 2 else np.zeros(ink.shape, bool)
    if digit.sum() > 0.05 * (ink > strong).sum():
        rim = 2 * slack
        are_strokes = digit[rim:-rim, rim:-rim].sum() < digit.sum()
    else:
        are_strokes = len(ink) > 1.8 * ink.shape[1] or np.maximum(*across).max() < strong / 4
    return rub_out(ink, sure, slack) if are_strokes else left
