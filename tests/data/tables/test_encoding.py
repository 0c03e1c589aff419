import json

import numpy as np
import pytest

from cnnlib import DataError
from cnnlib.data.tables import TableEncoding, read_table
from cnnlib.data.tables.columns import CategoryColumn, NumberColumn

TRAINING = """id,size,weight,colour,same,kind
1,1,1000,red,7,5
2,1,3000,Red,7,6
3,3,1000,blue,7,5
4,3,3000,blue,7,6
"""
# This is the form kept in model files, so it must go on loading as it is.
SETTINGS = json.loads("""{
"columns": [
  {"kind": "number", "name": "size", "mean": 2, "spread": 1, "fill": 2, "low": 1, "high": 3},
  {"kind": "number", "name": "weight", "mean": 2000, "spread": 1000, "fill": 2000,
   "low": 1000, "high": 3000},
  {"kind": "category", "name": "colour", "categories": ["blue", "red"], "shares": [0.5, 0.5]}],
"label": "kind", "layout": ["id", "size", "weight", "colour", "same", "kind"]}""")
INPUTS = [[0.5, -0.75, 1, 0]]


@pytest.fixture
def encoding():
    return TableEncoding.from_settings(SETTINGS)


def test_what_is_learned(write):
    fitted = TableEncoding.fit(read_table(write(TRAINING)))
    assert json.loads(json.dumps(fitted.settings())) == SETTINGS
    assert fitted.input_shape == (4,)


def test_only_the_rows_given_are_learned_from(write):
    table = read_table(write(TRAINING + "5,9,,green,8,5\n"))
    fitted = TableEncoding.fit(table[:4])
    assert fitted.settings() == SETTINGS
    assert fitted.dataset(table[4:]).inputs.tolist() == [[7, 0, 0.5, 0.5]]


@pytest.mark.parametrize(
    "text",
    [
        "size,weight,colour\n2.5,1250,blue\n",
        "Colour;note;WEIGHT;size\r\nBlue;a, b;1.250;2,5",
        "New pets\n\nkind,colour,size,weight\n,blue,2.5,1250\n",
        "size,weight,colour,kind\n2.5,1250,blue\n",
        "size,weight,colour,kind\n2.5,1250,blue,\n",
        "size;weight;colour\n2,500;1,250;blue\n",
        "2.5,1250,blue",
        "2,5;1250;blue;",
        "2.5 1250 blue",
        "9\t2.5\t1250\tblue\t7\n",
        "9,2.5,1250,blue,7,6\n",
    ],
)
def test_one_row_in_any_dialect(write, encoding, text):
    assert encoding.read(write(text)).tolist() == INPUTS


@pytest.mark.parametrize("text", ["x\n1,5\n2\n", "1.5\n2\n", "X\n1.5\n2", "1,5\n2,0\n"])
def test_a_model_of_one_column(write, text):
    encoding = TableEncoding([NumberColumn("x", 0, 1, 0, 0, 3)], "y", ["x", "y"])
    if text == "1,5\n2,0\n":
        # These are also two whole rows of the training file, and are read as such.
        assert encoding.read(write(text)).tolist() == [[1], [2]]
    else:
        assert encoding.read(write(text)).tolist() == [[1.5], [2]]


def test_a_model_trained_with_no_header_goes_by_position(write):
    encoding = TableEncoding.fit(read_table(write("1,10,a\n3,30,b\n1,30,a\n3,10,b\n")))
    for text in "3,10\n", "x,y\n3,10\n", "x,y,z\n3,10,a\n", "column 2,column 1\n10,3\n":
        assert encoding.read(write(text)).tolist() == [[1, -1]]


def test_strange_names_above_words_are_not_taken_for_a_row(write):
    rows = "sun,hot,no\nrain,mild,yes\nsun,mild,yes\nrain,hot,no\n"
    encoding = TableEncoding.fit(read_table(write("sky,heat,play\n" + rows)))
    assert encoding.read(write("rain,hot\n")).tolist() == [[1, 0, 1, 0]]
    with pytest.raises(DataError, match="lacks 'sky', 'heat'"):
        encoding.read(write("ciel,chaleur\nrain,hot\n"))


def test_names_that_differ_only_in_case_are_not_mixed_up(write):
    encoding = TableEncoding.fit(read_table(write("x,X,y\n1,10,a\n3,30,b\n1,30,a\n3,10,b\n")))
    assert encoding.read(write("X,x\n10,3\n")).tolist() == [[1, -1]]
    with pytest.raises(DataError, match="lacks"):
        encoding.read(write("x,z\n10,3\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("size,colour\n1,red\n", "lacks 'weight'"),
        ("a,b,c\n1,1000,red\n", "lacks 'size', 'weight', 'colour'"),
        ("1,1000\n", "has 2 columns.*needs 3"),
        ("size,weight,colour\n", "no rows"),
        ("size,weight,colour\n1,heavy,red\n", "line 2, in 'weight': 'heavy'"),
        ("size;weight;colour\n1;1,250;red\n", "could be 1.25 or 1250"),
    ],
)
def test_files_that_do_not_match(write, encoding, text, message):
    encoding.columns[1].low = encoding.columns[1].fill = 0
    with pytest.raises(DataError, match=message):
        encoding.read(write(text))


def test_rows_at_fault_are_named_and_the_rest_are_done(write, encoding):
    path = write("size,weight,colour\n1,x,red\n\n2.5,1250,blue\n1,2\n99,,green\n")
    errors, remarks = [], []
    found = encoding.read_rows(path, errors.append, remarks.append)
    assert found.inputs.tolist() == [*INPUTS, [10, 0, 0.5, 0.5]]
    assert (found.rows, found.lines) == ([2, 4], [4, 6])
    assert len(errors) == 2 and "line 2" in errors[0] and "line 5" in errors[1]
    assert "far outside" in remarks[0] and "'green' on line 6" in remarks[1]


def test_labels_take_the_models_spelling(write, encoding):
    path = write("Kind,size,weight,colour\n5.0,2.5,1250,blue\nNA,1,1,red\n7,1,1,red\n")
    inputs, labels = encoding.read_labelled(path, class_names=["5", "6"])
    assert inputs[:1].tolist() == INPUTS and labels == ["5", "7"]
    assert encoding.read_labelled(path, class_names=["5", "NA"])[1] == ["5", "NA", "7"]
    path = write("size,weight,colour,answer\n1,1,red,6\n")
    assert encoding.read_labelled(path, "answer")[1] == ["6"]
    with pytest.raises(DataError, match="Name it 'kind'"):
        encoding.read_labelled(path)


def test_rows_as_dicts(encoding):
    rows = [
        {"Size": "2,5", "weight": 1250, "colour": "BLUE", "other": 1},
        {"size": None, "weight": float("nan"), "colour": ""},
    ]
    assert encoding.encode(rows).tolist() == [*INPUTS, [0, 0, 0.5, 0.5]]
    rows = [{"size": 2.125, "weight": 1, "colour": ""}, {"size": "2,5", "weight": 1, "colour": ""}]
    assert encoding.encode(rows)[:, 0].tolist() == [0.125, 0.5]
    with pytest.raises(DataError, match="Row 1 lacks 'weight'"):
        encoding.encode([{"size": 1}])
    with pytest.raises(DataError, match="Row 1, in 'size': 'big'"):
        encoding.encode([{"size": "big"}])


def test_a_wild_value_does_not_flatten_the_others():
    values = np.random.default_rng(0).normal(5, 1, 50)
    column = NumberColumn.fit("x", np.append(values, 1e90))
    assert (column.mean, column.spread) == pytest.approx((values.mean(), values.std()))
    assert column.encode(np.array([1e90])).item() == pytest.approx(10)


def test_only_the_commonest_categories_get_an_input():
    words = [f"town {i}" for i in range(500)] * 5 + ["town 499"]
    column = CategoryColumn.fit("town", np.array(words, object))
    assert column.size == 100 and not column.strangers(np.array(["town 499"], object))


@pytest.mark.parametrize(
    "change",
    [
        {"columns": []},
        {"columns": 3},
        {"columns": [{"kind": "date"}]},
        {"columns": [{**SETTINGS["columns"][0], "spread": 0}]},
        {"columns": [{**SETTINGS["columns"][0], "mean": "2"}]},
        {"columns": [{**SETTINGS["columns"][2], "shares": [1]}]},
        {"columns": [SETTINGS["columns"][0]] * 2},
        {"label": None},
        {"shape": [1, 3, 3]},
        {"shape": [-2, -2]},
        {"layout": ["size"]},
    ],
)
def test_settings_that_make_no_sense(change):
    with pytest.raises(DataError, match="not the settings"):
        TableEncoding.from_settings(SETTINGS | change)


def test_a_lopsided_columns_gap_gets_its_median_and_a_wild_value_sets_no_scale():
    usual = np.arange(40.0) ** 2
    column = NumberColumn.fit("x", np.r_[usual, np.nan, 1e9])
    assert (column.mean, column.spread) == pytest.approx((usual.mean(), usual.std()))
    assert (column.fill, column.low, column.high) == (20**2, 0, 39**2)
    inputs = column.encode(np.array([np.nan, 20**2, 1e9, -1e9]))[:, 0]
    assert inputs[0] == inputs[1] and inputs[2:] == pytest.approx([10, -10])
