"""A number that can be read two ways is read as fits its column."""

import numpy as np
import pytest

from cnnlib.data.shipped import FILES
from cnnlib.data.tables import TableEncoding, read_table
from cnnlib.data.tables.cells import as_text, readings
from cnnlib.data.tables.columns import NumberColumn


@pytest.mark.parametrize(
    ("low", "median", "high", "text", "value"),
    [
        *[(11, 13, 15, "14%", 14), (0, 5, 100, "60 %", 60), (0, 50, 100, "100%", 100)],
        *[(0, 0.5, 1, "14%", 0.14), (0, 0.5, 1, "2%", 0.02), (0.5, 3, 8, "2.125%", 2.125)],
        *[(278, 670, 1680, "1.300", 1300), (278, 670, 1680, "1,300", 1300)],
        *[(0, 20_000, 90_000, "1.300", 1300), (1, 2, 4, "1.300", 1.3), (1, 2, 4, "1,300", 1.3)],
        *[(0, 2, 5000, "1.300", 1.3), (278, 670, 1680, "1.3", 1.3)],
    ],
)
def test_typed_or_in_a_file(write, low, median, high, text, value):
    encoding = TableEncoding([NumberColumn("x", 0, 1e4, median, low, high)], "y", ["x", "z", "y"])
    for inputs in encoding.encode([{"x": text}]), encoding.read(write(f'x,z\n"{text}",2.5\n')):
        assert inputs.item() * 1e4 == pytest.approx(value)


def test_the_value_used_is_shown(write):
    wines = read_table(FILES / "wine.csv")
    encoding, remarks = TableEncoding.fit(wines), []
    row = {name: str(values[0]) for name, values in wines.columns.items()}
    typed = row | {"alcohol": "14%", "proline": "1.300"}
    inputs = encoding.read(write(f"{','.join(typed)}\n{','.join(typed.values())}"), remarks.append)
    np.testing.assert_allclose(inputs, encoding.encode([row | {"alcohol": 14, "proline": 1300}]))
    assert remarks == [
        "In 'alcohol': '14%' is read as 14.",
        "In 'proline': '1.300' is read as 1300.",
    ]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1065 735 1480 1.300", [1065, 735, 1480, 1300]),
        ("13.2 12.5 14.1 14%", [13.2, 12.5, 14.1, 14]),
        ("0.13 0.2 0.1 14%", [0.13, 0.2, 0.1, 0.14]),
        ("13% 20% 0 14%", [0.13, 0.2, 0, 0.14]),
        ("1065.125 7350.5 1480.25 1.300", [1065.125, 7350.5, 1480.25, 1.3]),
        ("4.125 5.250 9999 6.300", [4.125, 5.25, 9999, 6.3]),
    ],
)
def test_in_training_the_other_cells_decide(write, cells, values):
    rows = [f"{cell},2.5,{i % 2}\n" for i, cell in enumerate(cells.split())]
    assert read_table(write("x,z,y\n" + "".join(rows))).columns["x"] == pytest.approx(values)


@pytest.mark.parametrize("value", [1.234, -12.125, 1300.0, 1e-7, 1.5e300, 1.2e20, 0.1])
def test_a_float_from_python_or_a_workbook_has_one_reading(value):
    assert {one for one in readings(as_text(value)) if one == one} == {min(value, 1e300)}
