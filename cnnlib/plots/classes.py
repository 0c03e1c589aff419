"""Plots of who belongs to which class, and where a classifier thinks they do."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from cnnlib.style import INK, MARKERS, SERIES, axes, ramp, tint


def scatter(
    points: ArrayLike,
    labels: ArrayLike,
    class_names: Sequence[str],
    axis_names: Sequence[str],
    classify: Callable[[list[float]], Any] | None = None,
    ax: Axes | None = None,
    looks: Sequence[int] | None = None,
) -> Axes:
    """Plot points of two measurements, with a colour and a marker for each class number.

    `classify` takes one point and returns a class number. If it is given, each place is tinted by
    its answer, and the points that it gets wrong are ringed. `looks` gives each class the colour
    and marker of another class number, or −1 for grey, so that it looks as it did in another plot.
    """
    ax = axes(ax)
    places, classes = np.asarray(points, float), np.asarray(labels)
    chosen = [look % len(SERIES) for look in looks or range(len(class_names))]
    for i, (name, look) in enumerate(zip(class_names, chosen)):
        color, marker = SERIES[look], MARKERS[look]
        x, y = places[classes == i].T
        size = 26 if len(places) > 20 else 70
        ax.scatter(x, y, size, color, marker=marker, label=name, ec="white", lw=0.5, zorder=3)
    ax.margins(0.07 if len(places) > 20 else 0.3)
    if classify is not None:
        xs, ys = np.linspace(*ax.get_xlim(), 320), np.linspace(*ax.get_ylim(), 200)
        answers = np.array([[classify([x, y]) for x in xs.tolist()] for y in ys.tolist()], int)
        tints = np.array([tint(color, 0.16) for color in SERIES])[np.take(chosen, answers)]
        extent = xs[0], xs[-1], ys[0], ys[-1]
        ax.imshow(tints, extent=extent, origin="lower", aspect="auto", interpolation="bilinear")
        wrong = np.array([classify(place) for place in places.tolist()]) != classes
        if wrong.any():
            x, y = places[wrong].T
            ax.scatter(x, y, 150, fc="none", ec=INK, lw=1.1, label="mistake", zorder=4)
    ax.set(xlabel=axis_names[0], ylabel=axis_names[1])
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0, handletextpad=0.1)
    return ax


def confusion(counts: ArrayLike, class_names: Sequence[str], ax: Axes | None = None) -> Axes:
    """Draw counts[true class, predicted class]. Only mistakes are shaded, so that they show."""
    ax = axes(ax, 5.4, 5.0)
    table = np.asarray(counts)
    mistakes = np.where(np.eye(len(table)), 0, table)
    ax.imshow(mistakes, cmap=ramp("output"), vmin=0, vmax=1.7 * max(mistakes.max(), 1))
    for (true, predicted), count in np.ndenumerate(table):
        weight = "bold" if true == predicted else "normal"
        ax.text(predicted, true, str(count or "·"), ha="center", va="center", size=9, weight=weight)
    ax.set_xticks(range(len(table)), class_names, parse_math=False)
    ax.set_yticks(range(len(table)), class_names, parse_math=False)
    ax.set(xlabel="the network's answer", ylabel="the true class")
    return ax
