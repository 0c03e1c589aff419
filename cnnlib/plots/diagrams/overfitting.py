"""Diagrams for chapter 11."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cnnlib.arrays import Array
from cnnlib.network import Network
from cnnlib.plots import draw
from cnnlib.plots.curves import lines
from cnnlib.style import COLORS, SIGNED, WIDTH


def fitted_curves(
    inputs: Array, targets: Array, across: Array, truth: Array, networks: Mapping[str, Network]
) -> Figure:
    """Draw each named network's outputs along `across`, over the examples and the true curve."""
    figure, panels = draw.panels(networks, 2.9, "input", "output", sharey=True)
    for ax, network in zip(panels, networks.values()):
        ax.plot(inputs, targets, "o", color=COLORS["input"], markersize=4, label="examples")
        ax.plot(across, truth, ":", color=COLORS["plain"], label="true curve")
        ax.plot(across, network.predict(across), color=COLORS["output"], label="network")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def learning_curves(
    losses: Mapping[str, Sequence[float]], accuracies: Mapping[str, Sequence[float]]
) -> Figure:
    """Plot named losses beside named accuracies, which are shares, with an entry an epoch."""
    figure, (left, right) = plt.subplots(1, 2, figsize=(WIDTH, 3.0))
    epochs = np.arange(1, max(map(len, losses.values())) + 1)
    percentages = {name: 100 * np.array(shares) for name, shares in accuracies.items()}
    lines(losses, epochs, xlabel="epoch", ylabel="loss", ax=left)
    lines(percentages, epochs, xlabel="epoch", ylabel="accuracy (%)", ax=right)
    return figure


def weight_pictures(weights: Mapping[str, Array], reach: float) -> Figure:
    """Draw a row for each named stack of pictures of weights, on one scale from −reach to reach."""
    columns = max(map(len, weights.values()))
    size = WIDTH, 0.95 * WIDTH * len(weights) / (columns + 1)
    figure, panels = plt.subplots(len(weights), columns, figsize=size, squeeze=False)
    for row, (name, pictures) in zip(panels, weights.items()):
        for ax, picture in zip(row, pictures):
            shown = draw.picture(ax, picture, COLORS["plain"], cmap=SIGNED, vmin=-reach, vmax=reach)
        row[0].set_ylabel(name)
    figure.colorbar(shown, ax=panels, label="weight", shrink=0.8, extend="both")
    return figure


def dropout_steps(inputs: Sequence[float], masks: Sequence[Sequence[int]], share: float) -> Axes:
    """Draw the inputs through dropout of this share, once for each mask of those kept."""
    count = len(inputs)
    ax = draw.canvas(3 * count + 5, 1.4 * len(masks) + 2.3)
    factors = [np.array(kept) / (1 - share) for kept in masks] + [np.ones(count)]
    for row, factor in enumerate(factors):
        y, first = 0.8 + 1.4 * row, row == 0
        name = f"step {row + 1}" if row < len(masks) else "inference"
        draw.label(ax, (2.3, y + 0.5), name, ha="right")
        draw.grid(ax, (2.6, y), inputs, "input", "inputs" * first)
        draw.label(ax, (count + 3.1, y + 0.5), "×")
        draw.grid(ax, (count + 3.6, y), factor, "plain", "multipliers" * first, factor > 0)
        draw.label(ax, (2 * count + 4.1, y + 0.5), "=")
        outputs = factor * inputs
        draw.grid(ax, (2 * count + 4.6, y), outputs, "output", "outputs" * first, factor > 0)
    return ax
