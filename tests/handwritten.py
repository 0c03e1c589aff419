"""Pictures of writing, for the tests of reading numbers."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cnnlib.data.images import to_picture
from cnnlib.data.morphology import crop

FAULTS = Path(__file__).parent / "faults/digits"


def written(text):
    """Print light on dark, in Pillow's own font, which the gate never saw."""
    picture = Image.new("L", (40 * len(text) + 40, 160))
    ImageDraw.Draw(picture).text((10, 10), text, 255, ImageFont.load_default(48))
    return crop(np.asarray(picture, np.float32) / 255)


def on_white(ink, margin=12):
    return np.stack([1 - np.pad(ink, margin)] * 3)


def as_file(photo):
    file = io.BytesIO()
    to_picture(photo).save(file, "PNG")
    file.seek(0)
    return file
