"""Digits drawn by a program, in styles of which MNIST's American writers left few."""

import numpy as np

from cnnlib.arrays import Array

# A style is its strokes, parted by "|". A stroke is a smooth curve through points "xy", in a grid
# that runs from 00 at the top left to 99 at the bottom right. A repeated point makes a corner.
STYLES = {
    0: ["50 12 05 28 59 88 94 71 40", "60 22 15 38 69 86 83 50 31", "40 13 17 49 87 83 61"],
    1: [
        "50 59",
        "14 42 60 60 69",
        "06 43 60 60 69",
        "32 50 50 59",
        "22 50 50 59|19 99",
        "13 50 50 59|29 89",
    ],
    2: ["12 30 60 82 55 19 19 99", "12 40 71 74 48 19 07 26 58 99", "21 50 72 46 19 19 48 79 98"],
    3: ["11 40 71 63 34 34 75 87 59 18", "10 80 80 34 34 75 87 59 18", "21 50 71 44 44 86 68 29"],
    4: ["60 06 06 96|60 69", "20 15 15 95|70 79", "50 16 16 96|64 69", "10 13 35 74|70 79"],
    5: ["80 20 20 14 14 53 85 78 49 18", "20 24 24 54 86 68 39 18|20 90", "80 30 22 44 76 68 19"],
    6: ["70 31 15 28 59 87 75 45 17", "60 33 17 49 77 65 26", "81 50 22 16 39 79 86 54 16"],
    7: [
        "10 80 80 39",
        "10 80 80 39|25 85",
        "10 41 80 80 55 49|24 94",
        "12 10 10 80 80 49",
        "01 20 51 80 80 39|35 85",
    ],
    8: ["71 40 11 34 76 78 49 18 26 63 71", "50 21 23 54 73 71 50|54 15 18 59 88 85 54"],
    9: [
        "81 50 11 13 44 82 81 81 86 68 39 18",
        "71 40 11 14 45 73 81 81 85 78 49 17",
        "81 50 21 13 44 81 81 69",
        "81 40 12 34 74 81 81 87 69 29",
    ],
}


def curve(points: Array, steps: int = 6) -> Array:
    """Return a smooth path through (count, 2) points: a Catmull-Rom spline."""
    padded = np.concatenate([points[:1], points, points[-1:]])
    a, b, c, d = (padded[i : len(points) - 1 + i, None] for i in range(4))
    t = np.linspace(0, 1, steps + 1)[:, None]
    path = b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))
    moving = (b != c).any(axis=(1, 2))
    smooth: Array = path[moving].reshape(-1, 2)
    return smooth


def sketch(digit: int, rng: np.random.Generator, size: int = 80, pen: float = 0.1) -> Array:
    """Draw a digit in a random style and hand: light on dark, `size` pixels along its longer side.

    `pen` is the strokes' width, as a share of `size`.
    """
    return draw(rng.choice(STYLES[digit]), rng, size, pen, rng.uniform(0.5, 0.95))


def draw(style: str, rng: np.random.Generator, size: int, pen: float, aspect: float) -> Array:
    """Draw a style's strokes with a shaky hand, on a grid `aspect` times as wide as it is high."""
    from PIL import Image, ImageDraw

    shaky = np.mgrid[:10, :10].transpose(1, 2, 0) + rng.normal(0, 0.3, (10, 10, 2))
    hand = [[aspect, rng.normal(0, 0.05)], [rng.normal(-0.08, 0.13), 1]]
    paths = [
        curve(np.array([shaky[int(x), int(y)] for x, y in map(tuple, stroke.split())])) @ hand
        for stroke in style.split("|")
    ]
    points = np.concatenate(paths)
    low, extent = points.min(axis=0), np.ptp(points, axis=0)
    width = max(1, round(2 * size * pen))  # Drawn twice the size, and halved for soft edges.
    scale = (2 * size - width) / extent.max()
    picture = Image.new("L", tuple(np.rint(extent * scale + width).astype(int).tolist()))
    canvas = ImageDraw.Draw(picture)
    for path in paths:
        placed = (path - low) * scale + (width - 1) / 2
        canvas.line(placed.ravel().tolist(), 255, width)
        for point in placed:
            canvas.ellipse([*(point - (width - 1) / 2), *(point + (width - 1) / 2)], 255)
    return np.asarray(picture.reduce(2), np.float32) / 255
