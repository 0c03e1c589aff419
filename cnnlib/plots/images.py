"""Pictures in rows."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import FigureBase

from cnnlib.plots.draw import picture
from cnnlib.style import WIDTH


def gallery(
    images: Any,
    titles: Sequence[object] = (),
    columns: int = 10,
    figure: FigureBase | None = None,
    **style: Any,
) -> FigureBase:
    """Show images shaped (height, width), or (1 or 3, height, width), with 0 black and 1 white.

    `style` goes to `imshow`, to choose another scale.
    """
    style = {"cmap": "gray", "vmin": 0, "vmax": 1, **style}
    columns = min(columns, len(images))
    rows = math.ceil(len(images) / columns)
    if figure is None:
        side = min(WIDTH / columns, 2.4)
        height, width = np.shape(images[0])[-2:]
        caption = 0.2 * max((str(title).count("\n") + 1 for title in titles), default=0)
        size = side * columns, (side * height / width + caption) * rows
        figure = plt.figure(figsize=size, layout="constrained")
    for i, image in enumerate(map(np.asarray, images)):
        ax = figure.add_subplot(rows, columns, i + 1)
        picture(ax, np.moveaxis(image, 0, -1) if image.ndim == 3 else image, **style)
        if len(titles):
            ax.set_title(str(titles[i]), size=9.5, pad=3, parse_math=False)
    return figure
