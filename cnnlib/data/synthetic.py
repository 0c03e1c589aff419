"""Synthetic photos of handwriting on paper, with the troubles that real ones have."""

from collections.abc import Collection, Sequence

import numpy as np

from cnnlib.arrays import Array
from cnnlib.data.morphology import blur, crop, spread

TROUBLES = (
    "light ink",
    "colour",
    "pencil",
    "uneven light",
    "shadow",
    "ruled",
    "squared",
    "table",
    "specks",
    "noise",
    "off centre",
    "tiny",
    "tight",
    "broken",
    "desk",
)
INKS = [(0.8, 0.1, 0.1), (0.95, 0.85, 0.15), (0.1, 0.2, 0.7), (0.1, 0.55, 0.25), (0.95, 0.5, 0.1)]
PAPERS = [(1.0, 1.0, 1.0), (0.95, 0.92, 0.82), (0.85, 0.9, 0.97)]


def enlarge(digit: Array, size: int) -> Array:
    """Crop a light-on-dark digit, and scale its longer side to `size`, with crisp edges."""
    from PIL import Image

    digit = np.pad(crop(digit), 1)
    scale = size / max(digit.shape)
    height, width = (max(1, round(side * scale)) for side in digit.shape)
    smooth = np.asarray(Image.fromarray(digit).resize((width, height), Image.Resampling.BICUBIC))
    if scale <= 2:
        return crop(smooth.clip(0, 1))
    return crop(np.clip((smooth - 0.4) * max(scale, 2.5) / 2 + 0.5, 0, 1))


def retrace(digit: Array) -> Array:
    """Trace the middle of a 28×28 digit's strokes with a fine pen, at four times the size.

    The strokes are peeled from each side in turn, by Guo and Hall's rule, which never cuts one.
    """
    from PIL import Image

    ink = np.asarray(Image.fromarray(digit).resize((112, 112), Image.Resampling.BICUBIC)) > 0.45
    clockwise = [(1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1)]
    for turn in range(16):
        ring = np.array([np.roll(ink, step, (0, 1)) for step in clockwise])
        ring = np.roll(ring, 4 * turn, axis=0)
        sides, corners, next_sides = ring[::2], ring[1::2], ring[[2, 4, 6, 0]]
        one_run = (~sides & (corners | next_sides)).sum(axis=0) == 1
        pairs = np.minimum((sides | corners).sum(axis=0), (corners | next_sides).sum(axis=0))
        sheltered = (ring[0] | ring[1] | ~ring[3]) & ring[2]
        ink = ink & ~(one_run & (pairs >= 2) & (pairs <= 3) & ~sheltered)
    return spread(ink, 1).astype(np.float32)


def side_by_side(digits: Sequence[Array], gap: int) -> Array:
    """Write light-on-dark digits in a line, `gap` pixels apart. Under 0, they run together."""
    digits = [crop(digit) for digit in digits]
    height = max(len(digit) for digit in digits)
    line, left = np.zeros((height, sum(d.shape[1] + abs(gap) for d in digits)), np.float32), 0
    for digit in digits:
        place = line[(height - len(digit)) // 2 :, left:][: len(digit), : digit.shape[1]]
        np.maximum(place, digit, out=place)
        left += max(digit.shape[1] + gap, 0)
    return crop(line)


def stage(
    digit: Array, troubles: Collection[str], rng: np.random.Generator, size: int = 320
) -> Array:
    """Make a (3, 3/4 × size, size) photo of light-on-dark writing, with some of the `TROUBLES`.

    With none, it is dark ink in the middle of even paper. A "tight" photo is the digit's own shape.
    """
    if unknown := set(troubles) - set(TROUBLES):
        raise ValueError(f"The troubles are {', '.join(TROUBLES)}; not {', '.join(unknown)}.")
    ink = _place(digit, troubles, rng, size)
    writing = ink > 0.1
    ink_color, paper_color = np.full(3, rng.uniform(0.05, 0.25)), rng.choice(PAPERS)
    if "colour" in troubles:
        ink_color = rng.choice(INKS)
    if "pencil" in troubles:
        ink = ink * rng.uniform(0.3, 0.5) * rng.uniform(0.5, 1, ink.shape)
    if "specks" in troubles:
        rows, columns = np.indices(ink.shape)
        for row, column in rng.random((8, 2)) * ink.shape:
            speck = size * rng.uniform(0.002, 0.005) - np.hypot(rows - row, columns - column)
            ink = np.maximum(ink, np.clip(speck + 0.5, 0, 1))

    photo = _paper(ink.shape, troubles, rng) * paper_color[:, None, None]
    photo *= 1 - ink * (1 - ink_color[:, None, None])
    if "light ink" in troubles:
        photo = 1.1 - photo
    if "table" in troubles and "tight" not in troubles:
        wood = rng.uniform(0.1, 0.6) * np.array([1, 0.7, 0.45])[:, None, None]
        wood = wood * rng.uniform(0.9, 1.1, (len(ink), 1))
        for angle in rng.uniform(0, 2 * np.pi) + np.pi / 2 * np.arange(rng.choice([1, 2, 4])):
            beyond = _distance(ink.shape, angle)
            clear = beyond.max(where=writing, initial=0) + 0.05 * size
            photo = np.where(beyond > max(clear, rng.uniform(0.4, 0.9) * beyond.max()), wood, photo)
    if "desk" in troubles and "tight" not in troubles:
        photo = _on_desk(photo, rng)
    photo = blur(photo) / 2 + photo / 2
    photo *= _light(ink.shape, troubles, rng)
    photo += rng.normal(0, 0.04 if "noise" in troubles else 0.004, ink.shape)
    return np.asarray(photo.clip(0, 1), np.float32)


def _place(digit: Array, troubles: Collection[str], rng: np.random.Generator, size: int) -> Array:
    """Return the ink of the whole photo."""
    shape = np.array([size * 3 // 4, size])
    share = rng.uniform(0.07, 0.12) if "tiny" in troubles else rng.uniform(0.3, 0.7)
    height, width = crop(digit).shape
    ink = enlarge(digit, round(min(share * shape[0] * max(width / height, 1), 0.8 * size)))
    if "broken" in troubles:
        along = _distance(ink.shape, rng.uniform(0.6, 1.0)) / max(ink.shape)
        ink = ink * ((3 * along + rng.random()) % 1 > 0.15)
    if "tight" in troubles:
        spare = max(0, len(ink) // 2 - ink.shape[1]) // 2  # A bare 1 needs some paper beside it.
        return np.pad(ink, [(0, 0), (spare, spare)])
    room = shape - ink.shape
    before = (room * (rng.uniform(0.05, 0.95, 2) if "off centre" in troubles else 0.5)).astype(int)
    return np.pad(ink, np.stack([before, room - before], axis=1))


def _on_desk(photo: Array, rng: np.random.Generator) -> Array:
    """Step back from the paper, which lies askew on a desk of any dark color and grain."""
    from PIL import Image

    size = photo.shape[:0:-1]
    scale, degrees, shift = rng.uniform(0.55, 0.8), rng.normal(0, 6), rng.uniform(0.25, 0.75, 2)
    small = round(scale * size[0]), round(scale * size[1])

    def laid(channel: Array) -> Array:
        view = Image.new("F", size)
        corner = (shift * np.subtract(size, small)).astype(int).tolist()
        view.paste(Image.fromarray(channel.astype(np.float32)).resize(small), tuple(corner))
        return np.asarray(view.rotate(degrees, Image.Resampling.BILINEAR))

    grain = Image.fromarray(rng.random(rng.choice([4, 20, 80], 2), np.float32)).resize(size)
    desk = rng.uniform(0.05, 0.55, (3, 1, 1)) * (0.8 + 0.4 * np.asarray(grain))
    return np.asarray([laid(each) for each in photo] + desk * (1 - laid(np.ones(size[::-1]))))


def _distance(shape: tuple[int, ...], angle: float) -> Array:
    """Measure how far each pixel lies from the middle, in one direction."""
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    far: Array = (rows - shape[0] / 2) * np.cos(angle) + (columns - shape[1] / 2) * np.sin(angle)
    return far


def _paper(shape: tuple[int, ...], troubles: Collection[str], rng: np.random.Generator) -> Array:
    """Return white paper with its printed lines, which tilt and bend a little."""
    paper = np.ones((3, *shape))
    tilt, gap = rng.normal(0, 0.08), rng.uniform(0.1, 0.35) * max(shape)
    width, depth = rng.uniform(0.003, 0.008) * max(shape), rng.uniform(0.15, 0.55)
    lines = []
    if "ruled" in troubles:
        lines = [(tilt, gap, (1, 0.7, 0.2)), (tilt + np.pi / 2, 1.5 * max(shape), (0.1, 1, 1))]
    if "squared" in troubles:
        lines = [(tilt, gap, (0.8, 0.8, 0.8)), (tilt + np.pi / 2, gap, (0.8, 0.8, 0.8))]
    for angle, period, absorbed in lines:
        bend = rng.normal(0, 0.015) * _distance(shape, angle + np.pi / 2) ** 2 / max(shape)
        away = np.abs(
            (_distance(shape, angle) + bend + rng.uniform(0, period)) % period - period / 2
        )
        paper *= 1 - np.multiply.outer(absorbed, depth * np.clip(width / 2 + 0.5 - away, 0, 1))
    return paper


def _light(shape: tuple[int, ...], troubles: Collection[str], rng: np.random.Generator) -> Array:
    """Return how brightly each pixel is lit."""
    light = np.full(shape, rng.uniform(0.7, 0.95))
    if "uneven light" in troubles:
        along = _distance(shape, rng.uniform(0, 2 * np.pi)) / max(shape)
        light *= 0.8 + rng.uniform(0.2, 0.45) * along - 0.4 * along**2
    if "shadow" in troubles:
        along = _distance(shape, rng.uniform(0, 2 * np.pi)) / max(shape) + rng.uniform(-0.3, 0.3)
        inside = (rng.uniform(0.1, 0.6) - np.abs(along)) / rng.uniform(0.01, 0.06)
        light *= 1 - rng.uniform(0.3, 0.55) * (1 + np.tanh(inside)) / 2
    return light
