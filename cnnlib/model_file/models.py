"""Save a network, and load it again."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines import Engine
from cnnlib.layers.base import Layer, arrays_of
from cnnlib.model_file.architecture import Describer, Maker
from cnnlib.model_file.atomic import MODEL, write_atomically
from cnnlib.model_file.container import MOST_AXES, check_json, pack, unpack
from cnnlib.model_file.errors import FilePath, ModelFileError, explained
from cnnlib.model_file.limits import check_range, dry_run
from cnnlib.network import Network

WEIGHTS, EXTRAS, CALLBACKS = "network/", "arrays/", "callbacks/"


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

    Whatever is saved will load. It replaces only another model, which stays whole if saving fails.
    """
    with explained("save", path):
        data = pack(*contents_of(network, details, arrays))
    write_atomically(path, data, MODEL)


def read_model(
    path: FilePath, engine: str | Engine = "numpy", *, custom_layers: Iterable[type[Layer]] = ()
) -> Model:
    """Load what `write_model` saved, onto any engine. Nothing in the file is run as code.

    `custom_layers` lists the classes of any layers of your own that it has.
    """
    with explained("load", path):
        document, arrays = unpack(path)
        state = best_weights(arrays)
        layers, most_at_once = check_contents(document, state, custom_layers)
    saved = document["network"]
    network = Network(
        layers, saved["input_shape"], engine, saved["seed"], saved["dtype"], state=state
    )
    # The limit is for one example, so it must also bound how many are taken at once.
    network.prediction_batch = min(network.prediction_batch, most_at_once)
    return Model(network, document["details"], within(EXTRAS, arrays))


def best_weights(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Pick out the weights: in a checkpoint, those that early stopping would go back to."""
    last = within(WEIGHTS, arrays)
    for name in arrays:
        if name.startswith(CALLBACKS) and name.endswith("/best_epoch"):
            kept = within(name.removesuffix("best_epoch"), arrays)
            if kept.keys() >= last.keys():
                return {key: kept[key] for key in last}
    return last


def contents_of(
    network: Network,
    details: Mapping[str, Any] | None = None,
    arrays: Mapping[str, Array] | None = None,
) -> tuple[dict[str, Any], dict[str, Array]]:
    """Make a file's document and arrays, and put them to the checks that loading will."""
    if not isinstance(network, Network):
        raise TypeError(f"Expected a path and then a Network, but got {type(network).__name__}.")
    describer, state = Describer(), network.state_dict()
    document = {"network": description_of(network, describer), "details": dict(details or {})}
    check_json(document)
    check_contents(document, state, describer.custom.values())
    return document, prefixed(WEIGHTS, state) | prefixed(EXTRAS, arrays or {})


def description_of(network: Network, describer: Describer) -> dict[str, Any]:
    """Give everything about a network but its weights and its engine."""
    return {
        "input_shape": list(network.input_shape),
        "dtype": network.dtype.name,
        "seed": network.seed,
        "layers": describer.value(network.layers),
    }


def check_contents(
    document: Mapping[str, Any], state: Mapping[str, Array], custom_layers: Iterable[type[Layer]]
) -> tuple[list[Layer], int]:
    """Refuse a network that is unsound or past the limits, before any of it is allocated.

    Return its layers, and the most examples that it may take at once.
    """
    field(document, "details", dict)
    saved = field(document, "network", dict)
    shape = tuple(field(saved, "input_shape", list))
    if not 1 <= len(shape) < MOST_AXES or any(type(n) is not int or n < 1 for n in shape):
        raise ModelFileError(f"its input's shape, {shape!s:.80}, is not 1 to 7 whole lengths.")
    if field(saved, "dtype", str) not in ("float32", "float64"):
        raise ModelFileError(f"its network is {saved['dtype']!r:.80}, not float32 or float64.")
    field(saved, "seed", int)
    layers = Maker(custom_layers).layers(saved.get("layers"))
    check_range(Describer().value(layers), saved["dtype"])
    body, most_at_once = dry_run(layers, shape, saved["dtype"])
    built = {prefix: (layer, arrays_of(layer)) for prefix, layer in body.walk()}
    wanted = {prefix + name: own[name] for prefix, (_, own) in built.items() for name in own}
    check_arrays(state, wanted, "its layers")
    for prefix, (layer, own) in built.items():
        try:
            layer.check_state({name: state[prefix + name] for name in own})
        except ValueError as error:
            raise ModelFileError(f"{prefix}{error}") from None
    return layers, most_at_once


def check_arrays(arrays: Mapping[str, Array], like: Mapping[str, Array], who: str) -> None:
    """Refuse arrays unless they have just the names, types and shapes of some others."""
    for name in sorted(arrays.keys() ^ like.keys()):
        verb = "has no place in" if name in arrays else "is missing from"
        raise ModelFileError(f"the array {name:.80} {verb} {who}.")
    for name in like:
        given, wanted = (f"{each[name].dtype.name} {each[name].shape}" for each in (arrays, like))
        if given != wanted:
            raise ModelFileError(f"the array {name} is {given}, but must be {wanted} to fit {who}.")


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
