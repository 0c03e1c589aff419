"""Augmentation for handwriting: the same digit, by another hand with another pen."""

from dataclasses import dataclass

import numpy as np

from cnnlib.arrays import Array, in_range
from cnnlib.data.augment import Warp, as_images, resample


@dataclass(frozen=True)
class Rewrite:
    """Turn, slant, stretch and bend light-on-dark digits, and thicken, thin or break strokes.

    At `amount` 1 they turn by up to 12°, and each part strays by about a pixel.
    """

    amount: float = 1

    def __post_init__(self) -> None:
        in_range("amount", self.amount, below=3)

    def __call__(self, images: Array, rng: np.random.Generator) -> Array:
        images = self.bend(as_images(images), rng)
        return self.skip(self.change_pen(images, rng), rng)

    def bend(self, images: Array, rng: np.random.Generator) -> Array:
        """Warp each image, and add smooth waves, in one resampling."""
        count, _, height, width = images.shape
        amount = self.amount
        zoom = (1 - 0.12 * amount, 1 + 0.1 * amount)
        warp = Warp(0.04 * amount, zoom, 0.3 * amount, degrees=12 * amount, shear=0.2 * amount)
        matrices, shifts = warp.draw(count, (height, width), rng)
        center = np.array([[height - 1], [width - 1]], np.float32) / 2
        grid = np.indices((height, width), np.float32).reshape(2, -1) - center
        places = matrices.astype(np.float32) @ grid + (
            center + shifts[..., None].astype(np.float32)
        )

        down, across = (
            np.cos(np.outer(np.linspace(0, np.pi, side), np.arange(1, 5)), dtype=np.float32)
            for side in (height, width)
        )
        waves = down @ rng.standard_normal((count, 2, 4, 4), np.float32) @ across.T
        places = places.reshape(waves.shape) + 0.35 * amount * waves
        return resample(images, places[:, 0], places[:, 1], fill=0)

    def change_pen(self, images: Array, rng: np.random.Generator) -> Array:
        """Thicken or thin each image's strokes, by moving the grey level at which they end."""
        padded = np.pad(images, [(0, 0), (0, 0), (1, 1), (1, 1)])
        sides = padded[..., 1:-1, :-2] + padded[..., 1:-1, 2:]
        soft = (images + sides + padded[..., :-2, 1:-1] + padded[..., 2:, 1:-1]) / 5
        change = self.amount * rng.uniform(-1, 1, (len(images), 1, 1, 1)).astype(np.float32)
        # Thinning dims a pixel that has paper beside it. Thickening lights one that has ink.
        changed = images + change * np.where(change > 0, soft, images * (1 - soft))
        brightest = changed.max(axis=(1, 2, 3), keepdims=True).clip(0.1, 1)
        scaled: Array = np.clip(changed / brightest, 0, 1)
        return scaled

    def skip(self, images: Array, rng: np.random.Generator) -> Array:
        """Cut a narrow, straight gap through about one image in ten, as a failing pen would."""
        chosen = rng.random(len(images)) < 0.1 * self.amount
        angle = rng.uniform(0, np.pi, (chosen.sum(), 1, 1, 1))
        height, width = images.shape[2:]
        rows, columns = np.arange(height)[:, None] - height / 2, np.arange(width) - width / 2
        away = rows * np.cos(angle) + columns * np.sin(angle) + rng.uniform(-8, 8, angle.shape)
        kept = np.ones_like(images)
        kept[chosen] = np.clip(np.abs(away) - 0.2, 0, 1)
        return images * kept
