"""Small stand-ins for the four files, served from this machine."""

import gzip
import hashlib
import struct
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from cnnlib.arrays import DataError
from cnnlib.data import fashion
from cnnlib.data.fashion import fashion_mnist

rng = np.random.default_rng(0)
SHAPES = [(6, 28, 28), (6,), (4, 28, 28), (4,)]
ARRAYS = {n: rng.integers(10, size=s, dtype=np.uint8) for n, s in zip(fashion.CHECKSUMS, SHAPES)}


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


PACKED = {name: gzip.compress(idx(array)) for name, array in ARRAYS.items()}


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        _, kind, name = self.path.removesuffix(".gz").split("/")
        body = PACKED[name]
        self.send_response(404 if kind == "gone" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[:20], "wrong": body[::-1]}.get(kind, body))

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    sums = {
        name: (hashlib.md5(PACKED[name]).hexdigest(), hashlib.sha256(array).hexdigest())
        for name, array in ARRAYS.items()
    }
    monkeypatch.setattr(fashion, "CHECKSUMS", sums)
    monkeypatch.setattr(fashion, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.delenv(fashion.VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:

        def offer(*kinds):
            addresses = [f"http://127.0.0.1:{server.server_port}/{kind}/" for kind in kinds]
            monkeypatch.setattr(fashion, "ADDRESSES", addresses)

        server.asked, server.offer = [], offer
        offer("good", "good")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def assert_whole(parts):
    found = [array for part in parts for array in (part.stored[:, 0], part.labels)]
    np.testing.assert_equal(found, list(ARRAYS.values()))
    assert parts[1].class_names[9] == "Ankle boot"


def test_it_downloads_once(server):
    assert_whole(fashion_mnist())
    assert_whole(fashion_mnist())
    assert len(server.asked) == 4


@pytest.mark.parametrize("fault", ["gone", "cut", "wrong"])
def test_a_failed_download_leaves_nothing_and_the_next_address_is_tried(server, tmp_path, fault):
    server.offer(fault, fault)
    with pytest.raises(DataError, match="Cannot download") as caught:
        fashion_mnist()
    for needed in (*ARRAYS, str(tmp_path / "cache"), fashion.VARIABLE):
        assert needed in str(caught.value)
    assert not list((tmp_path / "cache").iterdir())
    server.offer(fault, "good")
    assert_whole(fashion_mnist())


def test_a_folder_opens_unpacked_or_repacked_with_no_download(server, tmp_path, monkeypatch):
    for name, array in ARRAYS.items():
        if "images" in name:
            (tmp_path / name).write_bytes(idx(array))
        else:
            (tmp_path / f"{name}.gz").write_bytes(gzip.compress(idx(array), 1))
    monkeypatch.setenv(fashion.VARIABLE, str(tmp_path))
    assert_whole(fashion_mnist())
    monkeypatch.setenv(fashion.VARIABLE, str(tmp_path / "elsewhere"))
    assert_whole(fashion_mnist(tmp_path))
    with pytest.raises(DataError, match="elsewhere has no train-images"):
        fashion_mnist()
    assert not server.asked


@pytest.mark.parametrize("content", [idx(np.ones((6, 28, 28), np.uint8)), b"<html>"], ids=len)
def test_another_file_of_the_same_name_is_refused(tmp_path, content):
    (tmp_path / "train-images-idx3-ubyte").write_bytes(content)
    with pytest.raises(DataError, match="Replace it with"):
        fashion_mnist(tmp_path)
