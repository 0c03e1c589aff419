"""Time the command line as whole processes, on made-up folders of two sizes."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import cnnlib as cl
from benchmarks.recording import record


def seconds(*arguments: object, repeats: int = 3) -> float:
    """Return the median time of `python ARGUMENTS`, after one run that warms the caches."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return round(float(np.median(times[1:])), 2)


def write_folder(root: Path, count: int) -> Path:
    """Write 96 × 96 crops of the cat, whose class is the third of the photo that they are from."""
    cat = Image.fromarray((cl.data.photo() * 255).astype(np.uint8).transpose(1, 2, 0))
    for number, (left, top) in enumerate(np.random.default_rng(0).integers(204, size=(count, 2))):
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
