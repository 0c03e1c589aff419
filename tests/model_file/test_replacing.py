"""A writer replaces only a file whose contents are of the kind that it writes."""

import zipfile

import numpy as np
import pytest
from safetensors.numpy import save_file

import cnnlib as cl
from cnnlib.apps import cli

pytest.importorskip("onnx")

NETWORK = cl.dense_network([4, 3])
TRAINER = cl.Trainer(NETWORK, cl.Hinge(), cl.SGD())
MODEL = cl.Classifier(NETWORK, list("abc"))
WRITERS = {
    "write_model": ("model", lambda path: cl.write_model(path, NETWORK, {"history/loss": 1})),
    "save": ("model", MODEL.save),
    "save_checkpoint": ("checkpoint", lambda path: cl.save_checkpoint(path, TRAINER)),
    "export_onnx": ("onnx", lambda path: cl.export_onnx(NETWORK, path)),
    "Classifier.export_onnx": ("onnx", MODEL.export_onnx),
}


def write_thesis(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("word/document.xml", "Four years' work")


OTHERS = {
    "thesis": (None, write_thesis),
    "table": (None, lambda path: path.write_text("a,b\n1,2\n", "utf-8")),
    "one byte": (None, lambda path: path.write_bytes(b"\x08")),
    "other weights": (None, lambda path: save_file({"w": np.ones(2)}, path, {"format": "pt"})),
}


@pytest.mark.parametrize("old", WRITERS | OTHERS)
@pytest.mark.parametrize("new", WRITERS)
def test_only_its_own_kind_is_replaced(tmp_path, old, new):
    (old_kind, write_old), (new_kind, write_new) = (WRITERS | OTHERS)[old], WRITERS[new]
    write_old(path := tmp_path / "any name")
    before = path.read_bytes()
    if old_kind == new_kind:
        write_new(path)
        write_new(tmp_path / "fresh")
        assert path.read_bytes() == (tmp_path / "fresh").read_bytes()
    else:
        with pytest.raises(cl.ModelFileError, match="would write over"):
            write_new(path)
        assert path.read_bytes() == before


@pytest.mark.parametrize("length", [0, 60])
def test_an_empty_or_cut_off_file_is_replaced(tmp_path, length):
    MODEL.save(path := tmp_path / "model")
    path.write_bytes(path.read_bytes()[:length])
    MODEL.save(path)
    assert cl.load(path).class_names == ["a", "b", "c"]


def test_the_commands_refuse_before_any_work(tmp_path, capsys):
    write_thesis(thesis := tmp_path / "thesis.docx")
    MODEL.save(model := tmp_path / "b.safetensors")
    assert cli.main(["train", "mnist", "--out", str(thesis)]) == 1
    assert cli.main(["export", "digits", "--out", str(model)]) == 1
    assert capsys.readouterr().err.count("would write over") == 2
    assert zipfile.is_zipfile(thesis) and cl.load(model).class_names == ["a", "b", "c"]
