"""A model with each kind of column, and a comparison of its form with Python."""

from numpy.testing import assert_allclose

import cnnlib as cl
from cnnlib.data.tables import TableEncoding
from cnnlib.data.tables.columns import CategoryColumn, NumberColumn

MARKUP = "</script>' onclick='x\"&amp;<img src=x>"
TYPICAL = {"length": "5.5", MARKUP: MARKUP, "mass": "1200", "sex": "f"}


def own_model(class_names=("cat", MARKUP, "__proto__")):
    """It is untrained, so that its probabilities are far from 0 and 1, and show any slip."""
    columns = [
        NumberColumn("length", mean=5, spread=2, fill=5.5, low=1.5, high=9),
        CategoryColumn(MARKUP, ["north", MARKUP, "west"], [0.2, 0.5, 0.3]),
        NumberColumn("mass", mean=1500, spread=900, fill=1200, low=-20, high=4000),
        CategoryColumn("sex", ["", "f", "m"], [0.1, 0.5, 0.4]),
    ]
    encoding = TableEncoding(columns, f"{MARKUP}?", [*TYPICAL, f"{MARKUP}?"])
    network = cl.Network([cl.Dense(6), cl.Tanh(), cl.Dense(len(class_names))], 8)
    return cl.Classifier(network, class_names, encoding)


def type_in(page, entries):
    for name, entry in entries.items():
        field = page.root.get_by_label(name, exact=True)
        if field.evaluate("field => field.localName") == "select":
            field.select_option(value=entry)
        else:
            field.fill(entry)


def check(page, model, row):
    [expected] = model.classify(model.preprocessing.encode([row]))
    names, shown = page.probabilities()
    assert names == model.class_names and page.text("answer") == expected.label
    assert_allclose(shown, list(expected.probabilities.values()), atol=0.00051)
