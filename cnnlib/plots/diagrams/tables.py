"""Diagrams for chapter 23."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cnnlib.arrays import Array
from cnnlib.data import Dataset
from cnnlib.plots import draw
from cnnlib.plots.classes import scatter
from cnnlib.plots.curves import lines
from cnnlib.style import COLORS, INK, SERIES, WIDTH, Role, axes, tint
from cnnlib.training.history import History


def noted_file(text: str, notes: Mapping[int, str]) -> Axes:
    """Draw a file's numbered lines, with a note beside some of them."""
    rows = text.splitlines()
    ax = draw.canvas(24, len(rows) + 0.6)
    draw.outline(ax, (1, 0.15), len(rows) + 0.3, 13.4, "plain", linewidth=0.8)
    for line, row in enumerate(rows, start=1):
        y = line - 0.2
        draw.label(ax, (0.7, y), line, "plain", ha="right", size=9)
        draw.label(ax, (1.3, y), row, "input", ha="left", family="monospace", size=10)
        if line in notes:
            draw.arrow(ax, (15.7, y), (14.6, y))
            draw.label(ax, (15.9, y), notes[line], ha="left", size=10)
    return ax


def encoded_row(cells: Mapping[str, tuple[str, str, Array]]) -> Axes:
    """Draw one row becoming inputs. Each column has its cell, what is done, and the result."""
    ax = draw.canvas(15, 5.3)
    draw.label(ax, (0.1, 1.3), "the row", "plain", ha="left")
    draw.label(ax, (0.1, 4.6), "its inputs", "input", ha="left")
    for i, (name, (cell, step, inputs)) in enumerate(cells.items()):
        x = 4 + 12.6 * i / len(cells)
        draw.label(ax, (x, 0.4), name, "plain")
        draw.box(ax, (x, 1.3), cell, width=2.4, height=0.9)
        draw.arrow(ax, (x, 1.85), (x, 4), step, along=0.45)
        draw.grid(ax, (x - len(inputs) / 2, 4.1), [inputs.round(2)], "input")
    return ax


def column_ranges(names: Sequence[str], before: Array, after: Array) -> Figure:
    """Draw each column's values as dots along a line, before encoding and after."""
    figure, panels = plt.subplots(1, 2, figsize=(WIDTH, 3.6), sharey=True)
    for ax, values, unit in zip(panels, (before, after), ("value in the file", "input")):
        heights = np.broadcast_to(np.arange(len(names)), values.shape)
        ax.scatter(values, heights, 14, COLORS["input"], alpha=0.35, linewidths=0)
        ax.set(xlabel=unit)
        ax.grid(True, axis="x")
    panels[0].set_yticks(range(len(names)), names)
    panels[0].invert_yaxis()
    return figure


def newcomers(training: Dataset, scaled: Mapping[str, Array], columns: Mapping[str, int]) -> Figure:
    """Plot two inputs of the training rows, and of some new rows, scaled each way in turn."""
    figure, panels = draw.panels(scaled, 3.5, sharex=True, sharey=True)
    chosen, names = list(columns.values()), [f"{name} (input)" for name in columns]
    for ax, new in zip(panels, scaled.values()):
        scatter(
            training.inputs[:, chosen], training.labels, training.class_names or [], names, ax=ax
        )
        for crowd in ax.collections:
            crowd.set_alpha(0.4)
        x, y = new[:, chosen].T
        ax.scatter(x, y, 70, INK, marker="*", label="new", zorder=4, linewidths=0)
        ax.legend().remove()
        ax.label_outer()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def stopping(histories: Mapping[str, History], target: float) -> Figure:
    """Plot each run's two losses against the target, and ring the epoch that was kept."""
    figure, panels = draw.panels(histories, 3.3, sharey=True)
    for ax, history in zip(panels, histories.values()):
        curves = {"training": history.loss, "validation": history.validation_loss}
        lines(curves, np.arange(1, len(history.loss) + 1), xlabel="epoch", ylabel="", ax=ax)
        best = int(np.argmin(history.validation_loss))
        lowest = history.validation_loss[best]
        ax.scatter(best + 1, lowest, 90, facecolors="none", edgecolors=INK, zorder=4, label="kept")
        _against(ax, target, "loss")
        ax.legend().remove()
        ax.label_outer()
    panels[-1].legend(loc="lower right", bbox_to_anchor=(1, 0.21))
    return figure


def splits(histories: Sequence[History], target: float) -> Axes:
    """Plot the validation loss of several runs, and mark how each ended."""
    ax = axes(None, 6.0, 3.4)
    for history in histories:
        losses = history.validation_loss
        reached = losses[-1] <= target
        color, ending = (
            (SERIES[0], "reached the target") if reached else (SERIES[1], "stopped falling")
        )
        ax.plot(range(1, len(losses) + 1), losses, color=tint(color, 0.7), linewidth=1.1)
        ax.plot(len(losses), losses[-1], "o" if reached else "s", color=color, label=ending)
    _against(ax, target, "validation loss")
    handles, labels = ax.get_legend_handles_labels()
    once = dict(zip(labels, handles))
    ax.legend(once.values(), once.keys(), frameon=True, edgecolor="white", framealpha=1)
    ax.set(xlabel="epoch")
    ax.grid(True)
    return ax


def file_layout(data: bytes, arrays: Mapping[str, Array]) -> Axes:
    """Draw the three parts of a model file, with the size of each."""
    length = int.from_bytes(data[:8], "little")
    header = "JSON: the layers, the class names,\nthe encoding, and each array's\nshape and place"
    shapes = "\n".join(f"{name}  {array.shape}" for name, array in arrays.items())
    parts: list[tuple[str, str, int, float, Role]] = [
        ("length", f"{length:,}", 8, 1.8, "plain"),
        ("header", header, length, 6.8, "plain"),
        ("weights", shapes, len(data) - 8 - length, 5.0, "weight"),
    ]
    ax, left = draw.canvas(14.4, 3.9), 0.2
    for name, text, size, width, role in parts:
        middle = left + width / 2
        draw.label(ax, (middle, 0.35), name, role)
        draw.box(ax, (middle, 1.9), text, role, width, 2.3)
        draw.label(ax, (middle, 3.5), f"{size:,} bytes", role)
        left += width + 0.2
    return ax


def _against(ax: Axes, target: float, name: str) -> None:
    ax.axhline(target, color=INK, linestyle=":", linewidth=1.2, label=f"target, {target:g}")
    ax.set(yscale="log", ylabel=f"{name} (log scale)")
    ax.set_yticks([0.02, 0.05, 0.1, 0.2, 0.5, 1, 2])
    ax.yaxis.set_major_formatter("{x:g}")
    ax.minorticks_off()
