"""The pieces that diagrams are made of.

Places are (x, y) on a canvas, with y growing downwards as rows do. One cell of a grid is 1 × 1.
"""

from collections.abc import Collection, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Circle, FancyArrowPatch, FancyBboxPatch, Rectangle
from numpy.typing import ArrayLike

from cnnlib.arrays import Array
from cnnlib.style import COLORS, FAINT, INK, WIDTH, Role, axes, tint

type Place = tuple[float, float]


def number(value: Any, digits: int = 3) -> str:
    """Write a number briefly, with a true minus sign. Text stays as it is, and None is blank."""
    if value is None or isinstance(value, str):
        return value or ""
    return f"{round(float(value), digits) + 0.0:g}".replace("-", "−")


def canvas(width: float, height: float, ax: Axes | None = None, unit: float = 0.5) -> Axes:
    """Make a blank area from (0, 0) to (width, height), at `unit` inches a cell if that fits."""
    unit = min(unit, WIDTH / width)
    ax = axes(ax, width * unit, height * unit)
    ax.set(xlim=(0, width), ylim=(height, 0), aspect="equal")
    ax.set_axis_off()
    return ax


def panels(
    titles: Collection[str], height: float, xlabel: str = "", ylabel: str = "", **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """Make a row of titled plots across the page. Only the first has the `ylabel`."""
    figure, [row] = plt.subplots(1, len(titles), figsize=(WIDTH, height), squeeze=False, **sharing)
    for ax, title in zip(row, titles):
        ax.set(title=title, xlabel=xlabel)
    row[0].set_ylabel(ylabel)
    return figure, list(row)


def picture(ax: Axes, pixels: ArrayLike, frame: str = FAINT, **style: Any) -> AxesImage:
    """Show an image in a frame of this colour, with no ticks. `style` goes to `imshow`."""
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color=frame)
    return ax.imshow(pixels, **style)


def mask(shape: Sequence[int], index: Any) -> Array:
    """Pick the cells of a grid that an index picks: a row, a cell, or `np.s_[:, 1]`."""
    picked = np.zeros(shape, bool)
    picked[index] = True
    return picked


def block(shape: Sequence[int], corner: Sequence[int], size: Sequence[int]) -> Array:
    """Pick a block of a grid's cells, from its top left corner."""
    return mask(shape, tuple(map(slice, corner, np.add(corner, size))))


def label(ax: Axes, at: Place, text: Any, role: Role | None = None, **style: Any) -> None:
    """Write text or a number, centred on a place."""
    style = {"ha": "center", "va": "center", "color": COLORS[role] if role else INK, **style}
    ax.text(*at, number(text), **style)


def grid(
    ax: Axes,
    at: Place,
    values: Any,
    role: Role = "plain",
    title: str = "",
    strong: ArrayLike = False,
    size: float = 10,
) -> None:
    """Draw a table of numbers or text from its top left corner. The mask `strong` darkens cells."""
    cells = np.atleast_2d(np.array(values, dtype=object))
    chosen = np.broadcast_to(strong, cells.shape)
    for (row, column), value in np.ndenumerate(cells):
        x, y = at[0] + column, at[1] + row
        fill = tint(COLORS[role], 0.42 if chosen[row, column] else 0.1)
        edge = tint(COLORS[role], 0.6)
        ax.add_patch(Rectangle((x, y), 1, 1, facecolor=fill, edgecolor=edge, linewidth=0.8))
        label(ax, (x + 0.5, y + 0.53), value, size=size)
    label(ax, (at[0] + cells.shape[1] / 2, at[1] - 0.2), title, role, va="bottom")


def outline(
    ax: Axes, at: Place, rows: float, columns: float, role: Role = "weight", **style: Any
) -> None:
    """Draw a frame round some cells, from its top left corner."""
    style = {"fill": False, "edgecolor": COLORS[role], "linewidth": 2.4, "zorder": 3, **style}
    ax.add_patch(Rectangle(at, columns, rows, **style))


def node(ax: Axes, at: Place, text: Any = "", role: Role = "plain", radius: float = 0.5) -> None:
    """Draw a circle with a value in it."""
    color = COLORS[role]
    ax.add_patch(Circle(at, radius, facecolor=tint(color), edgecolor=color, lw=1.4, zorder=3))
    label(ax, (at[0], at[1] + 0.03), text, zorder=4)


def box(
    ax: Axes, at: Place, text: str, role: Role = "plain", width: float = 2, height: float = 1
) -> None:
    """Draw a rounded box, centred on a place, for an operation or a layer."""
    corner = at[0] - width / 2, at[1] - height / 2
    shape = FancyBboxPatch(corner, width, height, "round,pad=0,rounding_size=0.18", zorder=3)
    shape.set(linewidth=1.4, facecolor=tint(COLORS[role]), edgecolor=COLORS[role])
    ax.add_patch(shape)
    label(ax, (at[0], at[1] + 0.03), text, zorder=4)


def arrow(
    ax: Axes,
    start: Place,
    end: Place,
    text: Any = "",
    role: Role = "plain",
    along: float = 0.5,
    gap: float = 0.0,
    **style: Any,
) -> None:
    """Draw an arrow that stops `gap` short at each end, with text a share `along` its length.

    Gradients' arrows are dashed.
    """
    first, last = np.array(start, float), np.array(end, float)
    inset = gap * (last - first) / np.linalg.norm(last - first)
    first, last = first + inset, last - inset
    dash = (0, (4, 2)) if role == "gradient" else "-"
    style = {"color": COLORS[role], "linewidth": 1.3, "linestyle": dash, **style}
    style = {"arrowstyle": "-|>", "mutation_scale": 11, "shrinkA": 0, "shrinkB": 0, **style}
    ax.add_patch(FancyArrowPatch(tuple(first), tuple(last), **style))
    if number(text):
        # The frame keeps the arrow's own line from reading as a minus sign.
        frame = tint(COLORS[role], 0.5)
        ground = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": frame, "lw": 0.7}
        label(ax, tuple(first + along * (last - first)), text, role, bbox=ground, zorder=5)


def network(
    values: Sequence[Sequence[Any]],
    weights: Sequence[Any] | None = None,
    biases: Sequence[Sequence[Any]] | None = None,
    titles: Sequence[str] = (),
    backward: bool = False,
    ax: Axes | None = None,
    names: Sequence[Sequence[str]] = (),
) -> Axes:
    """Draw a dense network, with a value in each neuron and a weight on each edge.

    `values` has a list for each layer, inputs first; weights[layer][neuron][input] and
    biases[layer][neuron] start at the first layer of neurons. With `backward`, the numbers are
    drawn as gradients and the arrows point back. `names`, laid out like `values`, go above them.
    """
    across, down, tallest = 4.4, 2.3 if names else 1.9, max(map(len, values))
    ax = canvas(across * (len(values) - 1) + 3, down * tallest + 1, ax)
    places = [
        [
            (1.5 + across * i, down - 0.2 + down * (j + (tallest - len(layer)) / 2))
            for j in range(len(layer))
        ]
        for i, layer in enumerate(values)
    ]
    edge: Role = "gradient" if backward else "weight"
    for i, layer in enumerate(values):
        role: Role = "gradient" if backward else "output" if i else "input"
        label(ax, (places[i][0][0], 0.4), titles[i] if titles else "", role)
        for j, (place, value) in enumerate(zip(places[i], layer)):
            node(ax, place, value, role, radius=0.56)
            if names:
                label(ax, (place[0], place[1] - 0.8), names[i][j], role, size=9)
            if i and biases is not None:
                bias = f"bias {number(biases[i - 1][j])}"
                label(ax, (place[0], place[1] + 0.85), bias, edge, size=9)
            for k, source in enumerate(places[i - 1] if i else []):
                ends = (place, source) if backward else (source, place)
                if weights is None:
                    arrow(ax, *ends, gap=0.58, color=FAINT)
                else:
                    # Edges lie furthest apart at the end where there are more neurons.
                    near_source = len(values[i - 1]) >= len(layer)
                    along = 0.24 if near_source != backward else 0.7
                    arrow(ax, *ends, weights[i - 1][j][k], edge, along, gap=0.58)
    return ax
