"""Score the shipped digit reader: python -m benchmarks.handwriting [FOLDER] [options].

FOLDER holds real pictures, in folders named 0 to 9. --others names folders of photos with no
number in them, and --fonts names font files. --recipe times `cnnlib train mnist` instead.
"""

import argparse
import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import cnnlib as cl
from benchmarks.recording import clocked, median_seconds, record
from cnnlib.apps.cost import multiply_adds
from cnnlib.apps.numbers import pass_gate
from cnnlib.arrays import Array
from cnnlib.data.folders.files import list_pictures
from cnnlib.data.handwriting import Handwriting
from cnnlib.data.images import Source, to_picture
from cnnlib.data.morphology import crop
from cnnlib.data.synthetic import TROUBLES, retrace, side_by_side, stage

PHOTOS = 300
"""Of each kind. Every other one is retraced with a fine pen."""
LETTERS = "ABCDEFGHJKLMNPQRTUVWXYacdefhkmnprtuvwxy"
"""Those that are not written just as a digit is."""

type Case = tuple[Source, str | None]


def as_file(photo: Array) -> io.BytesIO:
    """Save a photo in memory."""
    to_picture(photo).save(file := io.BytesIO(), "BMP")
    file.seek(0)
    return file


def tally(model: cl.Classifier, cases: Iterable[Case]) -> dict[str, int]:
    """Count the right answers, the numbers that were refused, and the wrong numbers given."""
    counts = {"count": 0, "right": 0, "refused": 0, "wrong": 0}
    for file, truth in cases:
        answers = model.predict(file, on_error=lambda _: None)
        label = answers[0].label if answers else None
        counts["right" if label == truth else "refused" if label is None else "wrong"] += 1
        counts["count"] += 1
    return counts


def staged(digits: cl.data.Dataset, lengths: range, troubles: int) -> Iterable[Case]:
    """Make synthetic photos of numbers, each with some troubles at random."""
    rng = np.random.default_rng([len(lengths), troubles])
    for i in range(PHOTOS):
        chosen = digits[rng.choice(len(digits), rng.choice(lengths))]
        marks = [retrace(digit) if i % 2 else digit for digit in chosen.inputs[:, 0]]
        line = side_by_side(marks, int(rng.uniform(0.1, 0.4) * len(marks[0])))
        kinds = rng.choice(TROUBLES, troubles, replace=False).tolist()
        photo = stage(line, kinds, rng, 512 if "tiny" in kinds else 320)
        yield as_file(photo), "".join(map(str, chosen.labels))


def typeset(characters: str, fonts: list[Path]) -> Iterable[Case]:
    """Print each character in each font."""
    for font in fonts:
        for character in characters:
            picture = Image.new("L", (200, 200))
            ImageDraw.Draw(picture).text((40, 30), character, 255, ImageFont.truetype(font, 72))
            ink = np.pad(crop(np.asarray(picture)) / 255, 20)
            yield as_file(np.stack([1 - ink] * 3)), character if character.isdigit() else None


def large_photo_seconds(digit: Array) -> float:
    """Time reading and preparing a JPEG of 12 million pixels."""
    photo = stage(digit, ["ruled", "noise"], np.random.default_rng(0), 1000)
    file = io.BytesIO()
    to_picture(photo).resize((4000, 3000)).save(file, "JPEG", quality=92)
    read = Handwriting().read
    return round(median_seconds(lambda: read(io.BytesIO(file.getvalue())), 5, time.process_time), 3)


def shipped(real: Path | None, others: list[Path], fonts: list[Path]) -> dict[str, Any]:
    """Score `digits` on MNIST's test set, on synthetic photos of it, and on real pictures."""
    model, test = cl.load("digits"), cl.data.mnist()[1]
    pictures = map(as_file, test[:2000].inputs.repeat(3, axis=1))
    rows: dict[str, Any] = {
        "parameters": model.network.parameter_count,
        "multiply_adds": multiply_adds(model.network),
        "MNIST": model.evaluate("mnist").accuracy,
        "MNIST, refused by the gate": float(1 - pass_gate(test.inputs).mean()),
        "first 2,000, as pictures": tally(model, zip(pictures, map(str, test.labels))),
        "one digit, one trouble": tally(model, staged(test, range(1, 2), 1)),
        "one digit, three troubles": tally(model, staged(test, range(1, 2), 3)),
        "two to six digits, one trouble": tally(model, staged(test, range(2, 7), 1)),
        "12 MP cpu_seconds": large_photo_seconds(test.inputs[0, 0]),
    }
    if real is not None:
        rows["real"] = tally(model, [(file, file.parent.name) for file in list_pictures(real)])
    for folder in others:
        files = list_pictures(folder)
        rows["/".join(folder.parts[-2:])] = tally(model, [(file, None) for file in files])
    if fonts:
        rows["fonts"] = [font.stem for font in fonts]
        rows["digits in fonts"] = tally(model, typeset("0123456789", fonts))
        rows["letters in fonts"] = tally(model, typeset(LETTERS, fonts))
    return rows


def recipe() -> dict[str, Any]:
    """Train for one epoch as a whole process, with three seeds, after a run to warm the cache."""
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "model.safetensors"
        command = [sys.executable, *"-m cnnlib train mnist --epochs 1 --out".split(), str(out)]
        for seed in ["0", "0", "1", "2"]:
            with clocked() as row:
                subprocess.run([*command, "--seed", seed], check=True, capture_output=True)
            accuracy = cl.load(out).evaluate("mnist").accuracy
            rows[f"seed {seed}"] = {"accuracy": accuracy, "wall_seconds": row["wall_seconds"]}
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--others", nargs="+", type=Path, default=[])
    parser.add_argument("--fonts", nargs="+", type=Path, default=[])
    parser.add_argument("--recipe", action="store_true")
    options = parser.parse_args()
    if options.recipe:
        record("mnist", recipe())
    else:
        record("handwriting", shipped(options.folder, options.others, options.fonts))


if __name__ == "__main__":
    main()
