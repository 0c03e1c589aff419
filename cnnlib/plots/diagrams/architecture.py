"""Diagrams for chapter 16."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from cnnlib.arrays import Array
from cnnlib.network import Network
from cnnlib.plots import draw
from cnnlib.style import Role, ramp


def journey(network: Network, image: Array, ax: Axes | None = None) -> Axes:
    """Draw what one grey image has become after each layer that changes its shape."""
    values = [value[0] for value in network.trace(image[None]).values]
    # An activation keeps the shape, so it is drawn as part of the stage before it.
    starts = [i for i in range(len(values)) if i == 0 or values[i].shape != values[i - 1].shape]
    ax = draw.canvas(15.4, 5.6, ax)
    x = 0.2
    for start, end in zip(starts, [*starts[1:], len(values)]):
        value = values[end - 1]
        role: Role = "output" if start else "input"
        if value.ndim == 3:
            side, sheets = 0.35 + value.shape[1] / 20, min(math.ceil(len(value) / 6), 9)
            width, height, pictures = side, side, value[:sheets]
        else:
            width, height, pictures = 0.3, 0.5 * math.log(len(value)), value[None, :, None]
        spread = 0.09 * (len(pictures) - 1)
        for i, picture in enumerate(pictures):
            left, top = x + 0.09 * i, 3 - (height + spread) / 2 + 0.09 * i
            shades = ramp(role)(Normalize()(picture))
            extent = left, left + width, top + height, top
            ax.imshow(shades, extent=extent, zorder=2 * i, interpolation="antialiased")
            draw.outline(ax, (left, top), height, width, role, linewidth=0.7, zorder=2 * i + 1)
        middle = x + (width + spread) / 2
        names = [type(layer).__name__ for layer in network.layers[max(start - 1, 0) : end - 1]]
        draw.label(ax, (middle, 1.1), "\n".join(names) or "input", size=9, va="bottom")
        draw.label(ax, (middle, 5.2), " × ".join(map(str, np.shape(value))), role, size=9)
        if start:
            draw.arrow(ax, (x - 0.72, 3), (x - 0.12, 3))
        x += width + spread + 0.84
    ax.set_xlim(0, x - 0.3)
    return ax
