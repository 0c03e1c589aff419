"""Line plots: any curves, and those of a run of training."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator
from numpy.typing import ArrayLike

from cnnlib.style import COLORS, DASHES, SERIES, axes, tint
from cnnlib.training.history import History


def lines(
    curves: Mapping[str, ArrayLike],
    x: ArrayLike | None = None,
    *,
    xlabel: str,
    ylabel: str,
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """Plot named curves against `x`, or against 0, 1, 2… `settings` go to `Axes.set`."""
    ax = axes(ax)
    for (name, curve), color, dash in zip(curves.items(), cycle(SERIES), cycle(DASHES)):
        y = np.asarray(curve)
        across = np.arange(len(y)) if x is None else x
        marker = "o" if len(y) <= 15 else None
        ax.plot(across, y, label=name, color=color, linestyle=dash, marker=marker, markersize=4)
    ax.set(xlabel=xlabel, ylabel=ylabel, **settings)
    ax.grid(True)
    if len(curves) > 1:
        ax.legend()
    return ax


def losses(history: History, smooth: int = 50, ax: Axes | None = None) -> Axes:
    """Plot each step's loss, its mean over the last `smooth` steps, and any validation loss.

    The validation points are spaced evenly, as they are when every epoch was finished.
    """
    ax = axes(ax)
    loss = np.array(history.step_loss)
    steps = np.arange(1, len(loss) + 1)
    ax.plot(steps, loss, color=tint(COLORS["plain"], 0.35), linewidth=0.7, label="each batch")
    means = [loss[max(0, step - smooth) : step].mean() for step in steps]
    ax.plot(steps, means, color=SERIES[0], label=f"mean of the last {smooth}")
    if epochs := len(history.validation_loss):
        ends = np.arange(1, epochs + 1) * len(loss) / epochs
        ax.plot(ends, history.validation_loss, "s", color=SERIES[1], label="validation")
    ax.set(xlabel="step", ylabel="loss (log scale)", yscale="log")
    low, high = ax.get_ylim()
    ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_locator(NullLocator())
    ax.grid(True)
    ax.legend()
    return ax
