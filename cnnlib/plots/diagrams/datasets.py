"""Diagrams for chapter 9."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cnnlib.arrays import Array
from cnnlib.plots import draw
from cnnlib.style import COLORS, INK, WIDTH, Role, axes


def idx_header(data: bytes) -> Axes:
    """Draw an IDX file's header byte by byte, with its meaning and the first few numbers after."""
    end = 4 + 4 * data[3]
    fields: list[tuple[Sequence[object], str, Role]] = [
        (list(data[:2]), "always\nzero", "plain"),
        ([data[2]], "type", "plain"),
        ([data[3]], "axes", "plain"),
    ]
    for start in range(4, end, 4):
        length = data[start : start + 4]
        text = f"length of axis {start // 4 - 1}:\n{int.from_bytes(length, 'big'):,}"
        fields.append((list(length), text, "plain"))
    fields.append(([*data[end : end + 3], "…"], "the numbers", "input"))
    gap = 0.4
    ax = draw.canvas(sum(len(cells) + gap for cells, _, _ in fields), 2.8)
    left = gap / 2
    for cells, text, role in fields:
        draw.grid(ax, (left, 0.2), [cells], role, size=9)
        draw.label(ax, (left + len(cells) / 2, 1.5), text, role, va="top", size=9.5)
        left += len(cells) + gap
    return ax


def pixels(image: Array, top: int, left: int, size: int = 8) -> Figure:
    """Draw an image of bytes, and beside it a square of its pixels, enlarged, with their values."""
    figure, (whole, part) = plt.subplots(1, 2, figsize=(WIDTH, 3.5))
    for ax in whole, part:
        ax.imshow(image, cmap="gray", vmin=0, vmax=255)
        ax.set(xlabel="column", ylabel="row")
    draw.outline(whole, (left - 0.5, top - 0.5), size, size)
    rows, columns = range(top, top + size), range(left, left + size)
    part.set(xlim=(left - 0.5, left + size - 0.5), ylim=(top + size - 0.5, top - 0.5))
    part.set(xticks=columns, yticks=rows)
    part.spines[:].set(visible=True, color=COLORS["weight"], linewidth=2.4)
    for row in rows:
        for column in columns:
            value = image[row, column]
            draw.label(part, (column, row), value, color=INK if value > 127 else "white", size=9)
    return figure


def flattening(image: Array) -> Axes:
    """Draw a small grid and the row that it flattens to, with every other row darkened."""
    height, width = image.shape
    strong = np.broadcast_to(np.arange(height)[:, None] % 2 == 1, image.shape)
    ax = draw.canvas(width + image.size + 3.4, height + 1.1)
    middle = 0.9 + height / 2
    draw.grid(ax, (0.2, 0.9), image, "input", f"shape {image.shape}", strong)
    draw.arrow(ax, (width + 0.5, middle), (width + 2.9, middle))
    draw.label(ax, (width + 1.7, middle - 0.5), "reshape", "plain")
    title = f"shape ({image.size},)"
    draw.grid(ax, (width + 3.2, middle - 0.5), image.ravel(), "input", title, strong.ravel())
    return ax


def estimates(by_batch_size: Mapping[int, Array], truth: float) -> Axes:
    """Draw the gradients from the first 50 batches of each size, about the whole dataset's."""
    ax = axes(None, 6.0, 2.6)
    for row, found in enumerate(by_batch_size.values()):
        some = found[:50]
        heights = row + np.linspace(-0.22, 0.22, len(some))
        ax.scatter(some, heights, 12, COLORS["gradient"], alpha=0.7, linewidths=0)
    ax.axvline(truth, color=INK, linewidth=1, label="from all the examples")
    ax.set_yticks(range(len(by_batch_size)), [f"{size:,}" for size in by_batch_size])
    ax.set(xlabel="one bias's gradient", ylabel="batch size")
    ax.invert_yaxis()
    ax.legend(loc="lower left")
    return ax
