"""Take files apart and put them together by docs/model-format.md alone, with none of our code."""

import json
import zlib

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save


def opened(path):
    with safe_open(path, framework="np") as file:
        arrays = {name: file.get_tensor(name) for name in file.keys() if name != "checksum"}
        return json.loads(file.metadata()["cnnlib"]), arrays


def sealed(document, arrays):
    """Make a file's bytes, with the right checksum, whatever it holds."""
    text = document if isinstance(document, str) else json.dumps(document, separators=(",", ":"))
    summed = bytearray(text.encode())
    for name, array in sorted(arrays.items()):
        summed += f"{name} {array.dtype} {list(array.shape)}".encode() + array.tobytes()
    return save(arrays | {"checksum": np.array(zlib.crc32(summed), np.uint32)}, {"cnnlib": text})


def places(value, above=()):
    """List the keys that lead to each value within some JSON."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*above, key)
            yield from places(item, (*above, key))


def edited(document, place, value):
    """Copy a document, with one value changed, or removed if the new one is `...`."""
    holder = document = json.loads(json.dumps(document))
    for key in place[:-1]:
        holder = holder[key]
    if value is ...:
        del holder[place[-1]]
    else:
        holder[place[-1]] = value
    return document
