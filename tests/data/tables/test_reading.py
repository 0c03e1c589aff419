import math
from pathlib import Path

import numpy as np
import pytest

from cnnlib import DataError
from cnnlib.data.shipped import FILES, iris
from cnnlib.data.tables import read_table, records
from cnnlib.data.tables.cells import readings

FAULTS = Path(__file__).parents[2] / "faults" / "tables"
HEADER = ["größe", "weight (€)", "colour", "espèce"]
ROWS = [
    ["1.5", "1200.5", "red", "chat"],
    ["-2.25", "13000", "dark blue", "maïs"],
    ["", "950.25", "red", "chat"],
    ["0.125", "2100", "", "maïs"],
    ["4", "7", "dark blue", "chat"],
    ["5.125", "8", "red", "maïs"],
]
VALUES = [
    [1.5, -2.25, math.nan, 0.125, 4, 5.125],
    [1200.5, 13000, 950.25, 2100, 7, 8],
    ["red", "dark blue", "red", "", "dark blue", "red"],
]


def saved(separator=",", rows=(HEADER, *ROWS), cell=str, end="\n"):
    return "".join(separator.join(map(cell, row)) + end for row in rows)


def comma(cell):
    return cell.replace(".", ",")


CLEAN = saved()
WAYS = {
    "clean": CLEAN,
    "semicolons": saved(";"),
    "tabs": saved("\t"),
    "bars": saved("|"),
    "decimal commas": saved(";", cell=comma),
    "decimal commas and tabs": saved("\t", cell=comma),
    "quoted decimal commas": saved(cell=lambda cell: f'"{comma(cell)}"'),
    "spaces after separators": saved(", "),
    "spaces before quotes": saved(", ", cell=lambda cell: f'"{cell}"'),
    "spaces round cells": saved(cell=lambda cell: f" {cell} "),
    "CRLF": saved(end="\r\n"),
    "CR": saved(end="\r"),
    "Excel's hint": "sep=;\r\n" + saved(";", cell=comma),
    "title": "Pets, 2024\n\n" + CLEAN,
    "title and semicolons": "Pets, 2024\n" + saved(";", cell=comma),
    "padded title": "Pets;;;\nRows;6;;\n;;;\n" + saved(";"),
    "notes": "# one\n# two\nExported,today\n" + CLEAN + "# end\n",
    "groups of columns": "body,body,look,\n" + CLEAN,
    "units": saved(rows=[HEADER, ["cm", "kg", "", "-"], *ROWS]),
    "dashes for units": saved(rows=[HEADER, ["-"] * 4, *ROWS]),
    "empty rows": saved(end="\n\n  \n,,,\n"),
    "trailing separators": saved(end=",,\n"),
    "trailing separators below the header": saved(rows=[HEADER]) + saved(rows=ROWS, end=",\n"),
    "a note beside the table": saved(end=",,\n").replace("chat,,", "chat,,check", 1),
    "header again": saved(rows=[HEADER, *ROWS[:3], HEADER, *ROWS[3:]]),
    "totals": CLEAN + "Total,17265.75,,6\n",
    "thousands": CLEAN.replace("1200.5", '"1,200.5"').replace("13000", '"13,000"'),
    "thousands points": saved(";", cell=comma).replace("13000", "13.000"),
    "thousands spaces": saved(";", cell=comma).replace("13000", "13\xa0000 €"),
    "exponents": CLEAN.replace("13000", "1.3E+04"),
    "line break in a cell": CLEAN.replace("dark blue", '"dark\nblue"'),
    "named gaps": saved(cell=lambda cell: cell or "NA"),
    "other gaps": saved(cell=lambda cell: cell or "?"),
    "labels in other spellings": CLEAN.replace("chat", " Chat ", 1),
    "rows with no label": CLEAN + "1,2,red,\n1,2,red,?\n1,2,red,n/a\n",
    "pandas's index": saved(rows=[["", *HEADER], *([str(i), *r] for i, r in enumerate(ROWS))]),
}


def assert_clean(table):
    np.testing.assert_equal([list(values) for values in table.columns.values()], VALUES)
    assert [table.class_names[label] for label in table.labels] == ["chat", "maïs"] * 3


@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_saving_gives_the_clean_table(write, way):
    table = read_table(write(WAYS[way]))
    assert_clean(table)
    assert [*table.columns, table.label] == HEADER


@pytest.mark.parametrize("title", ["", "Pets\n\n", "Pets;;;\n"])
def test_no_header(write, title):
    table = read_table(write(title + saved(";", ROWS, comma)))
    assert_clean(table)
    assert table.layout == ["column 1", "column 2", "column 3", "column 4"]


def test_a_first_example_with_gaps_is_not_taken_for_a_title(write):
    assert len(read_table(write("1.5,,,a\n2,3,4,b\n5,3,1,a\n6,2,2,b\n"))) == 4


def test_iris_is_as_numpy_reads_it():
    table = read_table(FILES / "iris.csv")
    inputs = np.column_stack(list(table.columns.values()))
    np.testing.assert_array_equal(inputs.astype(np.float32), iris().inputs)
    np.testing.assert_array_equal(table.labels, iris().labels)


@pytest.mark.parametrize(
    "header", ["0,1,2,3", "0,1,2,y", "400,410,420,y", "2019,2020,x,y", "x,z,2020,y"]
)
def test_names_that_are_numbers(write, header):
    rows = "".join(f"{9 - i}.5,0.{i},{i % 3}.25,{i % 2}\n" for i in range(8))
    table = read_table(write(f"{header}\n{rows}"))
    assert table.layout == header.split(",") and len(table) == 8


def test_words_alone(write):
    rows = "sun,hot,no\nrain,mild,yes\nsun,mild,yes\nrain,hot,no\n"
    assert len(read_table(write(rows))) == len(read_table(write("sky,heat,play\n" + rows))) == 4


def test_a_doubtful_header_can_be_settled(write):
    path = write("3,2,c\n" + "4,2,a\n2,1,b\n" * 3)
    with pytest.raises(DataError, match="line 1: this could be a header or an example.*'c'"):
        read_table(path)
    assert [len(read_table(path, header=header)) for header in (True, False)] == [6, 7]


@pytest.mark.parametrize("label", ["kind", " KIND", 1, "1"])
def test_the_label_by_name_or_number(write, label):
    table = read_table(write("Kind,x,y\na,1,2\nb,3,4\na,5,7\nb,6,9\n"), label)
    assert (table.label, list(table.columns)) == ("Kind", ["x", "y"])


@pytest.mark.parametrize(
    ("labels", "classes", "rows"),
    [
        ("5 5.0 10 10.00 NA", ["5", "10"], 4),
        ("None Mild None Mild", ["Mild", "None"], 4),
        ("NA EU NA EU AS AS", ["AS", "EU", "NA"], 6),
        ("cat dog cat dog cat dog NA", ["cat", "dog"], 6),
        ("y y y Y n n", ["n", "y"], 6),
        ("A a A a A a", ["A", "a"], 6),
        ("- + - +", ["+", "-"], 4),
    ],
)
def test_classes(write, labels, classes, rows):
    text = "x,y\n" + "".join(f"{i}.5,{label}\n" for i, label in enumerate(labels.split()))
    table = read_table(write(text))
    assert (table.class_names, len(table)) == (classes, rows)


def test_ids_and_free_text_are_left_out_and_grades_are_words(write):
    text = "PassengerId,note,ticket,children,x,x,y\n" + "".join(
        f"{i * 7},note {i},{'PC ' * (i % 3 == 0)}{i},{['0', '1', '3+'][i % 3]},{i},.{i},{i % 2}\n"
        for i in range(30)
    )
    remarks = []
    table = read_table(write(text), say=remarks.append)
    assert list(table.columns) == ["children", "x", "x (2)"]
    assert list(table.columns["children"][:3]) == ["0", "1", "3+"]
    assert "'PassengerId', 'note', 'ticket'" in remarks[-1]


def test_a_class_of_one_row_is_remarked_on(write):
    remarks = []
    read_table(write("x,y\n1,cat\n2,cat\n3,dog\n4,dog\n5,dgo\n"), say=remarks.append)
    assert remarks == ["The class 'dgo' has one row, on line 6. Is it a typo?"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("950.25", "95O.25"), r"line 4, in 'weight \(€\)': '95O.25' is not a number"),
        (CLEAN.replace("1.5", "about 1.5"), "line 2, in 'größe': 'about 1.5' is not a number"),
        (CLEAN.replace("950.25", "inf"), "line 4.*'inf' is not a number"),
        (CLEAN.replace("950.25", "1e999"), "line 4.*'1e999' is beyond"),
        (CLEAN.replace(",950.25", ""), "line 4.*3 cells, but the table has 4"),
        (CLEAN.replace("950.25", "950,25"), "line 4.*5 cells, but the table has 4"),
        (CLEAN.replace("7,dark blue,", '7,dark blue,"'), "line 6: a quote"),
        ("x,y,kind\n" + "1,5,2,5,a\n3,5,4,5,b\n" * 3, "line 1: there are 3 cells.*semicolons"),
        ("x;y\n1.234;a\n950;b\n2;a\n3;b\n", "line 2, in 'x': '1.234' could be 1.234 or 1234"),
        ('x,y\n"1,234",a\n950,b\n2,a\n3,b\n', "line 2, in 'x': '1,234' could be 1.234 or 1234"),
        ("x,z,y\n" + "".join(f"{i}.5 cm,1,{i % 2}\n" for i in range(20)), "'0.5 cm' is not a n"),
        ("x,y\n" + "".join(f"{i}.5,{i}.25\n" for i in range(30)), "is a quantity"),
        ("x,y\n" + "".join(f"{i}.5,n{i}\n" for i in range(30)), "30 different values"),
        ("x,y\n1,a\n2,a\n", "is always 'a'"),
        ("x,y\n1,\n2,\n", "no labels in 'y'"),
        ("x,y\n", "no rows below"),
        ("x\n1\n2\n", "only one column"),
        ("", "is empty"),
        (",,\n,,\n", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a table of text"),
        (b"PK\x03\x04\x14\0\x06\0", "cannot be read as a workbook"),
        ("1," * 10_001, "over the limit of 10,000"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_refusals_name_the_cause(write, content, message):
    with pytest.raises(DataError, match=message):
        read_table(write(content))


def test_files_and_labels_that_cannot_be_used(write, tmp_path, monkeypatch):
    with pytest.raises(DataError, match="cannot be read"):
        read_table(tmp_path / "absent.csv")
    for label in "size", 0, 5:
        with pytest.raises(DataError, match="no column.*'colour'.*from 1 to 4"):
            read_table(write(CLEAN), label)
    monkeypatch.setattr(records, "MOST_BYTES", 100)
    with pytest.raises(DataError, match="over the limit"):
        read_table(write(CLEAN))


def test_the_quick_way_to_read_a_number_agrees_with_the_thorough_one():
    rng = np.random.default_rng(0)
    for _ in range(3000):
        text = "".join(rng.choice(list("0011259.,- "), rng.integers(1, 7)))
        np.testing.assert_equal(readings(text), readings(text + "\t"), text)


def test_a_column_called_label_is_the_label_unless_another_is_named(write):
    path = write("x,Label,y\n1,a,p\n2,b,p\n3,a,q\n4,b,q\n")
    assert (read_table(path).label, read_table(path, "y").label) == ("Label", "y")


def test_a_workbook_is_read_as_its_csv():
    book, text = read_table(FAULTS / "iris.xlsx"), read_table(FILES / "iris.csv")
    inputs = [np.column_stack(list(table.columns.values())) for table in (book, text)]
    assert np.sum(inputs[0] != inputs[1]) == 3  # UCI's copy, with its three known slips.
    np.testing.assert_array_equal(book.labels, text.labels)
    assert book.lines[0] == 4


@pytest.mark.parametrize("step", [1, 7, -3])
@pytest.mark.parametrize("name", ["ref", "customer_no"])
def test_numbers_that_rise_or_fall_down_the_file_are_left_out(write, name, step):
    rows = [f"{i % 7}.5,{1000 + i * step + i // 9 * step},{i // 4},{i % 2}\n" for i in range(60)]
    assert list(read_table(write(f"x,{name},age,y\n" + "".join(rows))).columns) == ["x", "age"]


@pytest.mark.parametrize("copy", ["{y}", "code {y}", "{y}.{i}1", "{slip}"])
def test_a_column_that_gives_the_label_is_named(write, copy):
    rows = [(i, i % 3, (i + (i == 5)) % 3) for i in range(90)]
    text = "".join(f"{i * 7 % 11},{copy.format(i=i, y=y, slip=s)},{y}\n" for i, y, s in rows)
    remarks = []
    read_table(write("x,copy,y\n" + text), say=remarks.append)
    assert remarks[-1].startswith("'copy' alone gives the label")


def test_honest_columns_are_not_accused():
    remarks = []
    for path in FILES / "iris.csv", FILES / "wine.csv", FAULTS / "rare-class.csv":
        read_table(path, say=remarks.append)
    assert remarks == []


def test_a_split_keeps_each_class_in_proportion_and_twins_together(write):
    rows = [f"{i % 50}.5,{'red' if i < 50 else 'RED'},{'ab'[i % 50 < 10]}\n" for i in range(100)]
    table = read_table(write("x,colour,y\n" + "".join(rows) + "99,red,c\n"))
    for seed in range(3):
        training, held_out = table.split(0.2, seed)
        assert not set(training.columns["x"]) & set(held_out.columns["x"])
        assert np.bincount(held_out.labels).tolist() == [16, 4]
        assert np.bincount(training.labels).tolist() == [64, 16, 1]
    assert set(table.split(seed=0)[1].lines) != set(table.split(seed=1)[1].lines)
    with pytest.raises(DataError, match="No class has two different rows"):
        read_table(write("x,y\n1,a\n1,a\n2,b\n2,b\n")).split()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("12%", 0.12), ("12,5 %", 0.125), ("$1,234.50", 1234.5), ("1.234,5 €", 1234.5)],
        *[("£7", 7), ("-¥7", -7), ("−2.5", -2.5), ("1 234.5", 1234.5), ("1'234.5", 1234.5)],
        *[("1.5e-3", 0.0015), ("2,5E2", 250), (".5", 0.5), ("+3.", 3)],
    ],
)
def test_each_way_of_writing_a_number_gives_its_value(text, value):
    assert {reading for reading in readings(text) if not math.isnan(reading)} == {value}
