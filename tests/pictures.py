"""Folders of pictures that a network can tell apart at a glance."""

import numpy as np
from PIL import Image, ImageDraw

COLOURS = {"red": (220, 40, 30), "grün": (40, 190, 60), "blue": (30, 60, 220)}


def blob(colour, rng, side=32):
    picture = Image.fromarray(rng.integers(90, 170, (side, side, 3), dtype=np.uint8))
    left, top = rng.uniform(0.1, 0.3, 2) * side
    ImageDraw.Draw(picture).ellipse((left, top, left + 0.6 * side, top + 0.6 * side), colour)
    return picture


def write_folder(root, colours=COLOURS, count=8, side=32, seed=0):
    rng = np.random.default_rng(seed)
    for name, colour in colours.items():
        (root / name).mkdir(parents=True)
        for number in range(count):
            blob(colour, rng, side).save(root / name / f"{number}.png")
    return root
