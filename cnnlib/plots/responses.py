"""Pictures of what a network's layers see, and of what they respond to."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from cnnlib import inspection
from cnnlib.arrays import as_numbers
from cnnlib.data import Dataset
from cnnlib.network import Network
from cnnlib.plots.draw import outline
from cnnlib.plots.tiles import as_picture, color_bar, numbered_tiles, signed_scale, table_of_tiles
from cnnlib.plots.weights import counted
from cnnlib.shapes import Pair, ShapeError
from cnnlib.style import axes, ramp


def feature_maps(
    network: Network,
    image: ArrayLike,
    layer: int | str = 0,
    which: Iterable[int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a layer's output for one image, a tile for each channel (up to 64 unless told).

    All share one scale: white to green if none is negative, and otherwise centred on zero.
    """
    maps = inspection.feature_maps(network, image, layer)
    numbers = inspection.chosen("which", which, len(maps), 64)
    scale = signed_scale(maps[numbers])
    if maps.min() >= 0:
        scale |= {"cmap": ramp("output"), "vmin": 0}
    ax, picture = numbered_tiles(maps[numbers], numbers, ax, **scale)
    color_bar(ax, picture, "output")
    ax.set_xlabel(counted("channel", numbers, len(maps)) if len(numbers) < len(maps) else "")
    return ax


def patch_table(
    patches: ArrayLike, which: Iterable[int] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw patches[filter][rank], each (channels, height, width), with a column for each filter.

    `which` holds the filters' numbers, for the headings.
    """
    array = as_numbers(patches, "patches")
    if array.ndim != 5:
        raise ShapeError(
            f"Patches are shaped (filters, count, channels, height, width), not {array.shape}."
        )
    numbers = list(range(len(array)) if which is None else which)
    if len(numbers) != len(array):
        raise ShapeError(f"There are patches for {len(array)} filters, but {len(numbers)} numbers.")
    ranks = range(1, array.shape[1] + 1)
    ax, _ = table_of_tiles(as_picture(array).swapaxes(0, 1), ranks, numbers, ax)
    ax.set(xlabel="filter", ylabel="rank")
    return ax


def top_patches(
    network: Network,
    images: ArrayLike | Dataset,
    layer: int | str = 0,
    which: Iterable[int] | None = None,
    count: int = 6,
    ax: Axes | None = None,
) -> Axes:
    """Draw the patches that excite each of a layer's channels most (up to 16 unless told)."""
    channels = inspection.find_layer(network, layer).output_shape[0]
    numbers = inspection.chosen("which", which, channels, 16)
    found = inspection.top_patches(network, images, layer, count, numbers)
    ax = patch_table(found.patches, numbers, ax)
    ax.set_xlabel(counted("filter", numbers, channels))
    return ax


def receptive_field(
    network: Network,
    image: ArrayLike,
    layer: int | str,
    place: Pair | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw an image, faded except for what a layer sees from (row, column), or from its middle."""
    picture = as_picture(inspection.as_image(network, image))
    field = inspection.receptive_field(network, layer)
    _, rows, columns = inspection.find_layer(network, layer).output_shape
    place = (rows // 2, columns // 2) if place is None else place
    seen = inspection.seen_pixels(network, layer, place)
    ax = axes(ax, 3.4, 3.4)
    ax.imshow(np.where(seen[..., None], picture, 0.65 + 0.35 * picture), interpolation="nearest")
    if seen.any():
        (top, left), (bottom, right) = np.argwhere(seen)[[0, -1]]
        outline(ax, (left - 0.5, top - 0.5), bottom - top + 1, right - left + 1, clip_on=False)
    title = f"layer {layer} sees {field.size[0]}×{field.size[1]}"
    ax.set(title=title, xlabel="column (pixels)", ylabel="row (pixels)")
    return ax
