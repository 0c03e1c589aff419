from pathlib import Path

import numpy as np
import pytest

import cnnlib as cl
from cnnlib.apps import cli
from cnnlib.apps.classifier import load
from cnnlib.apps.recipes.options import Options
from cnnlib.apps.recipes.pixels import pixel_encoding
from cnnlib.apps.recipes.tables import train_table
from cnnlib.data.shipped import FILES
from cnnlib.data.tables import Table, read_table

FAULTS = Path(__file__).parents[1] / "faults" / "tables"


def test_wine_is_learned_and_the_saved_model_reads_the_file(tmp_path, capsys):
    path = FILES / "wine.csv"
    train_table(path, None, Options(epochs=30)).save(tmp_path / "wine.safetensors")
    assert "on 36 held-out rows" in capsys.readouterr().err

    model, table = load(tmp_path / "wine.safetensors"), read_table(path)
    answers = model.probabilities(model.preprocessing.read(path)).argmax(axis=1)
    assert np.mean(answers == table.labels) > 0.95
    training = table.split(0.2, seed=0)[0]
    assert model.preprocessing.columns[0].mean == pytest.approx(training.columns["alcohol"].mean())


def test_twenty_rows_teach_a_rule_that_needs_a_word_and_a_number(tmp_path):
    def row(x, side):
        return {"answer": "yes" if (x > 0) == (side == "left") else "no", "x": x, "side": side}

    rows = [row(x, side) for x in (-9, -8, -7, -6, -5, 5, 6, 7, 8, 9) for side in ("left", "right")]
    path = tmp_path / "rule.csv"
    path.write_text("answer,x,side\n" + "".join("{answer},{x},{side}\n".format(**r) for r in rows))
    model = train_table(path, "answer", Options(progress=False))
    new = [row(x, side) for x in (-6.5, 7.5) for side in ("left", "right")]
    answers = model.classify(model.preprocessing.encode(new))
    assert [answer.label for answer in answers] == [one["answer"] for one in new]


def test_a_rising_customer_number_is_not_learned():
    model = cl.train(FAULTS / "customer-number.csv", progress=False)
    assert model.evaluate(FAULTS / "customer-number-test.csv").accuracy > 0.87


def test_a_rare_class_is_found():
    model = cl.train(FAULTS / "rare-class.csv", progress=False)
    test = read_table(path := FAULTS / "rare-class-test.csv")
    right = np.array([one.label for one in model.predict(path)]) == np.take(
        test.class_names, test.labels
    )
    assert right[test.labels == 0].mean() > 0.5 and right[test.labels == 1].mean() > 0.75


def test_pixels_are_learned_as_pictures(tmp_path):
    model = cl.train(FAULTS / "pixels.csv", epochs=25, engine="numpy", progress=False)
    model.save(tmp_path / "pixels")
    model = load(tmp_path / "pixels")
    assert model.network.input_shape == (1, 28, 28) and isinstance(
        model.network.layers[0], cl.Conv2D
    )
    test = cl.data.mnist()[1][:200]
    header = ",".join(f"pixel{i}" for i in range(784))
    np.savetxt(
        path := tmp_path / "new.csv",
        test.stored.reshape(-1, 784),
        "%d",
        ",",
        header=header,
        comments="",
    )
    np.testing.assert_allclose(model.preprocessing.read(path), test.inputs, atol=1e-6)
    assert np.mean([int(one.label) for one in model.predict(path)] == test.labels) > 0.6


@pytest.mark.parametrize(
    ("name", "count", "shape"),
    [
        ("px{}", 64, (1, 8, 8)),
        ("column {}", 784, (1, 28, 28)),
        ("gene{}", 100, None),
        ("px{}", 99, None),
    ],
)
def test_which_columns_are_pixels(name, count, shape):
    columns = {name.format(i): np.array([0.0, 16]) for i in range(count)}
    encoding = pixel_encoding(
        Table(columns, np.arange(2), ["a", "b"], "y", [*columns, "y"], np.arange(2))
    )
    assert (encoding and encoding.input_shape) == shape


def test_the_commands_take_a_code_page(tmp_path, capsys):
    rows, model = tmp_path / "rows.csv", str(tmp_path / "model.safetensors")
    rows.write_text("x,y\n" + "".join(f"{i}.5,{'øæ'[i % 2]}\n" for i in range(20)), "cp865")
    for command in (
        ["train", "--epochs", "1", "--out", model],
        ["evaluate", model],
        ["predict", model],
    ):
        assert cli.main([*command, str(rows), "--encoding", "cp865"]) == 0
    assert load(model).class_names == ["æ", "ø"]
