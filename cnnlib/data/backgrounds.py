"""Cut objects out and paste them onto other backgrounds, so that the background tells nothing.

A cut-out is an image with one more channel, the last: alpha, which is 1 on the object and 0 off it.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from cnnlib.arrays import Array, DataError, in_range
from cnnlib.data.augment import Warp, as_images, check_chance, resample

TOLERANCE = 0.1
"""How far any channel may be from the background's colour, and still count as background."""

PLAIN = 0.6
"""The share of an image's border that has one colour, if its background is plain."""


def border_of(images: Array) -> Array:
    """Line up the pixels round the edge: (..., height, width) becomes (..., pixels)."""
    sides = images[..., 0, :], images[..., -1, :], images[..., 1:-1, 0], images[..., 1:-1, -1]
    return np.concatenate(sides, axis=-1)


def grow(mask: Array) -> Array:
    """Spread a mask by one pixel up, down, left and right."""
    grown = mask.copy(order="K")
    grown[..., 1:, :] |= mask[..., :-1, :]
    grown[..., :-1, :] |= mask[..., 1:, :]
    grown[..., 1:] |= mask[..., :-1]
    grown[..., :-1] |= mask[..., 1:]
    return grown


def plain_background(images: Array, tolerance: float = TOLERANCE) -> Array:
    """Mark the pixels that have the border's colour and are joined to it: (batch, height, width).

    So a white gleam on an apple is not taken for the white behind it. Nothing is marked in an
    image whose border has many colours.
    """
    images = as_images(images)
    color = np.median(border_of(images), axis=-1)[..., None, None]
    alike = (np.abs(images - color) <= in_range("tolerance", tolerance)).all(axis=1)
    alike &= border_of(alike).mean(axis=-1)[:, None, None] >= PLAIN
    alike = np.asfortranarray(alike)  # A slice of every image at once is then a few long runs.
    reached: Array = alike.copy(order="K")
    reached[:, 1:-1, 1:-1] = False
    while not np.array_equal(further := grow(reached) & alike, reached):
        reached = further
    return reached


def key_out(images: Array, tolerance: float = TOLERANCE) -> Array:
    """Make cut-outs of objects on plain backgrounds. Any other image stays whole."""
    # The object's outermost pixels go too: they are part background, and would leave a halo.
    alpha = np.ascontiguousarray(~grow(plain_background(images, tolerance)))
    return np.concatenate([images, alpha[:, None]], axis=1, dtype=np.float32)


def clutter(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Make up backgrounds shaped (batch, channels, height, width): blotches, with hard edges."""
    count, channels, height, width = shape
    row, column = np.indices((height, width), np.float32) / np.float32(max(height, width))

    def blotches(cells: int) -> Array:
        shades = rng.random((count, 1, cells + 1, cells + 1), np.float32)
        colors = rng.random((count, channels, cells + 1, cells + 1), np.float32)
        grid = shades + (colors - shades) * rng.random((count, 1, 1, 1), np.float32)
        scale = rng.uniform(0, cells, (count, 1, 1)).astype(np.float32)
        return resample(grid, row * scale, column * scale)

    pattern = blotches(8)
    return np.where(pattern[:, :1] > 0.5, blotches(16), pattern[:, ::-1] * 0.8)


@dataclass(frozen=True, eq=False)
class Paste:
    """Lay cut-outs over backgrounds, and return images with no alpha.

    backgrounds: images of the same size to choose from, or None for made-up clutter.
    move: how to place each cut-out.
    chance: the share of cut-outs to paste. The rest, and any with no clear pixel, only lose alpha.
    For photos on a plain background, cut out first: Chain(lambda x, rng: key_out(x), Paste()).
    """

    backgrounds: Array | None = field(default=None, repr=False)
    move: Warp = Warp(shift=0.2, zoom=(0.5, 1))
    chance: float = 1

    def __post_init__(self) -> None:
        check_chance(self.chance)

    def __call__(self, cutouts: Array, rng: np.random.Generator) -> Array:
        cutouts = as_images(cutouts)
        if cutouts.shape[1] not in (2, 4):
            raise DataError(
                f"Cut-outs have 2 or 4 channels, the last being alpha, not {cutouts.shape[1]}. "
                "key_out(images) makes them from photos on a plain background."
            )
        images = cutouts[:, :-1].copy()
        chosen = (rng.random(len(images)) < self.chance) & (cutouts[:, -1] < 1).any(axis=(1, 2))
        if chosen.any():
            scenes = self._scenes(images[chosen].shape, rng)
            images[chosen] = self._lay(cutouts[chosen], scenes, rng)
        return images

    def _scenes(self, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
        if self.backgrounds is None:
            return clutter(shape, rng)
        given = as_images(self.backgrounds)
        if given.shape[1:] != shape[1:]:
            raise DataError(f"Each background must be shaped {shape[1:]}, not {given.shape[1:]}.")
        return given[rng.integers(len(given), size=shape[0])]

    def _lay(self, cutouts: Array, scenes: Array, rng: np.random.Generator) -> Array:
        # Colour is weighted by alpha before it moves, or hidden colour would bleed into the edge.
        cutouts[:, :-1] *= cutouts[:, -1:]
        moved = replace(self.move, fill=0)(cutouts, rng)
        pasted: Array = moved[:, :-1] + (1 - moved[:, -1:]) * scenes
        return pasted
