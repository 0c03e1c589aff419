"""Model files are shared, so they hold no value that is one person's or one row's."""

import json

import numpy as np
import pytest

import cnnlib as cl
from cnnlib.data.tables import TableEncoding, read_table

FIRST = "Amara Björn Chiara Dmitri Esther Farid".split()
LAST = "Okafor Lindqvist Moretti Volkov Goldberg".split()
PEOPLE = [f"{first} {last}" for first in FIRST for last in LAST]


def fitted(write, heading, values):
    rows = [f"{value},{i % 7}.5,{i % 2}\n" for i, value in enumerate(values)]
    return TableEncoding.fit(read_table(write(f"{heading},x,y\n" + "".join(rows))))


@pytest.mark.parametrize("rows_each", [1, 2, 3, 25])
@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("wer", PEOPLE),
        ("wer", PEOPLE[::7]),
        ("wer", [name.upper() for name in PEOPLE[::7]]),
        ("wer", ["Ann McKay", "Jan de Vries", "Mary-Jo O'Neil", "Li Wei"]),
        ("wer", [name.replace(" ", "").lower() for name in PEOPLE]),
        ("FirstName", FIRST),
        ("sold by", PEOPLE[:2]),
        ("z", [f"{name}@example.org" for name in FIRST[:2]]),
        ("z", [f"+44 20 7946 0{i}58" for i in range(3)]),
        ("phone", [f"442079460{i}58" for i in range(6)]),
    ],
)
def test_people_are_not_stored(write, heading, values, rows_each):
    values = values * rows_each + values[:1] * (4 - len(values) * rows_each)
    stored = json.dumps(fitted(write, heading, values).settings(), ensure_ascii=False).lower()
    assert not [value for value in values if value.lower() in stored]


def test_a_rare_value_among_ordinary_ones_is_not_stored(write):
    values = ["web", "shop", "Royal Mail"] * 60 + ["Amara", "Farid", "Farid"]
    assert fitted(write, "source", values).columns[0].categories == ["Royal Mail", "shop", "web"]
    assert fitted(write, "student", ["yes", "no"] * 9).columns[0].categories == ["no", "yes"]


def test_words_that_only_look_personal_still_teach_and_reach_no_file(write, tmp_path):
    towns = ["New York", "Los Angeles", "Cape Town", "Hong Kong"]
    rows = [
        f"{towns[i % 4]},{PEOPLE[i % 9]},u{i % 9}@example.org,{i}.5,{i % 2}\n" for i in range(90)
    ]
    model = cl.train(write("town,name,e-mail,x,y\n" + "".join(rows)), epochs=80, progress=False)
    model.save(tmp_path / "model")
    model.export_onnx(tmp_path / "model.onnx")
    for name in "model", "model.onnx":
        content = (tmp_path / name).read_bytes()
        assert b"town" in content and not any(w in content for w in (b"Amara", b"example.org"))
    model = cl.load(tmp_path / "model")
    asked = [{"town": town.lower(), "name": "", "x": 9} for town in towns]
    answers = model.probabilities(model.preprocessing.encode(asked)).argmax(axis=1)
    np.testing.assert_array_equal(answers, [0, 1, 0, 1])
