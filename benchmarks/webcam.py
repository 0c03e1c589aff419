"""Time one webcam frame, from its JPEG to a smoothed box: python -m benchmarks.webcam."""

import functools
import io
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import cnnlib as cl
from benchmarks.racing import race
from benchmarks.recording import record
from booktools.film import scene
from cnnlib.apps.cost import multiply_adds
from cnnlib.widgets.webcam.album import Album
from cnnlib.widgets.webcam.studio import Studio

SIZE = (480, 360)


def time_frame(model: cl.Classifier, album: Album) -> dict[str, Any]:
    """Check the application's answer for a frame, and time that and the network's part in it."""
    scene("ball", 0.4, 0.45).resize(SIZE).save(file := io.BytesIO(), "JPEG", quality=90)
    frame, studio = file.getvalue(), Studio(model, album, None, lambda: None)
    look = functools.partial(studio.look, frame, live=True)
    [wanted] = model.predict(io.BytesIO(frame))
    shares = list(wanted.probabilities.values())
    np.testing.assert_allclose(look()["probabilities"], shares, atol=1e-3)
    if look()["box"] is None:
        raise AssertionError("The frame got no box, so part of the work would go untimed.")

    network = model.network.copy("numba")
    alone = functools.partial(network.predict, np.zeros((1, *network.input_shape), np.float32))
    seconds = race({"frame": look, "network": alone}, burst=0.2)
    return {
        "input": network.input_shape,
        "multiply_adds": multiply_adds(network),
        "seconds": seconds,
    }


def main() -> None:
    """Train each kind of model, briefly, on photos of a frame's size, and time it."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for thing in "ball", "block":
            Path(folder, thing).mkdir()
            for number in range(20):
                photo = scene(thing, *rng.uniform([0.3, 0.3, 40, 0], [0.7, 0.7, 70, 360]))
                photo.resize(SIZE).save(Path(folder, thing, f"{number}.jpg"))
        train = functools.partial(cl.train, folder, engine="numba", progress=False)
        models = {
            "from scratch": train(epochs=20),
            "ResNet-18": train(epochs=1, pretrained="resnet18"),
        }
        album = Album(folder)
    record("webcam", {name: time_frame(model, album) for name, model in models.items()})


if __name__ == "__main__":
    main()
