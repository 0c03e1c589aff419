"""Choose the size, the network, the epochs and the augmentation for a folder of photos.

The choice follows from the pictures and the engine, never from a clock, so that a seed repeats.
"""

import math
from dataclasses import replace

import numpy as np

from cnnlib.apps.cost import multiply_adds
from cnnlib.apps.recipes.scratch import Plan
from cnnlib.arrays import Array
from cnnlib.data.augment import Augmentation, Chain, Recolour, Warp
from cnnlib.data.backgrounds import Paste, key_out
from cnnlib.data.dataset import Dataset
from cnnlib.data.folders import Folder, ImageStats
from cnnlib.data.invariances import face_one_way, names_forbid_flips, subject_of
from cnnlib.data.preprocessing import Photo
from cnnlib.models import small_resnet
from cnnlib.shapes import Pair

WORK = 8e12
"""The multiply-adds, going forward, that a compiled engine may spend on up to 5,000 photos."""

SMALL = 40
"""Up to this side, a picture has no pixels to spare for the blur of zooming and turning."""

CROPS = Warp(shift=0.08, zoom=(0.85, 1.6), stretch=0.2, degrees=15, flip=True)
NUDGES = Warp(shift=0.08, zoom=(0.85, 1.15), stretch=0.1, degrees=10, shear=0.1)
COLOR = Recolour(brightness=0.25, contrast=0.15, saturation=0.1, tint=0.02)
PASTE = Paste(chance=0.6)


def choose_photo(folder: Folder, quick: bool, count: int | None = None) -> Photo:
    """Keep the pictures' shape, in about 64 × 64 pixels, or fewer if they are small or many."""
    stats, count = folder.stats, count or len(folder)
    most = 64 if count <= (20_000 if quick else 1500) else 32
    side = np.clip(math.sqrt(stats.height * stats.width), 16, most)
    size = size_like(stats, side, unit=16 if side > SMALL else 8)
    return Photo(size, stats.grey, whole=True, white=stats.white)


def choose_photo_for_resnet(folder: Folder) -> Photo:
    """Enlarge small pictures, since ResNet-18 shrinks them 32 times, and spend less on many."""
    stats, most = folder.stats, 288 if len(folder) <= 3000 else 224
    side = np.clip(2 * math.sqrt(stats.height * stats.width), 160, most)
    return Photo(size_like(stats, side, unit=32), whole=True, white=stats.white)


def size_like(stats: ImageStats, side: float, unit: int) -> Pair:
    """Give a square of this side the pictures' shape, up to 4:1, in multiples of `unit`."""
    stretch = math.sqrt(np.clip(stats.width / stats.height, 1 / 4, 4))
    return unit * round(side / stretch / unit), unit * round(side * stretch / unit)


def side_of(dataset: Dataset) -> float:
    """Return the side of a square with as many pixels as one picture."""
    return math.sqrt(math.prod(dataset.input_shape[1:]))


def cut_out(images: Array, rng: np.random.Generator) -> Array:
    """Make `key_out` a step of a `Chain`. It has no use for the generator."""
    return key_out(images)


def choose_augmentation(dataset: Dataset) -> tuple[Augmentation, str]:
    """Return the changes that leave these pictures' classes as they are, and name them."""
    subject, small = subject_of(dataset), side_of(dataset) <= SMALL
    named = names_forbid_flips(dataset.class_names or ())
    flip = not (named or subject == "strokes" or face_one_way(dataset))
    changes = f"{'flips' if flip else 'no flips'}, and changes of light"
    if subject == "objects" and not (small or named):
        crops = replace(CROPS, flip=flip)
        return Chain(cut_out, PASTE, crops, COLOR), f"new backgrounds, {changes}"
    if not flip:
        return Chain(NUDGES, COLOR), f"small moves, {changes}"
    if small:
        return Chain(Warp(shift=0.1, flip=True), Recolour(0.15, 0.15, 0.15)), f"shifts, {changes}"
    return Chain(CROPS, COLOR), f"crops, {changes}"


def plan_photos(dataset: Dataset, augment: Augmentation, epochs: int | None, quick: bool) -> Plan:
    """Size a network to end in maps of about 8 × 8, and train it for as long as `WORK` allows."""
    count, side = len(dataset), side_of(dataset)
    widths = (16, 32, 64, 128)[0 if side > SMALL else 1 if side > 20 else 2 :]
    if not quick:
        widths = tuple(max(16, width // 2) for width in widths)
    blocks = (0,) * (len(widths) - 1) + (1,)
    batch_size = 16 if count < 200 else 32 if count < 2000 else 64
    if epochs is None:
        cost = multiply_adds(small_resnet(dataset.input_shape, 2, widths, blocks))
        work = WORK * math.sqrt(max(1, count / 5000)) / (1 if quick else 10)
        enough = max(240, 800 // dataset.batch_count(batch_size))
        epochs = int(np.clip(work / cost / count, 4, enough))
    # A short run takes few steps, and decay must do more in each.
    decay = float(np.clip(3 / (epochs * dataset.batch_count(batch_size)), 5e-4, 2e-3))
    return Plan(widths, blocks, epochs, batch_size, augment, learning_rate=0.05, l2_decay=decay)
