"""What a set of pictures is like, so far as that decides how they may be augmented."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from cnnlib.data.backgrounds import grow, plain_background
from cnnlib.data.dataset import Dataset
from cnnlib.data.groups import unit_rows

SIDES = {"left", "right", "east", "west", "clockwise"}
NUMBERS = set("zero one two three four five six seven eight nine".split())
SAMPLE = 1000


def sample_of(dataset: Dataset) -> Dataset:
    """Take up to `SAMPLE` examples, spread evenly through a dataset."""
    return dataset[:: -(-len(dataset) // SAMPLE)]


def names_forbid_flips(class_names: Sequence[str]) -> bool:
    """Say whether most classes are named for a character ("7", "upper_B"), or any for a side."""
    names = [re.findall(r"[^\W\d_]+|\d+", name.casefold()) for name in class_names]
    characters = [not name or any(len(w) == 1 or w in NUMBERS for w in name) for name in names]
    sided = any(word in SIDES for name in names for word in name)
    return sided or 2 * sum(characters) > len(names)


def face_one_way(dataset: Dataset) -> bool:
    """Say whether mirror images are unlike their class, as a 7's are, or like another, as a b's.

    Each picture is reduced to how its edges differ from those in its mirror image. Where either
    way round is as likely, a picture agrees with the rest of its class only half of the time.
    """
    sample = sample_of(dataset)
    down, across = np.gradient(sample.inputs.mean(axis=1), axis=(1, 2))
    strength = np.hypot(down, across)
    slant = down * across / (strength + 1e-6)  # a mirror changes the sign of this
    rows = unit_rows(np.stack([strength - strength[..., ::-1], slant + slant[..., ::-1]], axis=1))
    present, labels = np.unique(sample.labels, return_inverse=True)
    totals = (np.arange(len(present))[:, None] == labels) @ rows
    agree = (rows * (totals[labels] - rows)).sum(axis=1) > 0
    cosines = unit_rows(totals) @ unit_rows(totals).T
    return bool(agree.mean() > 0.85 or cosines.min() < -0.6)


def subject_of(dataset: Dataset) -> Literal["objects", "strokes", "scenes"]:
    """Say what most pictures show: solid objects or thin strokes on a plain background, or not."""
    near = background = plain_background(sample_of(dataset).inputs)
    for _ in range(-(-min(dataset.input_shape[1:]) // 16)):
        near = grow(near)
    whole, core = (1 - mask.mean(axis=(1, 2)) for mask in (background, near))
    plain = (0 < whole) & (whole < 0.95)
    if np.mean(plain & (whole > 0.05) & (core > 0.5 * whole)) > 0.8:
        return "objects"
    return "strokes" if np.mean(plain & (core < 0.5 * whole)) > 0.5 else "scenes"
