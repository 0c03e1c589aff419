"""Drawn scenes, and a film of them that Chromium takes for a camera."""

import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from booktools.notebooks import BOOK

WIDTH, HEIGHT = 400, 300
GRAVEL = BOOK / "volume-5" / "pictures" / "backgrounds" / "gravel.jpg"
THINGS = {"ball": (2, (235, 60, 40)), "block": (8, (40, 90, 235)), "leaf": (1, (60, 210, 60))}
"""For each, how square it is, and its colour."""


def scene(
    thing: str | None, x: float = 0.5, y: float = 0.5, radius: float = 50, turn: float = 0
) -> Image.Image:
    """Draw one of THINGS, or nothing, on gravel that is turned by `turn` degrees.

    `x` and `y` are shares of the width and height.
    """
    with Image.open(GRAVEL) as ground:
        picture = ground.rotate(turn).resize((WIDTH, HEIGHT), box=(24, 42, 168, 150))
    if thing is not None:
        power, color = THINGS[thing]
        rows, columns = np.indices((HEIGHT, WIDTH))
        across, down = (columns - x * WIDTH) / radius, (rows - y * HEIGHT) / radius
        distance = (abs(across) ** power + abs(down) ** power) ** (1 / power)
        light = (1.05 - 0.3 * np.hypot(across + 0.4, down + 0.4)).clip(0, 1)
        cover = 255 * (radius * (1 - distance)).clip(0, 1)
        cut_out = Image.fromarray(np.dstack([light[..., None] * color, cover]).astype(np.uint8))
        picture.paste(cut_out, mask=cut_out)
    return picture


def camera_options(file: Path, shots: Iterable[tuple[Image.Image, float]]) -> list[str]:
    """Write pictures, each held for some seconds, as a .mjpeg. Return Chromium's options for it."""
    with file.open("wb") as film:
        for picture, seconds in shots:
            picture.save(frame := io.BytesIO(), "JPEG")
            film.write(frame.getvalue() * round(30 * seconds))
    return ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={file}"]
