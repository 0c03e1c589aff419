"""The form gives cnnlib's probabilities for whatever is typed in it, or says what is wrong."""

from dataclasses import asdict

import numpy as np
import pytest
from numpy.testing import assert_allclose

import cnnlib as cl
from cnnlib import widgets
from cnnlib.data.tables import TableEncoding
from cnnlib.data.tables.cells import GAPS_AMONG_NUMBERS
from cnnlib.data.tables.columns import HashedColumn, NumberColumn
from cnnlib.novelty import Novelty
from cnnlib.widgets.form import describe_column
from tests.widgets.driver import OVERHANG, PHONE
from tests.widgets.form import MARKUP, TYPICAL, check, own_model, type_in

TEXTS = [
    *["5", "5.25", "5,25", " 5,25 ", ",5", "5.", "+3", "-2,5", "−2.5", "1e1", "2,5E-1", "５", ""],
    *["1,234", "1.234", "0,123", "1,234.5", "1.234,5", "1 234", "1'234.5", "1,234,567", "45%"],
    *["€ 7,50", "1e30", "1e200", "1e999", "five", "5 cm", "1,2,3", "1.2.3", "0x10", "Infinity"],
    *["5-", "1e", "5 5", "10²", "14%", "4 %", "100%", "0%", "1.300%", "1,300%", "1.300", "1,300"],
    *["%", "N/A", "-1.300", "14％", "5 %%", "1\xa0300", *sorted(GAPS_AMONG_NUMBERS)],
]


@pytest.mark.parametrize(
    ("low", "high"), [(1, 9), (500, 4000), (-3000, 3000), (0, 1), (0, 100), (11, 15)]
)
def test_numbers_are_read_as_cnnlib_reads_them(front_end, low, high):
    column = NumberColumn("x", (low + high) / 2, (high - low) / 4, high / 2, low, high)
    encoding = TableEncoding([column], "y", ["x", "y"])
    read = "({ columns }, column, texts) => texts.map((text) => columns.encode(column, text))"
    for text, result in zip(TEXTS, front_end(read, describe_column(column), TEXTS), strict=True):
        if "problem" in result:
            with pytest.raises(cl.DataError):
                encoding.encode([{"x": text}])
        else:
            assert_allclose(result["inputs"], encoding.encode([{"x": text}])[0], 1e-6, err_msg=text)


def test_hashed_words_are_found_as_cnnlib_finds_them(front_end):
    words = ["Ann Lee", "Große Straße", "İzmir ılık", "ΟΔΟΣ", "東京", "St.", "5", "2.5", ""]
    column = HashedColumn("x", [*map(HashedColumn.key, words)], [0.1] * 9)
    texts = [*words, " ann  LEE", "GROSSE STRASSE", "οδος", "st", "5.0", "2,5", "NA", "other"]
    read = (
        "({ columns }, column, texts) => texts.map((text) => columns.encode(column, text).inputs)"
    )
    expected = TableEncoding([column], "y", ["x", "y"]).encode([{"x": text} for text in texts])
    assert_allclose(front_end(read, describe_column(column), texts), expected, 1e-6)
    assert (expected.max(axis=1) == 1).sum() == len(texts) - 1


def test_the_reading_that_fits_is_used_and_shown(alone):
    model = own_model()
    (page,) = alone(widgets.table_form(model))
    type_in(page, {"length": "7%", "mass": "1.300"})
    check(page, model, TYPICAL | {"length": 7, "mass": 1300})
    assert "read as 7;" in page.look() and "read as 1300;" in page.look()


@pytest.mark.parametrize("rule", ["cosine", "distance", "fitted"])
def test_none_of_these_is_said_when_predict_says_it(alone, rule):
    model = own_model()
    lengths = [*np.linspace(3, 7, 40), 3.3, 5.5, 6.6, -8, 12, 25]
    inputs = model.preprocessing.encode([TYPICAL | {"length": length} for length in lengths])
    known = model.features(inputs[:40])
    model.novelty = {
        "cosine": Novelty(known / np.linalg.norm(known, axis=1, keepdims=True), 0.99),
        "distance": Novelty(2 * known, -0.2, 2 * np.eye(6, dtype=np.float32)),
        "fitted": Novelty.fit(known[::2], np.arange(20) // 10, known[1::2], keep=0.99),
    }[rule]
    (page,) = alone(widgets.table_form(model))
    labels = [answer.label for answer in model.classify(inputs[40:])]
    assert None in labels and any(labels)
    for length, label in zip(lengths[40:], labels):
        type_in(page, {"length": str(length)})
        assert page.text("verdict").startswith(label or "None of these")


def test_it_follows_each_field_and_names_stay_text(alone):
    model = own_model()
    (page,) = alone(widgets.table_form(model))
    row = dict(TYPICAL)
    check(page, model, row)
    for change in [{"length": "7,25"}, {MARKUP: ""}, {"sex": ""}, {"length": ""}, {"mass": "-9e9"}]:
        type_in(page, change)
        check(page, model, row := row | change)
    assert "counts as 5.5" in page.look() and "outside −20 to 4000" in page.look()
    assert page.look().count(MARKUP) == 4  # A column, a category, the label and a class.
    assert page.root.locator("img, script").count() == 0

    page.named("length").fill("312")
    assert page.root.get_by_label("length").input_value() == "3.12"
    check(page, model, row | {"length": 3.12})
    page.press("Reset")
    check(page, model, TYPICAL)


def test_nonsense_gets_a_message_and_no_answer(alone):
    model = own_model()
    model.preprocessing.columns[2].fill = 10
    (page,) = alone(widgets.table_form(model))
    for text, message in {"heavy": "Not a number", "1,234": "Is that 1234 or 1.234?"}.items():
        type_in(page, {"mass": text})
        assert message in page.look() and "%" not in page.look()
        assert page.text("verdict") == "Correct “mass” to get an answer"
    box = page.root.get_by_label("mass")
    box.press("Home")
    box.press_sequentially("12")  # The caret stays where it is put.
    assert box.input_value() == "121,234" and "%" in page.look()


def test_of_many_classes_the_likeliest_are_listed(alone):
    model = own_model([f"kind {i}" for i in range(30)])
    (page,) = alone(widgets.table_form(model))
    shares = model.classify(model.preprocessing.encode([TYPICAL]))[0].probabilities
    assert page.probabilities()[0] == sorted(shares, key=shares.get, reverse=True)[:12]
    assert "and 18 others" in page.look()


def test_chapter_23s_form_keeps_its_answer_in_sight_on_a_phone(on_site):
    page = on_site(widgets.TableForm, color_scheme="dark", **PHONE)
    before, first = page.probabilities()[1], page.root.locator("input").first
    first.evaluate("box => box.scrollIntoView({block: 'center'})")
    first.fill(str(page.stored["given"]["columns"][0]["high"]))
    assert abs(page.probabilities()[1] - before).max() > 0.001
    assert 0 < page.named("answer").bounding_box()["y"] < PHONE["viewport"]["height"] - 20
    assert page.root.locator("section").evaluate(OVERHANG) <= 0


def test_python_reads_and_sets_the_entries(tmp_path):
    own_model().save(tmp_path / "mine")
    form = widgets.table_form(tmp_path / "mine")
    assert form.row == TYPICAL
    form.entries = [3.5, "", "", "m"]
    assert list(form.row.values()) == ["3.5", "", "", "m"]
    for entries, message in [(["1"], "list of 4"), (["1", "moon", "2", "m"], "must be one of")]:
        with pytest.raises(ValueError, match=message):
            form.entries = entries


def test_a_model_that_will_not_do_is_refused():
    with pytest.raises(ValueError, match="needs a model of a table.*handwriting"):
        widgets.table_form("digits")
    with pytest.raises(TypeError, match="must be a Classifier"):
        widgets.table_form(own_model().network)
    first = asdict(own_model().preprocessing.columns[0])
    columns = [NumberColumn(**first | {"name": str(i)}) for i in range(1001)]
    wide = TableEncoding(columns, "y", [*map(str, range(1001)), "y"])
    with pytest.raises(ValueError, match="at most 1,000 fields"):
        widgets.table_form(cl.Classifier(cl.Network([cl.Dense(2)], 1001), ["a", "b"], wide))
