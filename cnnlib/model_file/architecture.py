"""Layers as JSON, and back. A file can name only what the table here lists."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from cnnlib.layers import activations, normalization, pooling
from cnnlib.layers.base import Layer
from cnnlib.layers.convolution import Conv2D
from cnnlib.layers.dense import Dense, Flatten
from cnnlib.layers.dropout import Dropout
from cnnlib.layers.residual import Concatenate, Residual, TwoPaths
from cnnlib.layers.sequential import Sequential
from cnnlib.model_file.errors import ModelFileError, at_most

MOST_LAYERS = 2048
MOST_DEPTH = 8

WINDOW = ("size", "stride", "padding")
WEIGHTED = ("bias", "decay_multiplier")
LAYERS: dict[str, tuple[type[Layer], tuple[str, ...]]] = {
    "Dense": (Dense, ("neurons", *WEIGHTED)),
    "Conv2D": (Conv2D, ("filters", *WINDOW, *WEIGHTED)),
    "MaxPool2D": (pooling.MaxPool2D, WINDOW),
    "AvgPool2D": (pooling.AvgPool2D, WINDOW),
    "SumPool2D": (pooling.SumPool2D, WINDOW),
    "GlobalAvgPool2D": (pooling.GlobalAvgPool2D, ()),
    "Flatten": (Flatten, ()),
    "Dropout": (Dropout, ("probability",)),
    "BatchNorm": (normalization.BatchNorm, ("momentum", "epsilon")),
    "LocalResponseNorm": (normalization.LocalResponseNorm, ("size", "alpha", "beta", "k")),
    "Standardize": (normalization.Standardize, ("mean", "spread")),
    "Identity": (activations.Identity, ()),
    "ReLU": (activations.ReLU, ()),
    "LeakyReLU": (activations.LeakyReLU, ("negative_slope",)),
    "Tanh": (activations.Tanh, ()),
    "Sigmoid": (activations.Sigmoid, ()),
    "Softmax": (activations.Softmax, ()),
    "Maxout": (activations.Maxout, ("pieces",)),
    "PerNeuron": (activations.PerNeuron, ("activations",)),
    "Sequential": (Sequential, ("layers",)),
    "Residual": (Residual, ("layers", "shortcut")),
    "Concatenate": (Concatenate, ("layers", "shortcut")),
}
"""Each kind's class and saved settings. Files depend on these names, which may never change."""

KINDS = {layer_class: kind for kind, (layer_class, _) in LAYERS.items()}
LISTS_OF_LAYERS = ("activations", "layers", "shortcut")


def kind_of(layer: Layer) -> str:
    """Name a built-in layer. A subclass is not one, since it may compute something else."""
    if type(layer) not in KINDS:
        raise ModelFileError(
            f"{type(layer).__name__} is a layer of your own, and a model file holds no code. "
            "Save network.state_dict() with numpy.savez instead, and give it to load_state_dict."
        )
    return KINDS[type(layer)]


def describe(layers: Iterable[Layer]) -> list[dict[str, Any]]:
    """List each layer's kind and all of its settings, so that no default matters."""
    return [{"kind": kind_of(layer), **settings_of(layer)} for layer in layers]


def settings_of(layer: Layer) -> dict[str, Any]:
    """Give a layer's settings as JSON."""
    if isinstance(layer, TwoPaths):
        shortcut = describe(layer.shortcut.layers) if layer.shortcut else []
        return {"layers": describe(layer.main.layers), "shortcut": shortcut}
    settings = {}
    for name in LAYERS[kind_of(layer)][1]:
        value = getattr(layer, name)
        if name in LISTS_OF_LAYERS:
            value = describe(value)
        settings[name] = list(value) if isinstance(value, tuple) else value
    return settings


def make_layers(entries: Any) -> list[Layer]:
    """Make the layers that `describe` listed. They join no network, so they have no weights."""
    layers = make_list(entries, 0, count(1))
    if not layers:
        raise ModelFileError("it has no layers.")
    return layers


def make_list(entries: Any, depth: int, counter: Iterator[int]) -> list[Layer]:
    """Make one list of layers, which lies inside `depth` others."""
    at_most(MOST_DEPTH, depth, "or more levels of layers within layers")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ModelFileError("its layers are not a list of kinds and settings.")
    layers = []
    for entry in entries:
        at_most(MOST_LAYERS, next(counter), "or more layers")
        kind = entry.get("kind")
        if not isinstance(kind, str) or kind not in LAYERS:
            raise ModelFileError(f"this cnnlib has no layer {kind!r:.80}. A newer one may.")
        layer_class, names = LAYERS[kind]
        if set(entry) != {"kind", *names}:
            given = [name for name in entry if name != "kind"]
            raise ModelFileError(f"a {kind} has the settings {list(names)}, not {given!s:.200}.")
        plain = {name: entry[name] for name in names if name not in LISTS_OF_LAYERS}
        held = {n: make_list(entry[n], depth + 1, counter) for n in names if n not in plain}
        try:
            layers.append(layer_class(**plain, **held))
        except (ValueError, TypeError, OverflowError) as error:
            raise ModelFileError(f"a {kind}'s settings are wrong: {error!s:.300}") from None
        # A layer would take "no" for true, and null for its default.
        if plain and settings_of(layers[-1]) != plain:
            raise ModelFileError(f"a {kind}'s settings are of the wrong type: {plain!s:.300}.")
    return layers
