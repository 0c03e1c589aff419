"""Save a network, and load it again."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines import Engine
from cnnlib.layers.base import Layer
from cnnlib.model_file.architecture import describe, make_layers
from cnnlib.model_file.atomic import write_atomically
from cnnlib.model_file.container import MOST_AXES, check_json, pack, unpack
from cnnlib.model_file.errors import FilePath, ModelFileError, explained
from cnnlib.model_file.survey import Survey
from cnnlib.network import Network
from cnnlib.shapes import Shape

WEIGHTS, EXTRAS = "network/", "arrays/"


class Model(NamedTuple):
    """A loaded network, and what was saved beside it."""

    network: Network
    details: dict[str, Any]
    arrays: dict[str, Array]


def write_model(
    path: FilePath,
    network: Network,
    details: Mapping[str, Any] | None = None,
    arrays: Mapping[str, Array] | None = None,
) -> None:
    """Save a network's layers and weights, with any JSON `details` and `arrays` of your own.

    Whatever is saved will load. If saving fails, a file that was already there stays whole.
    """
    with explained("save", path):
        data = pack(*contents_of(network, details, arrays))
    write_atomically(path, data)


def read_model(path: FilePath, engine: str | Engine = "numpy") -> Model:
    """Load what `write_model` saved, onto any engine. Nothing in the file is run as code."""
    with explained("load", path):
        document, arrays = unpack(path)
        layers, survey = check_contents(document, arrays)
    saved, state = document["network"], within(WEIGHTS, arrays)
    network = Network(
        layers, saved["input_shape"], engine, saved["seed"], saved["dtype"], state=state
    )
    # The limit is for one example, so it must also bound how many are taken at once.
    network.prediction_batch = min(network.prediction_batch, survey.largest_batch)
    return Model(network, document["details"], within(EXTRAS, arrays))


def contents_of(
    network: Network,
    details: Mapping[str, Any] | None = None,
    arrays: Mapping[str, Array] | None = None,
) -> tuple[dict[str, Any], dict[str, Array]]:
    """Make a file's document and arrays, and put them to the checks that loading will."""
    if not isinstance(network, Network):
        raise TypeError(f"Expected a path and then a Network, but got {type(network).__name__}.")
    document = {"network": description_of(network), "details": dict(details or {})}
    check_json(document)
    stored = prefixed(WEIGHTS, network.state_dict()) | prefixed(EXTRAS, arrays or {})
    check_contents(document, stored)
    return document, stored


def description_of(network: Network) -> dict[str, Any]:
    """Give everything about a network but its weights and its engine."""
    return {
        "input_shape": list(network.input_shape),
        "dtype": network.dtype.name,
        "seed": network.seed,
        "layers": describe(network.layers),
    }


def check_contents(
    document: Mapping[str, Any], arrays: Mapping[str, Array]
) -> tuple[list[Layer], Survey]:
    """Refuse a network that is unsound or past the limits, before any of it is allocated."""
    field(document, "details", dict)
    saved = field(document, "network", dict)
    shape = tuple(field(saved, "input_shape", list))
    if not 1 <= len(shape) < MOST_AXES or any(type(n) is not int or n < 1 for n in shape):
        raise ModelFileError(f"its input's shape, {shape!s:.80}, is not 1 to 7 whole lengths.")
    if field(saved, "dtype", str) not in ("float32", "float64"):
        raise ModelFileError(f"its network is {saved['dtype']!r:.80}, not float32 or float64.")
    field(saved, "seed", int)
    layers = make_layers(saved.get("layers"))
    survey = Survey(layers, shape, saved["dtype"])
    state = within(WEIGHTS, arrays)
    check_arrays(state, survey.arrays, "its layers")
    for name, epsilon in survey.epsilons.items():
        if state[name].min() < 0:
            raise ModelFileError(f"{name} holds a variance below 0.")
        if state[name].min() + epsilon == 0:
            raise ModelFileError(f"{name} holds a 0 and has no epsilon, so it would divide by 0.")
    return layers, survey


def check_arrays(
    arrays: Mapping[str, Array], wanted: Mapping[str, tuple[str, Shape]], who: str
) -> None:
    """Refuse arrays unless they have just the names, types and shapes that are wanted."""
    for name in sorted(arrays.keys() ^ wanted.keys()):
        verb = "has no place in" if name in arrays else "is missing from"
        raise ModelFileError(f"the array {name:.80} {verb} {who}.")
    for name, (dtype, shape) in wanted.items():
        if (arrays[name].dtype.name, arrays[name].shape) != (dtype, shape):
            raise ModelFileError(
                f"the array {name} is {arrays[name].dtype.name} {arrays[name].shape}, "
                f"but must be {dtype} {shape} to fit {who}."
            )


def field(section: Mapping[str, Any], name: str, kind: type) -> Any:
    """Return an entry of the document, if it is of this type. No whole number is below 0."""
    value: Any = section.get(name)
    if type(value) is not kind or (isinstance(value, int) and value < 0):
        raise ModelFileError(f"its entry {name!r} is missing or wrong: {value!r:.80}.")
    return value


def prefixed(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Name arrays as members of one part of the file."""
    for name in arrays:
        if not (isinstance(name, str) and name.isprintable()):
            raise ModelFileError(f"an array's name must be printable text, not {name!r}.")
    return {prefix + name: np.asarray(array) for name, array in arrays.items()}


def within(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Pick out one part of the file's arrays, under their own names."""
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
