"""Train the gate, which tells digits from other marks: `python -m booktools.train_gate`.

It needs the extra [notebooks], for Numba and for Matplotlib's fonts.
"""

import argparse
from collections.abc import Callable
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import cnnlib as cl
from cnnlib.apps.numbers import GATE
from cnnlib.arrays import Array
from cnnlib.data import Dataset
from cnnlib.data.handwriting import center, fit_box, thicken
from cnnlib.data.handwriting.hands import Rewrite
from cnnlib.data.handwriting.pieces import main_piece
from cnnlib.data.handwriting.sketches import draw, sketch
from cnnlib.data.morphology import crop
from cnnlib.data.synthetic import side_by_side
from cnnlib.models import block

type Rng = np.random.Generator

EPOCHS, BATCH_SIZE = 6, 128
OTHER = 10
FONTS = [
    *["DejaVuSans", "DejaVuSans-Bold", "DejaVuSans-Oblique", "DejaVuSansMono", "DejaVuSerif"],
    *["DejaVuSerif-Bold", "DejaVuSerif-Italic", "STIXGeneral", "STIXGeneralItalic"],
    *["STIXGeneralBol", "cmr10", "cmss10", "cmtt10"],
]
# Left out are the letters that people write just as they write a digit: b g I i j l O o q S s Z z.
PRINTED = "AABCDEFGHJKLMNPQRTUVWXXYacdefhkmnprtuvwxy?#%&*+=<>@$"
# In the notation of `sketches.STYLES`. Those that end in "w" are drawn wide, as small letters are.
WRITTEN = """
    09 50 50 99|26 76, 09 23 50 73 99|15 85, 19 12 50 82 89|15 85, 10 19|10 61 63 24 24 76 78 19,
    81 50 12 17 59 88, 10 19|10 62 85 67 19, 80 10 10 19 19 89|14 64, 80 10 10 19|14 64,
    81 50 12 17 59 87 85 85 55, 10 19|80 89|15 85, 20 80|50 59|29 89, 70 77 49 17,
    30 90|60 67 39 07, 10 19|80 15 15 89, 10 19|80 16|34 89, 10 19 19 89,
    09 10 10 56 56 90 90 99 w, 19 10 10 89 89 80, 19 10 10 71 73 15,
    50 12 17 59 87 82 50|56 99, 19 10 10 71 73 15 15 89, 00 90|50 59, 10 16 49 86 80,
    00 59 59 90, 00 29 29 53 53 79 79 90 w, 00 99|90 09, 10 89|80 19 w, 00 55 55 90|55 59,
    71 40 03 07 39 76 70 70 78 99 w, 11 50 72 79|74 25 18 49 77, 81 40 03 17 59 88 w,
    75 34 16 29 68 75|70 79, 05 84 71 30 04 28 59 88 w, 81 60 41 39|14 74,
    10 19|16 44 75 79, 10 19|63 16 16 79, 00 09|02 20 42 49|42 70 92 99 w,
    10 19|13 40 71 89 w, 10 19|11 50 72 54 14, 20 29|24 41 70 91, 40 47 59 78|13 73,
    10 17 39 76 80 80 89 w, 00 17 39 54 54 79 97 90 w, 10 55|90 29, 12 30 71 73 45 47|49 48,
    50 59|05 95 w, 03 93|07 97 w, 05 39 39 90, 90 05 05 99 w, 09 50 50 99 99 09 w,
    00 90 90 99 99 09 09 00 w, 05 95|61 95 95 68 w, 59 50|13 50 50 93,
    19 50 50 89 89 03 03 93 93 19 w, 59 03 20 53 53 80 93 59 w, 30 29|70 69|03 93|06 96 w,
    50 12 05 28 59 88 94 71 50|33 34|63 64|26 57 76 w, 05 95 w
"""


@cache
def printed(character: str, font: str) -> Array:
    """Print a character, light on dark."""
    face = ImageFont.truetype(Path(matplotlib.get_data_path(), f"fonts/ttf/{font}.ttf"), 56)
    picture = Image.new("L", (112, 112))
    ImageDraw.Draw(picture).text((20, 20), character, 255, face)
    return crop(np.asarray(picture, np.float32) / 255)


def letter(rng: Rng) -> Array:
    """Write a letter, or draw a symbol."""
    style = rng.choice(WRITTEN.split(","))
    aspect = rng.uniform(0.8, 1.4) if style.strip().endswith("w") else rng.uniform(0.55, 1.1)
    return draw(style.replace("w", ""), rng, 40, rng.uniform(0.08, 0.16), aspect)


def scribble(rng: Rng) -> Array:
    """Join random points."""
    style = " ".join(f"{point:02}" for point in rng.choice(100, rng.integers(7, 14), False))
    return draw(style, rng, 40, rng.uniform(0.06, 0.14), rng.uniform(0.6, 1.6))


def stain(rng: Rng) -> Array:
    """Make a blot or a ragged patch, such as the steps cut out of a photo of no writing."""
    sides = rng.integers(2, 7), rng.integers(7, 20)
    coarse, fine = (
        np.asarray(Image.fromarray(rng.random((n, n), np.float32)).resize((40, 40))) for n in sides
    )
    radii = np.hypot(*(np.indices((40, 40)) - 19.5) / rng.uniform(10, 20, (2, 1, 1)))
    field = coarse + rng.uniform(0, 1) * fine - rng.choice([0, 1, 4]) * radii**2
    ink = (field - np.quantile(field, rng.uniform(0.3, 0.7))).clip(0)
    ink = (rng.uniform(1, 5) * ink / ink.max()).clip(0, 1)
    return np.where(main_piece(ink, 0.1), ink, 0)


def examples(digits: Dataset, rng: Rng) -> Dataset:
    """Add to real digits about as many again that are drawn or printed, or are no digit.

    Each way of making a mark makes both kinds, so that only its shape can tell them apart.
    """
    images, labels = digits.inputs[:, 0], digits.labels

    def real(*among: int) -> Array:
        while labels[i := rng.integers(len(labels))] not in (among or range(10)):
            pass
        return crop(images[i])

    def pair(n: int) -> Array:
        both = [real() if n > 2 else sketch(int(rng.integers(10)), rng, 20) for _ in range(2)]
        if n % 5:
            return side_by_side(both + [real()] * (n == 9), int(rng.integers(-2, 4)))
        return side_by_side([each.T for each in both], int(rng.integers(1, 12))).T

    kinds: list[tuple[float, bool, Callable[[int], Array]]] = [
        (0.20, True, lambda n: sketch(n, rng, 40, rng.uniform(0.08, 0.16))),
        (0.06, True, lambda n: printed(str(n), rng.choice(FONTS))),
        (0.30, False, lambda _: letter(rng)),
        (0.14, False, lambda _: printed(rng.choice(list(PRINTED)), rng.choice(FONTS))),
        (0.05, False, lambda _: scribble(rng)),
        (0.10, False, lambda _: stain(rng)),
        (0.10, False, pair),
        (0.07, False, lambda n: np.rot90(real(2, 3, 5, 6, 7, 8, 9), 1 + n % 2 * 2)),
        (0.05, False, lambda n: real(3, 7, 9)[:, ::-1] if n % 2 else real(4, 7)[::-1, ::-1]),
    ]
    marks, classes = list(images), list(labels)
    for share, is_digit, make in kinds:
        for n in (i % 10 for i in range(int(share * len(digits)))):
            marks.append(center(fit_box(thicken(crop(make(n))))))
            classes.append(n if is_digit else OTHER)
    return Dataset(np.array(marks)[:, None], classes)


def train_gate(marks: Dataset, epochs: int, engine: str = "numba") -> cl.Network:
    """Train a small network to name each mark as one of the ten digits, or as none."""
    layers = [
        *[*block(16, 5), cl.MaxPool2D(2), *block(32, 3), cl.MaxPool2D(2), *block(48, 3)],
        *[cl.Flatten(), cl.Dense(64), cl.ReLU(), cl.Dense(OTHER + 1)],
    ]
    network = cl.Network(layers, (1, 28, 28), engine=engine, seed=0)
    marks = marks[np.random.default_rng(0).permutation(len(marks))[len(marks) % BATCH_SIZE :]]
    steps = epochs * marks.batch_count(BATCH_SIZE)
    optimizer = cl.Adam(cl.schedules.LinearDecay(0.005, steps, warmup=steps // 20))
    trainer = cl.Trainer(network, cl.SoftmaxCrossEntropy(), optimizer)
    trainer.fit(marks, epochs, BATCH_SIZE, augment=Rewrite(0.8))
    for parameter in network.parameters.values():  # This halves its size on the pad's page.
        parameter.value[...] = parameter.value.astype(np.float16)
    return network


def main() -> None:
    """Train on 55,000 of MNIST's training digits. The rest are for choosing the threshold."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default=GATE)
    out = parser.parse_args().out
    marks = examples(cl.data.mnist()[0][:55_000], np.random.default_rng(0))
    cl.write_model(out, train_gate(marks, EPOCHS))


if __name__ == "__main__":
    main()
