"""Training a U-Net to give each pixel of a picture its class."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from cnnlib.apps.recipes.muon import Muon
from cnnlib.arrays import Array, DataError, whole_number
from cnnlib.data.crops import IGNORED, Crops, level_and_scale, two_views
from cnnlib.data.dataset import Dataset
from cnnlib.engines import Engine
from cnnlib.losses import SoftmaxCrossEntropy
from cnnlib.models import unet
from cnnlib.network import Network
from cnnlib.schedules import LinearDecay
from cnnlib.text import remark
from cnnlib.training.history import PixelScore
from cnnlib.training.progress import counter
from cnnlib.training.trainer import Trainer

type Masked = tuple[Sequence[Array], Sequence[Array]]

WIDTHS = (16, 32, 64, 128)

MULTIPLE = 8
"""The network takes any picture whose sides are multiples of this."""

REACH = 56
"""No score depends on a pixel further away than this, so it is the margin that a tile needs."""

BATCH_SIZE = 12
REPORT_EVERY = 1000
SETTLING_STEPS = 50
"""How many batches BatchNorm's running averages need, to forget where they started."""


def prepare(picture: Array) -> Array:
    """Turn a whole picture's bytes x into twice as many channels.

    First come (x − x.mean()) / (x.std() + 4), with one mean and one standard deviation for the
    whole picture, and then ln(x + 8) − 4.
    """
    return two_views(picture, *level_and_scale(picture))


def train_segmenter(
    pictures: Sequence[Array],
    masks: Sequence[Array],
    classes: int,
    *,
    validation: Masked | None = None,
    steps: int | None = None,
    turns: int = 8,
    engine: str | Engine = "numpy",
    seed: int = 0,
    progress: bool = True,
) -> Network:
    """Train a U-Net that scores each class at each pixel of a `prepare`d picture.

    Pictures are bytes, shaped (channels, height, width), of any sizes. A mask is (height, width),
    with 0 for the background and 255 for a pixel to ignore. The `validation` pictures and masks
    only report on progress.

    Crops are zoomed, changed in contrast and laid down in `turns` ways. All 8 suit anything seen
    from above. Give 2, for mirroring alone, where up matters, and 1 where left and right do.
    """
    _check(pictures, masks, classes, channels := len(pictures[0]) if len(pictures) else 0)
    if validation is not None:
        _check(*validation, classes, channels)
    side = crop_side(masks)
    network = unet((2 * channels, side, side), classes, WIDTHS, engine=engine, seed=seed)
    if steps is None:
        steps = default_steps(masks, network.engine.is_fast)
    held_out = None
    if validation is not None and progress:
        held_out = Dataset(*Crops(*validation, side).batch(128, 1, np.random.default_rng(seed)))
    learn(network, Crops(pictures, masks, side), steps, turns, held_out, progress)
    return network


def learn(
    network: Network,
    crops: Crops,
    steps: int,
    turns: int = 8,
    held_out: Dataset | None = None,
    progress: bool = False,
) -> None:
    """Train by Muon on new crops at each step, at a rate that climbs briefly and falls to 0."""
    if turns not in (1, 2, 8):
        raise ValueError(f"turns must be 8, 2 (mirroring alone) or 1 (none), not {turns!r}.")
    rate = LinearDecay(0.004, whole_number("steps", steps), warmup=steps // 20)
    loss = SoftmaxCrossEntropy(ignore_index=IGNORED)
    trainer = Trainer(network, loss, Muon(rate, weight_decay=0.05))
    rng = np.random.default_rng(network.seed)
    with counter(progress, steps, "step") as advance:
        for step in range(1, steps + 1):
            trainer.step(*crops.batch(BATCH_SIZE, turns, rng))
            advance(1)
            if held_out is not None and step % REPORT_EVERY == 0:
                iou = cast(PixelScore, trainer.evaluate(held_out)).iou
                remark(f"\nAfter {step:,} steps, the mean IoU of validation crops is {iou:.3f}.")
    for _ in range(steps, SETTLING_STEPS):
        network.forward(crops.batch(BATCH_SIZE, turns, rng)[0])


def crop_side(masks: Sequence[Array]) -> int:
    """Choose 64 pixels, or less for tiny pictures, or 96 for large ones, whose objects are too."""
    usual = int(np.median([min(mask.shape) for mask in masks]))
    return 96 if usual >= 256 else min(64, max(2 * MULTIPLE, usual - usual % MULTIPLE))


def default_steps(masks: Sequence[Array], is_fast: bool) -> int:
    """Allow more steps for more pixels, up to a few minutes' worth on two cores."""
    side = crop_side(masks)
    steps_to_see_all = sum(mask.size for mask in masks) / (BATCH_SIZE * side**2)
    most = (4200 if is_fast else 660) * min(1, (64 / side) ** 2)
    return round(min(most, max(400, 40 * steps_to_see_all)))


def _check(pictures: Sequence[Array], masks: Sequence[Array], classes: int, channels: int) -> None:
    if whole_number("classes", classes, least=2) > IGNORED:
        raise ValueError(f"There may be {IGNORED} classes at most, not {classes}.")
    if not len(pictures) or len(pictures) != len(masks):
        raise DataError(
            f"Give some pictures with a mask for each, not {len(pictures)} with {len(masks)} masks."
        )
    for number, (picture, mask) in enumerate(zip(pictures, masks)):
        if picture.dtype != np.uint8 or picture.ndim != 3 or len(picture) != channels:
            raise DataError(
                "Pictures must be bytes, shaped (channels, height, width), all with the same "
                f"channels, but picture {number} is {picture.dtype} shaped {picture.shape}."
            )
        if mask.dtype.kind not in "biu" or mask.shape != picture.shape[1:] or not mask.size:
            raise DataError(
                f"Mask {number} must hold a whole number for each pixel of its picture, "
                f"{picture.shape[1:]}, but is {mask.dtype} shaped {mask.shape}."
            )
        if (wrong := (mask < 0) | ((mask >= classes) & (mask != IGNORED))).any():
            raise DataError(
                f"With {classes} classes, a mask holds 0 to {classes - 1}, or {IGNORED} to ignore "
                f"a pixel, but mask {number} holds {mask[wrong][0]}."
            )
    if all((mask == IGNORED).all() for mask in masks):
        raise DataError(f"Every pixel of every mask is {IGNORED}, which means that it is ignored.")
