import numpy as np
import pytest

from cnnlib.apps.classifier import load
from cnnlib.apps.recipes.options import Options
from cnnlib.apps.recipes.tables import train_table
from cnnlib.data.shipped import FILES
from cnnlib.data.tables import read_table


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
