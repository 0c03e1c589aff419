"""Pictures of where in an image a network found its evidence."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from cnnlib import inspection
from cnnlib.arrays import Array, as_finite
from cnnlib.network import Network
from cnnlib.plots import draw
from cnnlib.plots.tiles import as_picture, color_bar, signed_scale
from cnnlib.shapes import Pair, ShapeError, Window
from cnnlib.style import INK, WIDTH, axes


def overlay(
    ax: Axes, image: Array, heat: Array, field: Window | None, scale: dict[str, Any]
) -> AxesImage:
    """Draw heat, and over it a trace of the image: an outline of a drawing, or a photo's shadows.

    Each cell of the heat lies at the middle of its `field`. With none, it is stretched to fit.
    """
    grey = as_picture(image).mean(axis=-1)
    height, width = grey.shape
    first, last = np.zeros(2), np.array(grey.shape, float)
    if field is not None:
        first = np.subtract(field.size, field.stride) / 2 - field.padding
        last = first + np.multiply(heat.shape, field.stride)
    extent = first[1] - 0.5, last[1] - 0.5, last[0] - 0.5, first[0] - 0.5
    picture = draw.picture(ax, heat, extent=extent, interpolation="nearest", **scale)
    middle, span = (grey.min() + grey.max()) / 2, np.ptp(grey)
    plain_ground = np.mean(np.abs(grey - middle) > 0.45 * span) > 0.45
    if plain_ground and min(grey.shape) > 1:
        ax.contour(grey, [middle], colors=INK, linewidths=0.9)
    else:
        ax.imshow(np.dstack([np.zeros((height, width, 3)), 0.45 * (1 - grey)]))
    ax.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    return picture


def heat_maps(
    images: ArrayLike,
    heats: ArrayLike,
    titles: Sequence[object] = (),
    name: str = "",
    field: Window | None = None,
    figure: FigureBase | None = None,
) -> FigureBase:
    """Draw a row of images, each with a (rows, columns) map of signed numbers, on one scale.

    `name` labels the scale. For maps with a cell for each of a layer's outputs, give that layer's
    `inspection.receptive_field` as `field`.
    """
    maps = as_finite(heats, np.float64, "heat maps")
    pixels = as_finite(images, np.float64, "images")
    pixels = pixels[:, None] if pixels.ndim == 3 else pixels
    if (pixels.ndim, maps.ndim) != (4, 3) or len(maps) != len(pixels):
        raise ShapeError(
            "Give a list of images and a (rows, columns) map for each, not arrays shaped "
            f"{np.shape(images)} and {maps.shape}."
        )
    if len(titles) not in (0, len(maps)):
        raise ValueError(f"There are {len(maps)} maps but {len(titles)} titles.")
    if figure is None:
        side = min((WIDTH - 0.8) / len(maps), 2.4)
        size = side * len(maps) + 0.8, side * pixels.shape[2] / pixels.shape[3] + 0.35
        figure = plt.figure(figsize=size, layout="constrained")
    for i, (image, heat) in enumerate(zip(pixels, maps)):
        ax = figure.add_subplot(1, len(maps), i + 1)
        picture = overlay(ax, image, heat, field, signed_scale(maps))
        ax.set_title(str(titles[i]) if len(titles) else "", size=9.5, pad=3, parse_math=False)
    color_bar(ax, picture, name)
    return figure


def _explain(
    ax: Axes | None, image: Array, heat: Array, title: str, name: str, field: Window | None = None
) -> Axes:
    scale = signed_scale(heat)
    ax = axes(ax, 4.6, min(3.0 * image.shape[1] / image.shape[2], 6) + 0.4)
    color_bar(ax, overlay(ax, image, heat, field, scale), name)
    ax.set_title(title)
    return ax


def saliency(
    network: Network, image: ArrayLike, label: int | None = None, ax: Axes | None = None
) -> Axes:
    """Draw ∂score / ∂pixel, for `label` or the network's answer: of channels, the steepest."""
    label = inspection.class_to_explain(network, image, label)
    slopes = inspection.saliency(network, image, label)
    steepest = np.take_along_axis(slopes, np.abs(slopes).argmax(axis=0)[None], axis=0)[0]
    pixels = inspection.as_image(network, image)
    return _explain(ax, pixels, steepest, f"saliency for class {label}", "∂score / ∂pixel")


def occlusion(
    network: Network,
    image: ArrayLike,
    label: int | None = None,
    size: int | Pair | None = None,
    stride: int | Pair | None = None,
    fill: ArrayLike = 0.0,
    ax: Axes | None = None,
) -> Axes:
    """Draw how far a score falls when each pixel is covered. See `inspection.occlusion`."""
    label = inspection.class_to_explain(network, image, label)
    falls = inspection.occlusion(network, image, label, size, stride, fill)
    pixels = inspection.as_image(network, image)
    return _explain(ax, pixels, falls, f"occlusion for class {label}", "fall in score")


def grad_cam(
    network: Network,
    image: ArrayLike,
    label: int | None = None,
    layer: int | str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw `inspection.grad_cam`, with each cell at the middle of the pixels that it sees.

    Where a layer of your own hides which pixels those are, the map is stretched over the image.
    """
    label = inspection.class_to_explain(network, image, label)
    layer = inspection.last_maps(network) if layer is None else layer
    heat = inspection.grad_cam(network, image, label, layer)
    try:
        field = inspection.receptive_field(network, layer)
    except ValueError:
        field = None
    pixels = inspection.as_image(network, image)
    return _explain(ax, pixels, heat, f"Grad-CAM for class {label}", "evidence", field)
