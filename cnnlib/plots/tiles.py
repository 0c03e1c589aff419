"""Many small arrays as one picture, on one scale."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from cnnlib.arrays import Array, DataError
from cnnlib.style import COLORS, SIGNED, WIDTH, axes, tint


def signed_scale(values: Array) -> dict[str, Any]:
    """Return `imshow`'s settings for a scale with zero in the middle, that just holds `values`."""
    if not np.isfinite(values).all():
        raise DataError(
            "These numbers include NaN or infinity, so there is no scale to draw them on. If "
            "training diverged, start again with a lower learning rate."
        )
    limit = float(np.abs(values).max()) or 1.0
    return {"cmap": SIGNED, "vmin": -limit, "vmax": limit}


def as_picture(images: Array) -> Array:
    """Turn (..., channels, height, width) into red, green and blue from 0 to 1, channels last.

    Other than three channels are averaged to grey. Pixels beyond 0 to 1, as standardised ones are,
    are squeezed to fit.
    """
    known = images[np.isfinite(images)]
    low, high = known.min(initial=0), known.max(initial=1)
    if images.shape[-3] != 3:
        images = np.repeat(images.mean(axis=-3, keepdims=True), 3, axis=-3)
    picture: Array = np.moveaxis(np.clip((images - low) / (high - low), 0, 1), -3, -1)
    return picture


def color_bar(ax: Axes, picture: AxesImage, name: str) -> None:
    """Put a picture's scale to its right."""
    thickness = 0.11 * ax.figure.dpi / ax.bbox.width
    place = ax.inset_axes((1 + thickness, 0, thickness, 1))
    bar = ax.figure.colorbar(picture, cax=place, label=name)
    bar.locator = MaxNLocator(4, symmetric=picture.get_clim()[0] < 0)


def table_of_tiles(
    tiles: Array,
    rows: Sequence[object] = (),
    columns: Sequence[object] = (),
    ax: Axes | None = None,
    headroom: float = 0.0,
    **scale: Any,
) -> tuple[Axes, AxesImage]:
    """Draw tiles[row, column], each (height, width) or (height, width, 3), as a labelled table.

    NaN is left blank. `headroom` is extra space above each row, as a share of a tile's width.
    """
    down, across, height, width = tiles.shape[:4]
    zoom = math.ceil(8 / max(height, width) * (2 if across <= 24 else 1))  # for narrow gaps
    tiles = tiles.repeat(zoom, axis=2).repeat(zoom, axis=3).astype(np.float32)
    height, width = height * zoom, width * zoom
    gap = max(1, round(max(height, width) / (8 if across <= 24 else 3)))
    above = gap + round(headroom * width)
    spaces = [(0, 0), (0, 0), (above, 0), (gap, 0), (0, 0)][: tiles.ndim]
    spaced = np.pad(tiles, spaces, constant_values=np.nan).swapaxes(1, 2)
    sheet = spaced.reshape(down * (above + height), across * (gap + width), *tiles.shape[4:])
    if sheet.ndim == 3:
        sheet = np.dstack([np.nan_to_num(sheet), np.isfinite(sheet[..., 0])])
    inch = min((WIDTH - 1.1) / sheet.shape[1], 8 / len(sheet), 0.9 / max(height, width))
    ax = axes(ax, min(sheet.shape[1] * inch + 2.2, WIDTH), len(sheet) * inch + 0.55)
    extent = (0, sheet.shape[1], len(sheet), 0)
    picture = ax.imshow(sheet, extent=extent, interpolation="nearest", **scale)
    lefts = np.arange(across) * (gap + width) + gap
    tops = np.arange(down) * (above + height) + above
    filled = np.argwhere(np.isfinite(tiles).reshape(down, across, -1).any(axis=2))
    frames = [Rectangle((lefts[column], tops[row]), width, height) for row, column in filled]
    edge, weight = tint(COLORS["plain"], 0.5), 0.6 if across <= 24 else 0.4
    ax.add_collection(PatchCollection(frames, fc="none", ec=edge, lw=weight, clip_on=False))
    for axis, names, centers, pitch in [
        (ax.xaxis, columns, lefts + width / 2, (gap + width) * inch / 0.24),
        (ax.yaxis, rows, tops + height / 2, (above + height) * inch / 0.16),
    ]:
        every = 1 if pitch >= 1 else 5 * math.ceil(1 / pitch / 5)
        axis.set_ticks(centers[: len(names) : every], list(map(str, names))[::every])
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.xaxis.set_label_position("top")
    ax.spines[:].set_visible(False)
    return ax, picture


def numbered_tiles(
    tiles: Array, numbers: Sequence[int], ax: Axes | None = None, **scale: Any
) -> tuple[Axes, AxesImage]:
    """Draw tiles in rows of ten, each under its number."""
    across = min(10, len(tiles))
    down = math.ceil(len(tiles) / across)
    table = np.full((down * across, *tiles.shape[1:]), np.nan)
    table[: len(tiles)] = tiles
    table = table.reshape(down, across, *tiles.shape[1:])
    ax, picture = table_of_tiles(table, ax=ax, headroom=0.3, **scale)
    _, width, height, _ = picture.get_extent()
    for i, number in enumerate(numbers):
        row, column = divmod(i, across)
        place = (column + 0.555) * width / across, row * height / down + 0.24 * width / across
        ax.text(*place, str(number), ha="center", va="center", size=9, color=COLORS["plain"])
    return ax, picture
