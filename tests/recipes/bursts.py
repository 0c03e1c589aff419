"""A folder of near twins, in classes that mean nothing."""

import numpy as np
from PIL import Image


def make_bursts(root):
    """Write three random scenes for each of two classes, and 40 grainy shots of each scene."""
    rng = np.random.default_rng(0)
    for name in "pq":
        (root / name).mkdir()
        for burst, scene in enumerate(rng.uniform(0, 255, (3, 8, 8, 3))):
            for shot in range(40):
                pixels = rng.normal(scene.repeat(4, 0).repeat(4, 1), 25).clip(0, 255).astype("u1")
                Image.fromarray(pixels).save(root / name / f"{burst}_{shot}.jpg")
    return root
