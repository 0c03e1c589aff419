"""What is saved comes back the same, and what could not come back is not saved."""

import inspect
import pkgutil
from importlib import import_module

import numpy as np
import pytest

import cnnlib as cl
from cnnlib.layers.base import KINDS
from cnnlib.model_file import ModelFileError, read_model, write_model
from cnnlib.model_file.limits import dry_run
from cnnlib.pretrained import resnet18_layers
from tests.model_file.editing import opened, sealed
from tests.model_file.samples import every_layer, inputs_for


@pytest.fixture
def path(tmp_path):
    return tmp_path / "modèle 猫.safetensors"


def test_every_built_in_layer_is_in_the_format():
    """If this fails, read "Changing the format" in docs/model-format.md."""
    built_in = {}
    for module in pkgutil.iter_modules(cl.layers.__path__, "cnnlib.layers."):
        for name, value in vars(import_module(module.name)).items():
            if inspect.isclass(value) and issubclass(value, cl.Layer):
                if not inspect.isabstract(value):
                    built_in[name] = value
    assert built_in == KINDS
    assert {layer.kind for _, layer in every_layer().body.walk()} == set(KINDS)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_network_comes_back_exactly(path, dtype):
    network = every_layer(dtype=dtype)
    write_model(path, network)
    loaded, details, arrays = read_model(path)
    assert (repr(loaded), loaded.seed, details, arrays) == (repr(network), 7, {}, {})
    np.testing.assert_equal(loaded.state_dict(), network.state_dict())
    inputs = inputs_for(network)
    np.testing.assert_array_equal(loaded.predict(inputs), network.predict(inputs), strict=True)


def test_a_file_opens_on_any_engine_and_saves_from_it_as_the_same_bytes(path, engine):
    layers = [cl.Conv2D(3, (2, 3)), cl.ReLU(), cl.MaxPool2D(2), cl.Flatten(), cl.Dense(2)]
    network = cl.Network(layers, (2, 6, 5))
    write_model(path, network, {"b": 1, "a": 2}, {"z": np.ones(2), "y": np.arange(3)})
    first = path.read_bytes()
    loaded, details, arrays = read_model(path, engine)
    assert loaded.engine.name == getattr(engine, "name", engine)
    inputs = inputs_for(network)
    np.testing.assert_allclose(loaded.predict(inputs), network.predict(inputs), 1e-5, 1e-6)
    write_model(path, loaded, details, arrays)
    assert path.read_bytes() == first == sealed(*opened(path))


def test_details_and_arrays_come_back(path):
    details = {"z": ["café", "\udc80", '"\n'], "a": {"n": None, "big": 2**70, "x": 0.1, "t": True}}
    grid = np.arange(12).reshape(3, 4)
    arrays = {
        "transposed": grid.T,
        "strided": grid[::2, ::-1].astype(np.float16),
        "big-endian": grid.astype(">f4"),
        "checksum": np.array(True),
        "network/0.weight": np.zeros((0, 3), np.uint8),
        "猫": grid.astype(np.int8),
    }
    write_model(path, cl.dense_network([2, 2]), details, arrays)
    model = read_model(path)
    assert model.details == details and list(model.details) == ["z", "a"]
    assert model.arrays.keys() == arrays.keys()
    for name, array in arrays.items():
        native = array.astype(array.dtype.newbyteorder("="))
        np.testing.assert_array_equal(model.arrays[name], native, strict=True)
    path.unlink()  # nothing holds the file open
    model.arrays["transposed"] += 1


def test_the_limits_admit_resnet_18_at_three_times_its_usual_size():
    body, _ = dry_run(resnet18_layers(1000), (3, 672, 672), "float32")
    learned = [p.value.size for _, layer in body.walk() for p in layer.parameters.values()]
    assert sum(learned) == 11_689_512  # torchvision's count


def test_a_file_from_before_a_layer_gained_a_setting_opens(path):
    network = cl.Network([cl.Sequential([cl.Conv2D(2, 3)])], (1, 5, 4))
    write_model(path, network)
    document, arrays = opened(path)
    del document["network"]["layers"][0]["layers"][0]["padding"]
    path.write_bytes(sealed(document, arrays))
    inputs = inputs_for(network)
    np.testing.assert_array_equal(read_model(path).network.predict(inputs), network.predict(inputs))


def spoiled(name, value):
    network = cl.Network([cl.BatchNorm()], 2)
    network._state()[name][...] = value
    return network


def nested(depth, wrap, core):
    return wrap([nested(depth - 1, wrap, core)]) if depth else core


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"network": spoiled("0.weight", np.inf)}, "0.weight holds NaN or infinity"),
        ({"network": spoiled("0.running_var", -1)}, "variance below 0"),
        ({"network": cl.Network([nested(9, cl.Sequential, cl.ReLU())], 1)}, "within layers"),
        ({"network": cl.Network([cl.ReLU()], (1, 20_000, 20_000))}, "numbers to hold"),
        ({"details": {"threshold": float("nan")}}, "threshold holds nan"),
        ({"details": {"mean": np.float32(1)}}, "mean holds a value of type float32"),
        ({"details": {"names": {0: "cat"}}}, "keys of names must be text"),
        ({"details": {"deep": nested(70, list, 0)}}, "levels of nesting"),
        ({"details": {"long": "x" * 2**24}}, "bytes in its header"),
        ({"arrays": {"a": np.array(["text"])}}, "arrays/a is of type str"),
        ({"arrays": {"a": np.array([None])}}, "arrays/a is of type object"),
        ({"arrays": {"a": np.array([np.nan])}}, "arrays/a holds NaN"),
        ({"arrays": {"a": np.broadcast_to(0.0, 2**40)}}, "bytes, and the limit"),
        ({"arrays": {1: np.zeros(1)}}, "name must be printable text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_would_not_load_is_not_saved(path, changes, message):
    with pytest.raises(ModelFileError, match=f"Cannot save .*猫.safetensors: .*{message}"):
        write_model(path, **({"network": cl.dense_network([2, 2])} | changes))
    assert not list(path.parent.iterdir())


def test_swapped_arguments_are_explained(path):
    with pytest.raises(TypeError, match="a path and then a Network"):
        write_model(cl.dense_network([2, 2]), path)
