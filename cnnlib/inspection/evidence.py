"""Which pixels a class's score rests on: saliency, occlusion and Grad-CAM."""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from cnnlib.arrays import Array, as_finite
from cnnlib.inspection.checks import as_image, one_of
from cnnlib.inspection.views import layers_to, named_layers, pieces, running, unnest
from cnnlib.layers.activations import Softmax
from cnnlib.layers.pooling import Pool2D
from cnnlib.network import Network
from cnnlib.shapes import Pair, ShapeError, as_pair


def _scorer(network: Network) -> Network:
    """View the network without a last Softmax, whose slopes vanish when it is sure."""
    if len(network.output_shape) != 1:
        raise ShapeError(
            f"This needs a network that gives a row of scores, not {network.output_shape}. "
            "End it with Flatten() and Dense(number of classes)."
        )
    layers = unnest(network.body)
    return running(network, layers[:-1] if isinstance(layers[-1], Softmax) else layers)


def class_to_explain(network: Network, image: ArrayLike, label: int | None = None) -> int:
    """Check a class number or, if there is none, return the network's own answer."""
    batch, view = as_image(network, image)[None], _scorer(network)
    if label is None:
        return int(view.trace(batch).values[-1].argmax())
    return one_of("label", label, network.output_shape[0])


def _trace_score(network: Network, image: ArrayLike, label: int | None) -> list[list[Array]]:
    """Return one image's values, and one score's gradients, between all the unnested layers."""
    label = class_to_explain(network, image, label)
    pick = np.arange(network.output_shape[0]) == label
    trace = _scorer(network).trace(as_image(network, image)[None], pick[None])
    return [[batch[0] for batch in arrays] for arrays in (trace.values, trace.gradients)]


def saliency(network: Network, image: ArrayLike, label: int | None = None) -> Array:
    """Return ∂score / ∂pixel, with its sign, shaped (channels, height, width).

    The score is that of the class `label`, or of the network's answer, before any last Softmax.
    """
    _, gradients = _trace_score(network, image, label)
    return gradients[0]


def occlusion(
    network: Network,
    image: ArrayLike,
    label: int | None = None,
    size: int | Pair | None = None,
    stride: int | Pair | None = None,
    fill: ArrayLike = 0.0,
) -> Array:
    """Slide a cover over the image, and return each pixel's mean fall in score while covered.

    The score is as in `saliency`, and the result is shaped (height, width). Unless told, `size` is
    a quarter of the image and `stride` a quarter of that. A last step may be shorter, to reach the
    edge. `fill` is the cover's value, or one value for each channel.
    """
    label, view = class_to_explain(network, image, label), _scorer(network)
    pixels = as_image(network, image)
    channels, height, width = pixels.shape
    size = as_pair("size", (-(-height // 4), -(-width // 4)) if size is None else size, 1)
    usual = max(1, size[0] // 4), max(1, size[1] // 4)
    stride = as_pair("stride", usual if stride is None else stride, 1)
    if size[0] > height or size[1] > width:
        raise ValueError(f"A cover of size {size} does not fit on a {height}×{width} image.")
    if stride[0] > size[0] or stride[1] > size[1]:
        raise ValueError(
            f"A stride of {stride} would skip pixels. Keep it within the size, {size}."
        )
    cover = as_finite(fill, network.dtype, "fill's values").reshape(-1, 1, 1)
    if len(cover) not in (1, channels):
        raise ValueError(f"fill must be one number, or one for each of the {channels} channels.")
    spans = [
        [slice(start, start + side) for start in [*range(0, length - side, step), length - side]]
        for length, side, step in zip((height, width), size, stride)
    ]
    squares = list(product(*spans))
    score = view.trace(pixels[None]).values[-1][0, label]
    falls, covers = np.zeros((2, height, width))
    for piece in pieces(network, len(squares)):
        batch = np.repeat(pixels[None], len(squares[piece]), axis=0)
        for covered, (rows, columns) in zip(batch, squares[piece]):
            covered[:, rows, columns] = cover
        for scores, square in zip(view.trace(batch).values[-1], squares[piece]):
            falls[square] += score - scores[label]
            covers[square] += 1
    return falls / covers


def last_maps(network: Network) -> str:
    """Name the last layer that puts out feature maps larger than 1×1, pooling aside."""
    layers = unnest(network.body)
    for name, layer in reversed(named_layers(network).items()):
        shape = layer.output_shape
        if layer in layers and len(shape) == 3 and shape[1:] != (1, 1):
            if not isinstance(layer, Pool2D):
                return name
    raise ShapeError(
        "This network has no feature maps. Use saliency or occlusion, which need none."
    )


def grad_cam(
    network: Network, image: ArrayLike, label: int | None = None, layer: int | str | None = None
) -> Array:
    """Add up a layer's feature maps, each times its mean gradient, and keep what is positive.

    This is Grad-CAM, by Selvaraju and others. The gradient is of the score, as in `saliency`. The
    layer is `last_maps` unless told, and the result has its (rows, columns).
    """
    depth = len(layers_to(network, last_maps(network) if layer is None else layer))
    values, gradients = _trace_score(network, image, label)
    importance = gradients[depth].mean(axis=(1, 2))
    return np.maximum(np.tensordot(importance, values[depth], axes=1), 0)
