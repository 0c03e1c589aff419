"""ResNet-18 beside one written in PyTorch, and each way of finding its weights."""

import hashlib
from collections import OrderedDict

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import cnnlib as cl
from cnnlib import pretrained
from tests.reference import assert_close, torch_module


def torch_resnet18(nn):
    """The usual ResNet-18, with the names that the weights' file uses."""

    def forward(self, x):
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu()))
        return (y + self.downsample(x)).relu()

    def block(inputs, outputs):
        stride = outputs // inputs
        projection = nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)
        return torch_module(
            nn,
            forward,
            conv1=nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False),
            bn1=nn.BatchNorm2d(outputs),
            conv2=nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False),
            bn2=nn.BatchNorm2d(outputs),
            downsample=nn.Sequential(*projection if stride > 1 else ()),
        )

    parts = OrderedDict(conv1=nn.Conv2d(3, 64, 7, 2, 3, bias=False), bn1=nn.BatchNorm2d(64))
    parts.update(act=nn.ReLU(), pool=nn.MaxPool2d(3, 2, 1))
    for i, (inputs, outputs) in enumerate([(64, 64), (64, 128), (128, 256), (256, 512)], start=1):
        parts[f"layer{i}"] = nn.Sequential(block(inputs, outputs), block(outputs, outputs))
    parts.update(mean=nn.AdaptiveAvgPool2d(1), flat=nn.Flatten(), fc=nn.Linear(512, 1000))
    return nn.Sequential(parts).eval()


@pytest.mark.parametrize(("engine", "size"), [("numba", 224), ("numpy", (75, 100))])
def test_the_outputs_are_pytorchs(torch, resnet_weights, engine, size):
    net, model = pretrained.resnet18(resnet_weights, size, engine), torch_resnet18(torch.nn)
    model.load_state_dict({name: torch.tensor(a) for name, a in load_file(resnet_weights).items()})
    images = np.random.default_rng(0).random((2, *net.input_shape), np.float32)
    mean, spread = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    assert_close(net.predict(images), model(torch.tensor((images - mean) / spread)), np.float32)

    assert net.parameter_count == 11_689_512
    channels = [net.layers[start].output_shape[0] for start in pretrained.STAGES]
    arriving = [net.layers[start].input_shape[0] for start in pretrained.STAGES]
    assert (arriving, channels) == ([64, 64, 128, 256], [64, 128, 256, 512])
    assert isinstance(net.layers[pretrained.HEAD], cl.GlobalAvgPool2D)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Stand in for Hugging Face, with an empty cache and a small file to serve."""

    class Hub:
        file, online, requests = tmp_path / "model.safetensors", True, 0

    def ask(*_, **__):
        Hub.requests += 1
        if not Hub.online:
            raise ConnectionError("no route")

    def download(*_):
        assert Hub.online, "A download keeps trying for minutes."
        Hub.file.write_bytes(b"weights")
        return str(Hub.file)

    def cached(*_):
        return str(Hub.file) if Hub.file.exists() else None

    monkeypatch.delenv(pretrained.VARIABLE, raising=False)
    monkeypatch.setattr(pretrained, "SHA256", hashlib.sha256(b"weights").hexdigest())
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", ask)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", cached)
    return Hub


def test_a_cached_copy_needs_no_network_but_must_be_whole(hub):
    assert pretrained.weights_file() == pretrained.weights_file() == hub.file
    assert hub.requests == 1
    hub.file.write_bytes(b"weigh")
    with pytest.raises(cl.DataError, match="checksum"):
        pretrained.weights_file()


def test_offline_the_error_says_what_to_download_and_where_to_put_it(hub):
    hub.online = False
    with pytest.raises(cl.DataError, match=f"download {pretrained.ADDRESS}.*CNNLIB_RESNET18"):
        pretrained.resnet18()


def test_an_argument_comes_before_the_variable_and_neither_downloads(hub, tmp_path, monkeypatch):
    given, named = tmp_path / "given", tmp_path / "named"
    monkeypatch.setenv(pretrained.VARIABLE, str(named))
    with pytest.raises(cl.DataError, match="no file .*named, which CNNLIB_RESNET18 names"):
        pretrained.weights_file()
    given.touch(), named.touch()
    assert (pretrained.weights_file(given), pretrained.weights_file()) == (given, named)
    assert hub.requests == 0


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (None, "cannot be read as a safetensors file"),
        (["layer1.0.conv3.weight"], "no part of ResNet-18"),
        (["conv1.weight"], "lacks the last layer"),
        (["fc.bias"], "Missing: .'1.weight'"),
    ],
)
def test_another_file_is_refused(tmp_path, names, message):
    path = tmp_path / "other.safetensors"
    path.write_text("<html>Not found</html>")
    if names:
        save_file({name: np.zeros(3, np.float32) for name in names}, path)
    with pytest.raises(cl.DataError, match=message):
        pretrained.resnet18(path)
