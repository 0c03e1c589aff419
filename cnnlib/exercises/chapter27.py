"""Checkers for chapter 27."""

import numpy as np

from cnnlib.arrays import Array
from cnnlib.exercises.checking import Exercise


def two_boxes(rng: np.random.Generator) -> tuple[Array, Array]:
    corners = rng.integers(0, 7, (2, 2))
    first, second = np.hstack([corners, corners + rng.integers(1, 6, (2, 2))])
    return first, second


def area(box: Array) -> float:
    return float((box[2] - box[0]) * (box[3] - box[1]))


def shared(first: Array, second: Array, least: float = 0) -> float:
    sides = np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])
    return float(np.maximum(sides, least).prod())


def overlap(first: Array, second: Array, least: float = 0) -> float:
    both = shared(first, second, least)
    return both / (area(first) + area(second) - both)


def a_box_and_a_frame(rng: np.random.Generator) -> tuple[Array, int, int]:
    height, width = (64 * rng.choice(range(2, 8), 2, replace=False)).tolist()
    return 4 * two_boxes(rng)[0], height, width


def margins(height: int, width: int) -> Array:
    return np.array([(side - min(height, width)) / 2 for side in [width, height] * 2])


EXERCISES = {
    "overlap": Exercise(
        solution=overlap,
        make_inputs=two_boxes,
        mistakes={
            "boxes that do not meet share nothing. Keep the shared width and height from going "
            "below 0.": lambda first, second: overlap(first, second, least=-np.inf),
            "adding the two areas counts the shared part twice. Take it off once.": (
                lambda first, second: shared(first, second) / (area(first) + area(second))
            ),
            "you divide by the first box's area. Divide by all that either box covers.": (
                lambda first, second: shared(first, second) / area(first)
            ),
        },
    ),
    "to_frame": Exercise(
        solution=lambda box, height, width: box * min(height, width) / 64 + margins(height, width),
        make_inputs=a_box_and_a_frame,
        mistakes={
            "you stretch the box over the whole frame, but the network saw only a square.": (
                lambda box, height, width: box * np.array([width, height] * 2) / 64
            ),
            "the scale is right. Now add the margin that was cut off the left or the top.": (
                lambda box, height, width: box * min(height, width) / 64
            ),
            "you add all that was cut off. Only half of it was on the left, or at the top.": (
                lambda box, height, width: (
                    box * min(height, width) / 64 + 2 * margins(height, width)
                )
            ),
        },
    ),
}
