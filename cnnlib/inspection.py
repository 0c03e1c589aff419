"""The arithmetic of looking inside a network. `cnnlib.plots` draws the results.

A `layer` is a position, such as 3 or -1, or a name from `summary()` for a layer within a
`Sequential`, such as "1.0". An `image` is one example, shaped (channels, height, width); a grey one
may leave out its channel. Everything runs in inference mode, and leaves the network as it was.
"""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from cnnlib.arrays import Array, as_finite, as_numbers, whole_number
from cnnlib.data import Dataset
from cnnlib.layers.activations import Activation, Maxout, PerNeuron, Softmax
from cnnlib.layers.base import Layer
from cnnlib.layers.convolution import Conv2D
from cnnlib.layers.dense import Dense, Flatten
from cnnlib.layers.dropout import Dropout
from cnnlib.layers.normalization import BatchNorm, LocalResponseNorm, Standardize
from cnnlib.layers.pooling import Pool2D
from cnnlib.layers.residual import Residual
from cnnlib.layers.sequential import Sequential
from cnnlib.network import Network
from cnnlib.shapes import Pair, ShapeError, Window, as_pair, check_batch
from cnnlib.training.callbacks import Callback
from cnnlib.training.history import History

ONE_PLACE = (
    Activation
    | BatchNorm
    | Dropout
    | LocalResponseNorm
    | Maxout
    | PerNeuron
    | Softmax
    | Standardize
)
"""Layers whose output at one row and column depends on no other, in inference mode."""


def named_layers(network: Network) -> dict[str, Layer]:
    """Map each name in the network's summary to its layer."""
    return {prefix[:-1]: layer for prefix, layer in network.body.walk() if prefix}


def find_layer(network: Network, layer: int | str) -> Layer:
    """Return the layer with this position or name."""
    count, named = len(network.layers), named_layers(network)
    if isinstance(layer, Integral) and not isinstance(layer, bool) and -count <= int(layer) < count:
        return network.layers[int(layer)]
    if isinstance(layer, str) and layer in named:
        return named[layer]
    raise ValueError(
        f"There is no layer {layer!r}. Give a position from 0 to {count - 1}, or a name that "
        'summary() lists, in quotes, such as "1.0".'
    )


def _unnest(layer: Layer) -> list[Layer]:
    if not isinstance(layer, Sequential):
        return [layer]
    return [inner for child in layer.layers for inner in _unnest(child)]


def _layers_to(network: Network, layer: int | str) -> list[Layer]:
    """List the layers from the input to this one, whose output must be feature maps."""
    found, layers = find_layer(network, layer), _unnest(network.body)
    if len(found.output_shape) != 3:
        names = [name for name, one in named_layers(network).items() if len(one.output_shape) == 3]
        raise ShapeError(
            f"Layer {layer}, {found!r}, puts out {found.output_shape}, which has no rows and "
            f"columns. The layers with feature maps are: {', '.join(names) or 'none'}."
        )
    last = _unnest(found)[-1]
    if last not in layers:
        raise ValueError(
            f"Layer {layer} is inside a layer that is not a Sequential, so its output cannot be "
            "reached. Choose the layer that holds it."
        )
    return layers[: layers.index(last) + 1]


def _running(network: Network, layers: list[Layer]) -> Network:
    """Make a view of the network whose `trace` runs these of its layers."""
    view = copy.copy(network)
    view.layers, view.output_shape = tuple(layers), layers[-1].output_shape
    return view


def as_image(network: Network, image: ArrayLike) -> Array:
    """Check that this is one image for the network, and return it as (channels, height, width)."""
    wanted = network.input_shape
    if len(wanted) != 3:
        raise ShapeError(f"This needs a network that takes images, but this one takes {wanted}.")
    array = as_finite(image, network.dtype, "image's pixels")
    if wanted in (array.shape, (1, *array.shape)) or array.shape == (1, *wanted):
        return array.reshape(wanted)
    advice = ""
    if array.shape[1:] == wanted:
        advice = " That is a batch. Choose one, as in images[0]."
    elif array.shape == (*wanted[1:], wanted[0]):
        advice = " The channels are last. Move them first with image.transpose(2, 0, 1)."
    raise ShapeError(f"The image must be shaped {wanted}, not {array.shape}.{advice}")


def chosen(name: str, wanted: Iterable[int] | None, count: int, most: int) -> list[int]:
    """Check a choice among `count` things. With no choice, take the first `most`."""
    if wanted is None:
        return list(range(min(count, most)))
    if not isinstance(wanted, Iterable):
        raise ValueError(f"{name} must be a list, such as [0, 1], not {wanted!r}.")
    numbers = [_one_of(f"Each of {name}", number, count) for number in wanted]
    if not numbers:
        raise ValueError(f"{name} is empty. Choose at least one.")
    return numbers


def _one_of(name: str, number: int, count: int) -> int:
    if whole_number(name, number, least=0) >= count:
        raise ValueError(f"{name} must be from 0 to {count - 1}, not {number}.")
    return int(number)


def filter_weights(network: Network, layer: int | str = 0) -> Array:
    """Copy a convolution's weights, shaped (filters, channels, height, width).

    A dense layer that directly follows `Flatten` counts too: each neuron is one image-sized filter.
    """
    found, layers = find_layer(network, layer), _unnest(network.body)
    shapes = {
        after: before.input_shape
        for before, after in zip(layers, layers[1:])
        if isinstance(before, Flatten) and len(before.input_shape) == 3 and isinstance(after, Dense)
    }
    named = named_layers(network)
    names = [name for name, one in named.items() if isinstance(one, Conv2D) or one in shapes]
    if not any(named[name] is found for name in names):
        raise ValueError(
            f"Layer {layer}, {found!r}, has no filters. "
            f"The layers with filters are: {', '.join(names) or 'none'}."
        )
    weights = network.engine.to_numpy(found.parameters["weight"].value)
    return weights.reshape(-1, *shapes[found]) if found in shapes else weights


def sees_color(network: Network, layer: int | str) -> bool:
    """Tell whether a layer's filters lie on the red, green and blue of the network's input."""
    found = find_layer(network, layer)
    mixers = (one for one in named_layers(network).values() if isinstance(one, Conv2D | Dense))
    return network.input_shape[0] == 3 and found is next(mixers, None)


class FilterRecorder(Callback):
    """Keep copies of one layer's filters during `fit`, in `snapshots`: {steps taken: weights}.

    It records the start, the end and each of `steps`. Unless told, those are 1, 4, 16, 64…, since
    filters change fastest at first. Each call of `fit` starts a new record.
    """

    def __init__(self, layer: int | str = 0, steps: Iterable[int] | None = None) -> None:
        self.layer = layer
        steps = (4**power for power in range(20)) if steps is None else steps
        if not isinstance(steps, Iterable):
            raise ValueError(f"steps must be a list, such as [10, 100], not {steps!r}.")
        self.steps = {whole_number("Each of steps", step, least=0) for step in steps}
        self.snapshots: dict[int, Array] = {}
        self.color = False

    def before_fit(self, network: Network, history: History) -> None:
        self.snapshots = {0: filter_weights(network, self.layer)}
        self.color = sees_color(network, self.layer)

    def after_step(self, network: Network, history: History) -> None:
        if len(history.step_loss) in self.steps:
            self._record(network, history)

    def after_fit(self, network: Network, history: History) -> None:
        self._record(network, history)

    def _record(self, network: Network, history: History) -> None:
        self.snapshots[len(history.step_loss)] = filter_weights(network, self.layer)


def feature_maps(network: Network, image: ArrayLike, layer: int | str = 0) -> Array:
    """Return a layer's output for one image, shaped (channels, rows, columns)."""
    view = _running(network, _layers_to(network, layer))
    maps: Array = view.trace(as_image(network, image)[None]).values[-1][0]
    return maps


def _windows(layers: list[Layer]) -> list[tuple[Window, Layer]]:
    """List the sliding windows of some layers, each with its own layer."""
    windows = []
    for one in layers:
        if isinstance(window := getattr(one, "window", None), Window):
            windows.append((window, one))
        elif isinstance(one, Residual) and _shortcut_sees_only_the_centre(one):
            windows += _windows(_unnest(one.main))
        elif not isinstance(one, ONE_PLACE):
            raise ValueError(
                f"There is no telling which pixels {one!r} looks at. Choose an earlier layer, or "
                "give it a `window`: Window.of(1), from cnnlib.shapes, if it keeps places apart."
            )
    return windows


def _shortcut_sees_only_the_centre(block: Residual) -> bool:
    """Tell whether the shortcut reads just the middle pixel of those that the main path reads."""
    main = _windows(_unnest(block.main))
    centred = all(np.array_equal(w.size, 2 * np.array(w.padding) + 1) for w, _ in main)
    shortcut = _windows(_unnest(block.shortcut) if block.shortcut else [])
    return centred and _combined(shortcut) == Window.of(1, _combined(main).stride)


def _combined(windows: list[tuple[Window, Layer]]) -> Window:
    size, stride, padding = np.ones(2, int), np.ones(2, int), np.zeros(2, int)
    for window, _ in windows:
        size += (np.array(window.size) - 1) * stride
        padding += np.array(window.padding) * stride
        stride *= window.stride
    return Window.of(tuple(size), tuple(stride), tuple(padding))


def receptive_field(network: Network, layer: int | str) -> Window:
    """Return the one window on the input that a layer's outputs see, through all layers before.

    The output at row r sees `size[0]` rows of pixels from r × stride[0] − padding[0], and likewise
    for columns. Near the image's edge it may see fewer: `seen_pixels` is exact.
    """
    return _combined(_windows(_layers_to(network, layer)))


def seen_pixels(network: Network, layer: int | str, place: Pair) -> Array:
    """Mark the pixels that can affect a layer's outputs at (row, column), as (height, width)."""
    windows, lengths = (
        _windows(_layers_to(network, layer)),
        find_layer(network, layer).output_shape[1:],
    )
    marks = []
    for axis, position in enumerate(as_pair("place", place, least=0)):
        seen = np.array([_one_of(("The row", "The column")[axis], position, lengths[axis])])
        for window, one in reversed(windows):
            starts = seen * window.stride[axis] - window.padding[axis]
            cells = np.add.outer(starts, np.arange(window.size[axis]))
            seen = np.intersect1d(cells, np.arange(one.input_shape[axis + 1]))
        marks.append(np.isin(np.arange(network.input_shape[axis + 1]), seen))
    return np.outer(*marks)


@dataclass(frozen=True)
class TopPatches:
    """What excited each channel most. Every array starts (channels, count), strongest first."""

    values: Array
    examples: Array
    places: Array
    """The (row, column) in the feature map."""
    patches: Array
    """The receptive field's pixels, (channels, height, width). Beyond the image's edge, NaN."""


def _pieces(network: Network, count: int) -> Iterator[slice]:
    size = network.prediction_batch
    return (slice(first, first + size) for first in range(0, count, size))


def top_patches(
    network: Network,
    images: ArrayLike | Dataset,
    layer: int | str = 0,
    count: int = 8,
    channels: Iterable[int] | None = None,
) -> TopPatches:
    """Find the `count` patches that give each of a layer's channels its largest outputs.

    An image offers only its best patch, as its second best is usually the same one, a pixel over.
    """
    field, view = receptive_field(network, layer), _running(network, _layers_to(network, layer))
    kept = chosen("channels", channels, view.output_shape[0], most=view.output_shape[0])
    if not isinstance(images, Dataset):
        array = as_numbers(images, "images")
        check_batch(array.shape, network.input_shape)
        images = Dataset(array, np.zeros(len(array)))
    if whole_number("count", count) > len(images):
        raise ValueError(f"count is {count}, but there are only {len(images)} images.")
    best, where = np.empty((len(images), len(kept))), np.empty((len(images), len(kept)), int)
    for piece in _pieces(network, len(images)):
        maps = view.trace(images.take(piece)).values[-1][:, kept]
        flat = maps.reshape(len(maps), len(kept), -1)
        best[piece], where[piece] = flat.max(axis=2), flat.argmax(axis=2)
    examples = np.argsort(-best.T, axis=1, kind="stable")[:, :count]
    positions = np.take_along_axis(where.T, examples, axis=1)
    places = np.stack(np.unravel_index(positions, view.output_shape[1:]), axis=-1)
    patches = np.empty((*examples.shape, network.input_shape[0], *field.size), np.float32)
    border = [(0, 0), *zip(field.padding, np.add(field.padding, field.size))]
    for at, example in np.ndenumerate(examples):
        padded = np.pad(images.take(np.array([example]))[0], border, constant_values=np.nan)
        top, left = places[at] * field.stride
        patches[at] = padded[:, top : top + field.size[0], left : left + field.size[1]]
    return TopPatches(np.take_along_axis(best.T, examples, axis=1), examples, places, patches)


def _scorer(network: Network) -> Network:
    """View the network without a last Softmax, whose slopes vanish when it is sure."""
    if len(network.output_shape) != 1:
        raise ShapeError(
            f"This needs a network that gives a row of scores, not {network.output_shape}. "
            "End it with Flatten() and Dense(number of classes)."
        )
    layers = _unnest(network.body)
    return _running(network, layers[:-1] if isinstance(layers[-1], Softmax) else layers)


def class_to_explain(network: Network, image: ArrayLike, label: int | None = None) -> int:
    """Check a class number or, if there is none, return the network's own answer."""
    batch, view = as_image(network, image)[None], _scorer(network)
    if label is None:
        return int(view.trace(batch).values[-1].argmax())
    return _one_of("label", label, network.output_shape[0])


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
    for piece in _pieces(network, len(squares)):
        batch = np.repeat(pixels[None], len(squares[piece]), axis=0)
        for covered, (rows, columns) in zip(batch, squares[piece]):
            covered[:, rows, columns] = cover
        for scores, square in zip(view.trace(batch).values[-1], squares[piece]):
            falls[square] += score - scores[label]
            covers[square] += 1
    means: Array = falls / covers
    return means


def last_maps(network: Network) -> str:
    """Name the last layer that puts out feature maps larger than 1×1, pooling aside."""
    layers = _unnest(network.body)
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
    depth = len(_layers_to(network, last_maps(network) if layer is None else layer))
    values, gradients = _trace_score(network, image, label)
    importance = gradients[depth].mean(axis=(1, 2))
    heat: Array = np.maximum(np.tensordot(importance, values[depth], axes=1), 0)
    return heat
