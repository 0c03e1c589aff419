"""ResNet-18, made of this library's layers, with weights that were trained on ImageNet.

The design is from "Deep Residual Learning for Image Recognition", by He, Zhang, Ren and Sun. The
weights are timm's `resnet18.a1_in1k`, by Wightman, Touvron and Jégou, under the Apache 2.0 licence.
"""

import hashlib
import os
from pathlib import Path

from cnnlib.arrays import Array, DataError
from cnnlib.engines import Engine, get_engine
from cnnlib.layers.activations import ReLU
from cnnlib.layers.base import Layer
from cnnlib.layers.convolution import Conv2D
from cnnlib.layers.dense import Dense
from cnnlib.layers.normalization import BatchNorm, Standardize
from cnnlib.layers.pooling import GlobalAvgPool2D, MaxPool2D
from cnnlib.layers.residual import Residual
from cnnlib.network import Network
from cnnlib.shapes import Pair, as_pair

REPOSITORY, FILE = "timm/resnet18.a1_in1k", "model.safetensors"
ADDRESS = f"https://huggingface.co/{REPOSITORY}/resolve/main/{FILE}"
SHA256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"
VARIABLE = "CNNLIB_RESNET18"
"""The environment variable that may name a file of weights."""
PATIENCE = 10
"""How many seconds to wait for the first answer from Hugging Face."""

STAGES = (5, 9, 13, 17)
"""The position at which each of the four stages begins. The layers before them are the stem."""
HEAD = 21
"""The position of the global pool, which only the last Dense layer follows."""

TIMM_NAMES = {"conv1": "1", "bn1": "2", "fc": str(HEAD + 1)} | {
    f"layer{stage}.{block}.{theirs}": f"{start + 2 * block}.{ours}"
    for stage, start in enumerate(STAGES, start=1)
    for block in range(2)
    for theirs, ours in {
        "conv1": "main.0",
        "bn1": "main.1",
        "conv2": "main.3",
        "bn2": "main.4",
        "downsample.0": "shortcut.0",
        "downsample.1": "shortcut.1",
    }.items()
}
"""Our name for each layer that timm and torchvision name."""


def _normalized(filters: int, size: int, stride: int = 1) -> list[Layer]:
    return [Conv2D(filters, size, stride, padding=size // 2, bias=False), BatchNorm()]


def _block(filters: int, stride: int = 1) -> list[Layer]:
    layers = [*_normalized(filters, 3, stride), ReLU(), *_normalized(filters, 3)]
    return [Residual(layers, _normalized(filters, 1, stride) if stride > 1 else None), ReLU()]


def resnet18_layers(classes: int = 1000) -> list[Layer]:
    """List ResNet-18's 23 layers. `STAGES` and `HEAD` say where to slice them."""
    layers: list[Layer] = [Standardize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])]
    layers += [*_normalized(64, 7, stride=2), ReLU(), MaxPool2D(3, stride=2, padding=1)]
    for filters, stride in [(64, 1), (128, 2), (256, 2), (512, 2)]:
        layers += _block(filters, stride) + _block(filters)
    return [*layers, GlobalAvgPool2D(), Dense(classes)]


def resnet18(
    weights: str | os.PathLike[str] | None = None,
    size: int | Pair = 224,
    engine: str | Engine = "numpy",
) -> Network:
    """Make ResNet-18, which takes RGB from 0 to 1 and scores ImageNet's 1,000 classes.

    `weights` is a safetensors file with timm's or torchvision's names; see `weights_file` for the
    default. `size` is the images' side, or their (height, width).
    """
    shape, path = (3, *as_pair("size", size, least=1)), weights_file(weights)
    state, engine = _read(path), get_engine(engine)
    classes = state[f"{HEAD + 1}.bias"].size
    try:
        return Network(resnet18_layers(classes), shape, engine, state=state)
    except ValueError as error:
        raise DataError(f"ResNet-18 cannot be made from {path}. {error}") from error


def weights_file(weights: str | os.PathLike[str] | None = None) -> Path:
    """Find the weights: in the file given, or else the one that CNNLIB_RESNET18 names.

    With neither, use Hugging Face's cache, and download 47 MB into it if they are not yet there.
    """
    if weights is None and not os.environ.get(VARIABLE):
        return _fetch()
    path = Path(os.environ[VARIABLE] if weights is None else weights).expanduser()
    if not path.is_file():
        source = f", which {VARIABLE} names" if weights is None else ""
        raise DataError(f"There is no file {path}{source}. Download {ADDRESS} to that path.")
    return path


def _fetch() -> Path:
    import huggingface_hub as hub

    found = hub.try_to_load_from_cache(REPOSITORY, FILE)
    if not isinstance(found, str):
        try:
            # This asks once. With no network, a download would keep trying for minutes.
            hub.get_hf_file_metadata(hub.hf_hub_url(REPOSITORY, FILE), timeout=PATIENCE)
            found = hub.hf_hub_download(REPOSITORY, FILE)
        except Exception as error:  # Its versions use HTTP clients whose errors share no class.
            raise DataError(
                f"ResNet-18's weights could not be downloaded: {error}\n"
                f"On a computer that is online, download {ADDRESS} (47 MB). Put it in any folder "
                f"here, and set the environment variable {VARIABLE} to the file's path. "
                "In Python, resnet18(weights=path) does the same."
            ) from error
    path = Path(found)
    if hashlib.sha256(path.read_bytes()).hexdigest() != SHA256:
        raise DataError(
            f"{path.resolve()} is not the expected copy of ResNet-18's weights: its checksum "
            "differs. Delete it, and it will be downloaded again. If its authors have changed it, "
            f"set {VARIABLE} to that path to use it as it is."
        )
    return path


def _read(path: Path) -> dict[str, Array]:
    """Read a file of weights, under our names."""
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    advice = f"ResNet-18's weights are at {ADDRESS}."
    try:
        arrays = load_file(path)
    except (SafetensorError, OSError, TypeError) as error:  # NumPy lacks some types of float.
        raise DataError(f"{path} cannot be read as a safetensors file: {error}. {advice}") from None
    state = {}
    for name, array in arrays.items():
        layer, _, own = name.rpartition(".")
        if layer not in TIMM_NAMES:
            raise DataError(f"{path} holds {name!r}, which is no part of ResNet-18. {advice}")
        state[f"{TIMM_NAMES[layer]}.{own}"] = array
    if "fc.bias" not in arrays:
        raise DataError(f"{path} lacks the last layer's 'fc.bias'. {advice}")
    return state
