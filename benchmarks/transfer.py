"""Record the figures of docs/pretrained.md: `python -m benchmarks.transfer FOLDER`.

FOLDER holds shop/train and shop/test, and cartons/, whose photos are of no class.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

import cnnlib as cl
from benchmarks.recording import clocked, record


def measure(samples: Path) -> dict[str, Any]:
    with clocked() as shop:
        model = cl.train(samples / "shop" / "train", pretrained="resnet18")
    fruit = model.predict(samples / "shop" / "test")
    cartons = model.predict(samples / "cartons")
    right = [answer.guess == Path(answer.file or "").parent.name for answer in fruit]
    kept = float(np.mean([answer.label is not None for answer in fruit]))
    least_sure = np.quantile([answer.confidence for answer in fruit], 1 - kept)
    return {
        "shop": {"count": len(fruit), "accuracy": np.mean(right), "kept": kept, **shop},
        "cartons": {
            "count": len(cartons),
            "refused": np.mean([answer.label is None for answer in cartons]),
            "refused_by_confidence": np.mean([each.confidence < least_sure for each in cartons]),
        },
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.transfer", description=__doc__)
    parser.add_argument("samples", type=Path, metavar="FOLDER")
    record("pretrained", measure(parser.parse_args().samples))
