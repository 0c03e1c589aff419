"""Score the shipped digit reader: python -m benchmarks.handwriting [FOLDER] [--recipe].

FOLDER holds real pictures, in folders named 0 to 9. --recipe times `cnnlib train mnist` instead.
"""

import argparse
import io
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import cnnlib as cl
from benchmarks.recording import clocked, median_seconds, record
from cnnlib.apps.cost import multiply_adds
from cnnlib.arrays import Array
from cnnlib.data.handwriting import BlankError, Handwriting
from cnnlib.data.images import to_picture
from cnnlib.data.synthetic import TROUBLES, retrace, stage

PHOTOS = 100
"""Of each kind. Every other one is retraced with a fine pen."""


def read_right(model: cl.Classifier, photo: Array, label: int) -> bool:
    """Say whether a picture is read as its label. A refusal is a mistake."""
    try:
        return model.classify(Handwriting().prepare(photo)[None])[0].label == str(label)
    except BlankError:
        return False


def synthetic(model: cl.Classifier, digits: cl.data.Dataset) -> dict[str, float]:
    """Score synthetic photos of the same digits, with each trouble and then three at random."""
    rng, scores = np.random.default_rng(24), {}
    for kind in ["none", *TROUBLES, "three at once"]:
        right = []
        for i in range(PHOTOS):
            mixed = rng.choice(TROUBLES, 3, replace=False).tolist()
            troubles = {"none": [], "three at once": mixed}.get(kind, [kind])
            digit = retrace(digits.inputs[i, 0]) if i % 2 else digits.inputs[i, 0]
            photo = stage(digit, troubles, rng, 512 if "tiny" in troubles else 320)
            right.append(read_right(model, photo, digits.labels[i]))
        scores[kind] = float(np.mean(right))
    return scores


def large_photo_seconds(digit: Array) -> float:
    """Time reading and preparing a JPEG of 12 million pixels."""
    photo = stage(digit, ["ruled", "noise"], np.random.default_rng(0), 1000)
    file = io.BytesIO()
    to_picture(photo).resize((4000, 3000)).save(file, "JPEG", quality=92)
    read = Handwriting().read
    return round(median_seconds(lambda: read(io.BytesIO(file.getvalue())), 5, time.process_time), 3)


def shipped(folder: Path | None) -> dict[str, Any]:
    """Score `digits` on MNIST's test set, on synthetic photos of it, and on real pictures."""
    model, test = cl.load("digits"), cl.data.mnist()[1]
    as_pictures = zip(test.inputs[:2000].repeat(3, axis=1), test.labels)
    rows: dict[str, Any] = {
        "parameters": model.network.parameter_count,
        "multiply_adds": multiply_adds(model.network),
        "MNIST": model.evaluate("mnist").accuracy,
        "first 2,000": float(
            np.mean(model.probabilities(test[:2000]).argmax(1) == test.labels[:2000])
        ),
        "first 2,000, as pictures": float(np.mean([read_right(model, *it) for it in as_pictures])),
        "synthetic": synthetic(model, test),
        "12 MP cpu_seconds": large_photo_seconds(test.inputs[0, 0]),
    }
    if folder is not None:
        score = model.evaluate(folder)
        rows["real"] = {"count": score.count, "accuracy": score.accuracy}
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
    parser.add_argument("--recipe", action="store_true")
    options = parser.parse_args()
    if options.recipe:
        record("mnist", recipe())
    else:
        record("handwriting", shipped(options.folder))


if __name__ == "__main__":
    main()
