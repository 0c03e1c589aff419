"""Diagrams for chapter 10."""

import math
from collections.abc import Callable, Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cnnlib.arrays import Array
from cnnlib.plots import draw
from cnnlib.style import COLORS, INK, WIDTH, tint


def valley_paths(loss: Callable[[Array], Array], paths: Mapping[str, Array]) -> Figure:
    """Draw each named path, shaped (steps, 2), on its own map of a loss that is least at (0, 0)."""
    points = np.concatenate(list(paths.values()))
    low, high = np.minimum(points.min(axis=0), 0) - 0.6, np.maximum(points.max(axis=0), 0) + 0.6
    x, y = np.meshgrid(*np.linspace(low, high, 150).T)
    heights = loss(np.array([x, y]))
    levels = heights.max() * np.linspace(0.05, 1, 6) ** 2
    columns = min(len(paths), 3)
    rows = math.ceil(len(paths) / columns)
    figure = plt.figure(figsize=(WIDTH, 1.6 * rows + 0.6), layout="constrained")
    for i, (name, path) in enumerate(paths.items(), start=1):
        ax = figure.add_subplot(rows, columns, i, title=name, xlabel="$w_1$")
        ax.set_ylabel("$w_2$" if (i - 1) % columns == 0 else "")
        ax.contour(x, y, heights, levels, colors=[tint(COLORS["plain"], 0.4)], linewidths=0.7)
        ax.plot(*path.T, ".-", color=COLORS["weight"], linewidth=0.9, markersize=3.5)
        ax.plot(*path[0], "o", color=INK, markerfacecolor="white")
        ax.plot(*path[-1], "o", color=INK, markersize=4)
        ax.plot(0, 0, "+", color=INK, markersize=12)
    return figure


def fading_sums(gradients: Mapping[str, Sequence[float]], momentum: float) -> Axes:
    """Draw each named run of gradients above the velocities that it builds."""
    steps = max(map(len, gradients.values()))
    ax = draw.canvas(2.1 * steps + 2.4, 4.3 * len(gradients), unit=0.46)
    for row, (name, run) in enumerate(gradients.items()):
        top, velocity = 4.3 * row, 0.0
        draw.label(ax, (0.1, top + 0.4), name, ha="left", weight="bold")
        draw.label(ax, (0.1, top + 1.4), "gradient", "gradient", ha="left")
        draw.label(ax, (0.1, top + 3.2), "velocity", "output", ha="left")
        for step, gradient in enumerate(run):
            x, velocity = 3.2 + 2.1 * step, momentum * velocity + gradient
            draw.node(ax, (x, top + 1.4), gradient, "gradient")
            draw.arrow(ax, (x, top + 1.4), (x, top + 3.2), role="gradient", gap=0.53)
            draw.label(ax, (x + 0.3, top + 2.25), "+", "gradient")
            draw.node(ax, (x, top + 3.2), draw.number(velocity, 2), "output", 0.55)
            if step:
                draw.arrow(ax, (x - 2.1, top + 3.2), (x, top + 3.2), gap=0.57)
                draw.label(ax, (x - 1.05, top + 2.85), f"×{momentum:g}", size=9)
    return ax
