"""Augmentation: alter each training batch at random, so that no picture is seen twice.

An augmentation is any function of (images, rng) that returns new images. Images are floats from 0
to 1, shaped (batch, channels, height, width), and each gets its own random numbers:

    augment = Chain(Warp(shift=0.1, flip=True), Recolour(brightness=0.2))
    trainer.fit(train, epochs=10, augment=augment)

`cnnlib.data.backgrounds` adds pasting onto other backgrounds.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cnnlib.arrays import Array, DataError, as_numbers, in_range
from cnnlib.data.bilinear import FRAME, reader_for

type Augmentation = Callable[[Array, np.random.Generator], Array]


def as_images(images: ArrayLike) -> Array:
    """Return a batch of images as float32, or explain why it is not one."""
    array = as_numbers(images, "images")
    if array.ndim != 4 or array.dtype.kind != "f":
        raise DataError(
            "Augmentation takes floats from 0 to 1, shaped (batch, channels, height, width), not "
            f"{array.dtype} shaped {array.shape}. Use image[None] for one, and / 255 for bytes."
        )
    return array.astype(np.float32, copy=False)


def check_chance(chance: float) -> None:
    """Refuse what is not a probability."""
    if in_range("chance", chance) > 1:
        raise ValueError(f"chance must be from 0 to 1, not {chance!r}.")


def resample(images: Array, rows: Array, columns: Array, fill: float | None = None) -> Array:
    """Read each image at the places that `rows` and `columns` give, both (batch, height, width).

    A place between pixels gets a blend of the four around it. Past the edge lies the value `fill`
    or, if that is None, more of the nearest edge pixel.
    """
    (count, channels), (height, width) = images.shape[:2], np.broadcast(rows, columns).shape[-2:]
    rows, columns = (
        np.ascontiguousarray(
            np.broadcast_to(each, (count, height, width)), np.result_type(images, np.float32)
        ).reshape(count, height * width)
        for each in (rows, columns)
    )
    if np.isnan(rows).any() or np.isnan(columns).any():
        raise DataError("The rows and columns to read must be numbers, but some are NaN.")
    frame = ((0, 0), (0, 0), FRAME, FRAME)
    if fill is None:
        framed = np.pad(images, frame, mode="edge")
    else:
        framed = np.pad(images, frame, constant_values=fill)
    out = np.empty((count, channels, height * width), images.dtype)
    reader_for(framed, out)(np.ascontiguousarray(framed), rows, columns, out)
    return out.reshape(count, channels, height, width)


def transform(
    images: Array, matrices: Array, shifts: Array, fill: float | None = None, nearest: bool = False
) -> Array:
    """Give the pixel at p the value found at matrix @ p + shift, with p measured from the centre.

    p is (row, column); `matrices` is shaped (batch, 2, 2) and `shifts` (batch, 2). With `nearest`,
    no pixels are blended, as class numbers must not be.
    """
    height, width = images.shape[2:]
    center = np.array([height - 1, width - 1]) / 2
    start = (center + shifts - matrices @ center).T.astype(np.float32, order="C")[..., None]
    by_row, by_column = matrices.T.astype(np.float32, order="C")[..., None]
    row, column = np.arange(height, dtype=np.float32), np.arange(width, dtype=np.float32)
    places = (start + by_row * row)[..., None] + (by_column * column)[..., None, :]
    rows, columns = np.rint(places) if nearest else places
    return resample(images, rows, columns, fill)


@dataclass(frozen=True)
class Warp:
    """Shift, zoom, stretch, turn, slant and flip, all in one resampling, so as to blur only once.

    Each amount is drawn evenly, up to the limit given and in either direction.
    shift: a share of each side, in whole pixels, so that shifts and flips alone do not blur.
    zoom: the least and most magnification. Above 1 it crops, to any part of the picture.
    stretch: the share by which the width may grow against the height.
    degrees: the turn. shear: how far a row slides, for each row that it lies from the middle.
    flip: swap left and right in half of the images. fill: as in `resample`.
    """

    shift: float = 0
    zoom: tuple[float, float] = (1, 1)
    stretch: float = 0
    degrees: float = 0
    shear: float = 0
    flip: bool = False
    fill: float | None = None

    def __post_init__(self) -> None:
        in_range("shift, a share of the side,", self.shift, below=1)
        for name in ("stretch", "degrees", "shear"):
            in_range(name, getattr(self, name))
        if np.shape(self.zoom) != (2,) or not 0 < self.zoom[0] <= self.zoom[1] < np.inf:
            raise ValueError(f"zoom must be (least, most), such as (1, 1.5), not {self.zoom!r}.")

    def __call__(self, images: Array, rng: np.random.Generator) -> Array:
        images = as_images(images)
        return transform(images, *self.draw(len(images), images.shape[2:], rng), self.fill)

    def draw(
        self, count: int, sides: tuple[int, ...], rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Choose the matrices and shifts with which `transform` will move `count` images."""
        zoom = np.exp(rng.uniform(np.log(self.zoom[0]), np.log(self.zoom[1]), count))
        stretch = (1 + self.stretch) ** rng.uniform(-0.5, 0.5, count)
        angle = np.radians(rng.uniform(-self.degrees, self.degrees, count))
        shear = rng.uniform(-self.shear, self.shear, count)
        side = rng.choice([1, -1] if self.flip else [1], count)
        zero, one = np.zeros(count), np.ones(count)
        turned, slanted, scaled = np.array(
            [
                [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]],
                [[one, zero], [shear, one]],
                [[stretch / zoom, zero], [zero, side / stretch / zoom]],
            ]
        ).transpose(0, 3, 1, 2)
        cropped = np.maximum(0, 1 - 1 / zoom)[:, None] / 2
        reach = np.rint((self.shift + cropped) * sides).astype(int)
        return turned @ slanted @ scaled, rng.integers(-reach, reach, endpoint=True)


@dataclass(frozen=True)
class Recolour:
    """Change the light. Each setting is a share: 0.2 multiplies by anything from 0.8 to 1.2.

    saturation multiplies each pixel's distance from grey, contrast its distance from the image's
    mean, brightness all of its channels, and tint each channel apart, as a coloured lamp would.
    """

    brightness: float = 0
    contrast: float = 0
    saturation: float = 0
    tint: float = 0

    def __post_init__(self) -> None:
        for name, share in vars(self).items():
            in_range(name, share, below=1)

    def __call__(self, images: Array, rng: np.random.Generator) -> Array:
        images = as_images(images)

        def factor(share: float, channels: int = 1) -> Array:
            drawn = rng.uniform(1 - share, 1 + share, (len(images), channels, 1, 1))
            return drawn.astype(np.float32)

        saturation, contrast = factor(self.saturation), factor(self.contrast)
        gain = factor(self.brightness) * factor(self.tint, images.shape[1])
        if self.saturation:
            images = images * saturation + images.mean(axis=1, keepdims=True) * (1 - saturation)
        lit: Array = images * (contrast * gain)
        lit += images.mean(axis=(1, 2, 3), keepdims=True) * (1 - contrast) * gain
        return np.clip(lit, 0, 1, out=lit)


@dataclass(frozen=True)
class Erase:
    """Hide a rectangle under one random colour, so that no single part can be relied on.

    It happens to a share `chance` of the images, and each side is up to `size` of the image's.
    """

    chance: float = 0.5
    size: float = 0.5

    def __post_init__(self) -> None:
        check_chance(self.chance)
        in_range("size, a share of the side,", self.size, below=1)

    def __call__(self, images: Array, rng: np.random.Generator) -> Array:
        images = as_images(images)
        count, channels, height, width = images.shape

        def band(side: int) -> Array:
            length = np.rint(rng.uniform(self.size / 3, self.size, (count, 1)) * side).astype(int)
            first = rng.integers(0, side - length, endpoint=True)
            inside: Array = (first <= np.arange(side)) & (np.arange(side) < first + length)
            return inside

        rows = band(height) & (rng.random((count, 1)) < self.chance)
        hidden = rows[:, None, :, None] & band(width)[:, None, None, :]
        return np.where(hidden, rng.random((count, channels, 1, 1), np.float32), images)


class Chain:
    """Apply several augmentations, one after another."""

    def __init__(self, *steps: Augmentation) -> None:
        if not all(map(callable, steps)):
            raise TypeError(f"Give augmentations, as in Chain(Warp(0.1), Erase()), not {steps}.")
        self.steps = steps

    def __call__(self, images: Array, rng: np.random.Generator) -> Array:
        for step in self.steps:
            images = step(images, rng)
        return images

    def __repr__(self) -> str:
        return f"Chain({', '.join(map(repr, self.steps))})"
