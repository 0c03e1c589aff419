"""Time the command line as whole processes, on made-up folders of two sizes."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import cnnlib as cl
from benchmarks.recording import median_seconds, record
from cnnlib.data.images import to_picture


def seconds(*arguments: object, repeats: int = 3) -> float:
    """Return the median time of `python ARGUMENTS`, after one run that warms the caches."""
    command = [sys.executable, *map(str, arguments)]
    caching = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    run = partial(subprocess.run, command, check=True, capture_output=True, env=caching)
    run()
    return round(median_seconds(run, repeats), 2)


def write_folder(root: Path, count: int) -> Path:
    """Write 96 × 96 crops of the cat, whose class is the third of the photo that they are from."""
    cat = to_picture(cl.data.photo())
    corners = np.random.default_rng(0).integers(204, size=(count, 2)).tolist()
    for number, (left, top) in enumerate(corners):
        (folder := root / f"third {top // 68}").mkdir(parents=True, exist_ok=True)
        cat.crop((left, top, left + 96, top + 96)).save(folder / f"{number}.jpg")
    return root


def measure(home: Path) -> dict[str, Any]:
    command, model = ("-m", "cnnlib"), home / "model"
    rows = {"import cnnlib": seconds("-c", "import cnnlib", repeats=7)}
    rows["evaluate digits mnist"] = seconds(*command, "evaluate", "digits", "mnist")
    for count in (500, 5000):
        folder = write_folder(home / str(count), count)
        training = ("train", folder, "--out", model, "--epochs", 2)
        rows[f"train, {count} photos"] = seconds(*command, *training, repeats=1)
        rows[f"evaluate, {count} photos"] = seconds(*command, "evaluate", model, folder)
        rows[f"predict, {count} photos"] = seconds(*command, "predict", model, folder, "--json")
    rows["predict, 1 photo"] = seconds(*command, "predict", model, next(folder.glob("*/*")))
    return rows


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record("commands", measure(Path(scratch)))
