"""Diagrams for chapter 7."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cnnlib.arrays import Array
from cnnlib.basics.objects import Network
from cnnlib.plots import draw
from cnnlib.style import COLORS, Role, tint


def one_layer() -> Axes:
    """Draw what enters and leaves a layer in each pass, and what it keeps."""
    ax = draw.canvas(14.4, 5.6)
    draw.outline(ax, (3.9, 0.7), 4.7, 6.6, "plain", linewidth=1)
    draw.label(ax, (7.2, 0.3), "a layer", "plain")
    draw.box(ax, (7.2, 1.45), "forward", "output", 5.8, 0.9)
    draw.box(ax, (7.2, 4.65), "backward", "gradient", 5.8, 0.9)
    draw.box(ax, (5.3, 3.05), "saved", "plain", 2, 0.8)
    draw.box(ax, (8.5, 3.05), "parameters", "weight", 3.2, 0.8)
    draw.arrow(ax, (5.3, 1.9), (5.3, 2.65))
    draw.arrow(ax, (5.3, 3.45), (5.3, 4.2))
    draw.arrow(ax, (7.4, 2.65), (7.4, 1.9), role="weight")
    draw.arrow(ax, (7.4, 3.45), (7.4, 4.2), role="weight")
    draw.arrow(ax, (9.9, 4.2), (9.9, 3.45), role="gradient")
    draw.label(ax, (7.6, 2.3), "values", "weight", ha="left", size=9)
    draw.label(ax, (9.7, 3.85), "gradients", "gradient", ha="right", size=9)
    flows: list[tuple[float, float, float, str, Role]] = [
        (0.3, 4.3, 1.45, "inputs", "input"),
        (10.1, 14.1, 1.45, "outputs", "output"),
        (14.1, 10.1, 4.65, "output_gradient", "gradient"),
        (4.3, 0.3, 4.65, "input_gradient", "gradient"),
    ]
    for start, end, y, name, role in flows:
        draw.arrow(ax, (start, y), (end, y), role=role)
        draw.label(ax, (2.1 if start < 7 else 12.3, y - 0.45), name, role)
    return ax


def relay(names: Sequence[str], values: Sequence[Array], gradients: Sequence[Array]) -> Axes:
    """Draw stages in a row, with the values that enter each above, and their gradients below."""
    tallest, across = max(array.size for array in values), 3.6
    rows = 0.8 + tallest / 2, 1.7 + 1.5 * tallest
    ax = draw.canvas(across * len(names) + 0.1, 2 * tallest + 1.9)
    for i, (name, value, gradient) in enumerate(zip(names, values, gradients, strict=True)):
        left = 0.2 + across * i
        draw.box(ax, (left + 2.3, sum(rows) / 2), name, width=1.6, height=tallest + 2.2)
        roles: tuple[Role, Role] = "output" if i else "input", "gradient"
        for y, array, role, title in zip(rows, (value, gradient), roles, ("values", "gradients")):
            column = array.reshape(-1, 1)
            draw.grid(ax, (left, y - len(column) / 2), column, role)
            if not i:
                draw.label(ax, (0, y - len(column) / 2 - 0.9), title, role, ha="left")
            for start in [left - 0.5, left + 1] if i else [left + 1]:
                ends = [(start, y), (start + 0.5, y)]
                first, last = ends[::-1] if role == "gradient" else ends
                draw.arrow(ax, first, last, role=role)
    return ax


def shapes(network: Network) -> Axes:
    """Draw the shape that each layer is handed, and the parameters that it makes to fit."""
    across = 2.6
    ax = draw.canvas(across * len(network.layers) + 1.4, 2.9)
    for i, shape in enumerate(network.shapes):
        role: Role = "output" if i else "input"
        draw.arrow(ax, (0.2 + across * i, 0.9), (1.2 + across * i, 0.9), role=role)
        draw.label(ax, (0.7 + across * i, 0.45), str(shape), role)
    for i, layer in enumerate(network.layers):
        draw.box(ax, (2 + across * i, 0.9), type(layer).__name__, width=1.6)
        made = "\n".join(f"{name} {p.value.shape}" for name, p in layer.parameters.items())
        draw.label(ax, (2 + across * i, 1.65), made, "weight", va="top")
    return ax


def fits(inputs: Array, targets: Array, outputs: Mapping[str, Array]) -> Figure:
    """Draw each named curve of outputs over the targets, in panels side by side."""
    figure, panels = draw.panels(outputs, 2.6, "input", "output", sharey=True)
    for ax, curve in zip(panels, outputs.values()):
        ax.plot(inputs, targets, color=tint(COLORS["plain"], 0.3), linewidth=5, label="target")
        ax.plot(inputs, curve, color=COLORS["output"], linewidth=1.6, label="network")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    return figure
