"""Where one character of a line ends, and the next begins."""

from dataclasses import dataclass

import numpy as np

from cnnlib.arrays import Array
from cnnlib.data.handwriting.pieces import boxes, find_pieces
from cnnlib.data.morphology import crop, stroke_width


@dataclass(eq=False)
class Group:
    """Some pieces' numbers, their area, and the box around them: (row, column) to (row, column)."""

    numbers: list[int]
    area: int
    low: Array
    high: Array

    @property
    def lengths(self) -> Array:
        """The height and the width."""
        return np.asarray(self.high - self.low)

    def overlap(self, other: Group) -> Array:
        """Count the rows and the columns that two boxes share. A gap counts as negative."""
        return np.asarray(np.minimum(self.high, other.high) - np.maximum(self.low, other.low))

    def take(self, other: Group) -> None:
        """Add another group's pieces to this one."""
        self.numbers, self.area = self.numbers + other.numbers, self.area + other.area
        self.low, self.high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)


def stacked(a: Group, b: Group) -> bool:
    """Whether one group is above or within another, and does not merely lean over it."""
    rows, columns = a.overlap(b)
    (short, narrow), (tall, wide) = np.sort([a.lengths, b.lengths], axis=0)
    if rows < 0.3 * short:
        return bool(columns > -0.2 * short)
    return bool(columns > 0.4 * narrow and (rows < 0.7 * tall or columns > 0.6 * wide))


def is_sign(mark: Group, digits: list[Group], pen: float) -> bool:
    """Whether a small mark is a decimal point, a comma, a colon or a minus."""
    after = [digit for digit in digits if digit.low[1] > mark.low[1]]
    if not after:
        return False
    digit = min(after, key=lambda digit: digit.low[1])
    depth = (mark.low[0] + mark.lengths[0] / 2 - digit.low[0]) / digit.lengths[0]
    is_dash = 0.3 < depth < 0.8 and mark.lengths[1] > max(2 * mark.lengths[0], 2 * pen)
    is_point = len(after) < len(digits) and depth > 0.55 and mark.lengths[1] < 3 * pen
    return bool(is_dash or (is_point and mark.area > 0.5 * pen**2))


def split(writing: Array) -> list[Array]:
    """Divide a mask of one line of writing into a mask for each character, from left to right.

    There are none if it holds a decimal point or a minus, since the rest would mislead.
    """
    pieces = find_pieces(writing)
    areas, (low, high) = np.bincount(pieces[writing]), boxes(pieces)
    groups: list[Group] = []
    for n in np.argsort(-areas, kind="stable")[:-1].tolist():
        new = Group([n], areas[n], low[n], high[n])
        while below := [group for group in groups if stacked(group, new)]:
            groups.remove(nearest := max(below, key=lambda group: group.overlap(new)[1]))
            new.take(nearest)
        groups.append(new)

    # What is short is a sign, a small digit, a loose stroke such as the bar of a 5, or dirt.
    height, pen = max(group.lengths[0] for group in groups), stroke_width(writing * 1.0)
    digits = [group for group in groups if group.lengths[0] > 0.65 * height]
    found = digits.copy()
    for group in (group for group in groups if group not in digits):
        nearest = max(digits, key=lambda digit: digit.overlap(group)[1])
        gap = -nearest.overlap(group)[1] / height
        if gap > -0.03 and is_sign(group, digits, pen):
            return []
        if gap > 0.12 and group.lengths[0] > 0.35 * height:
            found.append(group)
        elif gap < 0.3:
            nearest.take(group)
    # In the space of one digit, two must each be whole. Anything else is one that is broken.
    rows, columns = crop(writing).shape
    if len(found) > 1 and columns < rows and ((high - low)[:, 0] > 0.6 * rows).sum() < 2:
        return [writing]
    found.sort(key=lambda group: group.low[1] + group.high[1])
    return [np.isin(pieces, group.numbers) for group in found]
