"""Record chapter 32's figures: `python -m benchmarks.nuclei PART [FOLDER]`.

`compare` gives four designs the chapter's short training, and scores them on validation data.
`train` runs the library's recipe and keeps its network in FOLDER, and `score` tests that network.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np

import cnnlib as cl
from benchmarks.recording import clocked, record
from cnnlib.apps.recipes import segmenting
from cnnlib.arrays import Array
from cnnlib.basics import segmentation as taught
from cnnlib.data.crops import turned

SHORT_STEPS, SEEDS, WIDTHS = 300, range(3), (8, 16, 32, 64)
DESIGNS = {
    "flat": [layer for _ in range(5) for layer in taught.conv_block(16)],
    "flat, dilated": [layer for d in (1, 2, 4, 8, 1) for layer in taught.conv_block(16, d)],
    "U without skips": taught.u_layers(WIDTHS, cl.Sequential),
    "U-Net": taught.u_layers(WIDTHS, cl.Concatenate),
}


def compare() -> dict[str, Any]:
    """Find each design's validation IoU, for each seed."""
    training, validation, _ = cl.data.nuclei()
    inputs, held_out = (
        np.array([taught.two_views(picture) for picture in part.inputs])
        for part in (training, validation)
    )
    rows = {}
    for name, layers in DESIGNS.items():
        scores = []
        with clocked() as row:
            for seed in SEEDS:
                network = taught.fit_pixels(layers, inputs, training.labels > 0, SHORT_STEPS, seed)
                found = network.predict(held_out).argmax(axis=1) == 1
                scores.append(round(taught.iou(found, validation.labels > 0), 4))
        parameters = sum(each.value.size for each in network.parameters.values())
        rows[name] = {"steps": SHORT_STEPS, "parameters": parameters, "iou": scores, **row}
    return rows


def train(folder: Path) -> None:
    """Run the recipe as it comes, and keep the network and its cost."""
    data = cl.data.nuclei()[0]
    pictures, masks = list(data.stored), list(data.labels > 0)
    with clocked() as cost:
        network = segmenting.train_segmenter(pictures, masks, 2, engine="numba")
    cl.write_model(folder / "nuclei.safetensors", network)
    cost["steps"] = segmenting.default_steps(masks, is_fast=True)
    (folder / "cost.json").write_text(json.dumps(cost), "utf-8")


def scores_of(found: Array, numbers: Array) -> dict[str, float]:
    """Score masks over all their pixels, and count the nuclei in them."""
    counts = np.array([taught.count_pieces(mask) for mask in found])
    true = np.array([len(np.unique(mask[mask > 0])) for mask in numbers])
    masks = numbers > 0
    # With the background as an object too, an outline has a border on each side.
    beside_outline = np.array([taught.with_borders(mask + 1) == 2 for mask in masks])
    draws = np.random.default_rng(0).integers(len(found), size=(500, len(found)))
    both, either = ((found & masks).sum(axis=(1, 2)), (found | masks).sum(axis=(1, 2)))
    bootstrap = both[draws].sum(axis=1) / either[draws].sum(axis=1)
    return {
        "iou": round(taught.iou(found, masks), 4),
        "standard_error": round(float(bootstrap.std()), 4),
        "beside_outline": round(float(beside_outline[found != masks].mean()), 3),
        "dice": round(taught.dice(found, masks), 4),
        "nuclei": int(true.sum()),
        "counted": int(counts.sum()),
        "miscount": float(abs(counts - true).mean()),
    }


def score(folder: Path) -> dict[str, Any]:
    """Score the threshold and the kept network, on the validation and test pictures."""
    network = cl.read_model(folder / "nuclei.safetensors").network.copy("numba")
    rows = {"run": json.loads((folder / "cost.json").read_text("utf-8"))}
    rows["run"]["parameters"] = sum(each.value.size for each in network.parameters.values())
    for name, part in zip(("validation", "test"), cl.data.nuclei()[1:]):
        inputs = np.array([segmenting.prepare(picture) for picture in part.stored])
        views = [turned(network.predict(turned(inputs, 2 * k)), -2 * k) for k in range(4)]
        found = {
            "threshold": np.array([taught.threshold(picture) for picture in part.inputs]),
            "U-Net": views[0].argmax(axis=1) == 1,
            "U-Net, four turns": np.mean(views, axis=0).argmax(axis=1) == 1,
        }
        rows[name] = {method: scores_of(masks, part.labels) for method, masks in found.items()}
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.nuclei", description=__doc__)
    parser.add_argument("part", choices=["compare", "train", "score"])
    parser.add_argument("folder", type=Path, nargs="?", default=Path(), metavar="FOLDER")
    options = parser.parse_args()
    if options.part == "compare":
        record("nuclei-designs", compare())
    elif options.part == "train":
        options.folder.mkdir(parents=True, exist_ok=True)
        train(options.folder)
    else:
        record("nuclei", score(options.folder))
