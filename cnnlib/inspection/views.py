"""Find a layer, and run a network only as far as that."""

import copy
from collections.abc import Iterator
from numbers import Integral

from cnnlib.layers.base import Layer
from cnnlib.layers.sequential import Sequential
from cnnlib.network import Network
from cnnlib.shapes import ShapeError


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


def unnest(layer: Layer) -> list[Layer]:
    """List the layers within a `Sequential`, at any depth. Any other layer stands for itself."""
    if not isinstance(layer, Sequential):
        return [layer]
    return [inner for child in layer.layers for inner in unnest(child)]


def layers_to(network: Network, layer: int | str) -> list[Layer]:
    """List the layers from the input to this one, whose output must be feature maps."""
    found, layers = find_layer(network, layer), unnest(network.body)
    if len(found.output_shape) != 3:
        names = [name for name, one in named_layers(network).items() if len(one.output_shape) == 3]
        raise ShapeError(
            f"Layer {layer}, {found!r}, puts out {found.output_shape}, which has no rows and "
            f"columns. The layers with feature maps are: {', '.join(names) or 'none'}."
        )
    last = unnest(found)[-1]
    if last not in layers:
        raise ValueError(
            f"Layer {layer} is inside a layer that is not a Sequential, so its output cannot be "
            "reached. Choose the layer that holds it."
        )
    return layers[: layers.index(last) + 1]


def running(network: Network, layers: list[Layer]) -> Network:
    """Make a view of the network whose `trace` runs these of its layers."""
    view = copy.copy(network)
    view.layers, view.output_shape = tuple(layers), layers[-1].output_shape
    return view


def pieces(network: Network, count: int) -> Iterator[slice]:
    """Cut `count` examples into slices that the network can take at once."""
    size = network.prediction_batch
    return (slice(first, first + size) for first in range(0, count, size))
