"""The Python side: what is stored, what is refused, and what the front end is sent."""

import html
import json
import re

import numpy as np
import pytest

import cnnlib as cl
from cnnlib import widgets
from cnnlib.style import COLORS
from cnnlib.widgets import scripts, shipped

IMAGE = np.arange(12).reshape(3, 4)
LAYERS = [([[1, 2]], [0]), ([[3]], [0])]


def stored_state(explorer):
    return json.loads(html.unescape(re.search("data-state='(.*?)'", explorer.stored_html())[1]))


def test_an_output_is_small_and_says_to_run_the_cell():
    data, _ = widgets.FeatureMaps()._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in data
    assert "Run this cell" in data["text/plain"] and "Run this cell" in data["text/html"]
    assert len(data["text/html"]) < 1000 and "<script" not in data["text/html"]
    assert data["text/html"] == widgets.FeatureMaps().stored_html()


def test_large_weights_reach_a_live_widget_but_not_the_notebook():
    explorer = widgets.FeatureMaps(cl.models.lenet(), cl.data.mnist()[1][:30])
    assert "data-state" not in explorer.stored_html()
    assert explorer.get_state()["given"]["layers"][7]["weight"]["shape"] == [500, 800]


def test_settings_are_synced_checked_and_separate():
    first, second = widgets.Windows(IMAGE, size=2), widgets.Windows(IMAGE)
    heard = []
    first.observe(lambda change: heard.append(change.new), "stride")
    first.set_state({"stride": 3})  # as the front end does
    first.padding = np.int64(1)
    with pytest.raises(ValueError, match="size must be from 1 to 5"):
        first.size = 6
    assert heard == [3]
    for state in first.get_state(), stored_state(first):
        assert (state["size"], state["stride"], state["padding"]) == (2, 3, 1)
    assert (second.size, second.stride, second.padding) == (3, 1, 0)


def other_network(*layers, shape=(1, 28, 28)):
    return cl.Network([*layers, cl.Flatten(), cl.Dense(10)], shape)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: widgets.DecisionLine([[1, 2, 3]], [0], [1, 1], 0), r"points must be shaped"),
        (lambda: widgets.DecisionLine([[1, 2]], [2], [1, 1], 0), "from 0 to 1"),
        (lambda: widgets.DecisionLine([[1, 2]], [1], [1, np.nan], 0), "finite"),
        (lambda: widgets.DecisionLine([[1, 2]], [1], [1, 1], 0, "ab"), "list of 2 names"),
        (
            lambda: widgets.LayerLoops([[1, 2]], [[1, 2, 3]], [0]),
            r"weights must be shaped \(1 to 5, 2",
        ),
        (lambda: widgets.Descent([0, 0], [1, 2], 0, 0.1), "all 0"),
        (lambda: widgets.Descent([1, 2], [1, 2], 0, -0.1), "learning_rate must be"),
        (lambda: widgets.Backpropagation([1, 2], 0, LAYERS[:1]), "two .weights, biases. pairs"),
        (lambda: widgets.Backpropagation([1], 0, LAYERS), "hidden weights must be shaped"),
        (lambda: widgets.XorTraining(activation="step"), "must be one of"),
        (lambda: widgets.SoftmaxLoss([1, 2], 2, ["a", "b"]), "label must be from 0 to 1"),
        (lambda: widgets.SoftmaxLoss([1, 1000], 0, ["a", "b"]), "scores must be from"),
        (lambda: widgets.OptimizerRace([1, 1], [1, 1], {"Eve": 1}), "must be one of"),
        (lambda: widgets.OptimizerRace([1, -1], [1, 1], {"Adam": 1}), "above 0"),
        (lambda: widgets.KernelEditor(image=np.full((9, 9), 255)), "Divide bytes by 255"),
        (lambda: widgets.Windows(IMAGE, stride=1.5), "whole number"),
        (lambda: widgets.ConvolutionGradients(IMAGE, np.eye(2), np.eye(2)), r"\(2, 3\)"),
        (lambda: widgets.ConvolutionGradients([[1]], np.eye(2), [[1]]), "does not fit"),
        (lambda: widgets.Im2col(IMAGE, stamps=IMAGE), r"stamps must be shaped \(4, 6\)"),
        (lambda: widgets.FeatureMaps(other_network(cl.BatchNorm())), "cannot run BatchNorm"),
        (lambda: widgets.FeatureMaps(other_network(shape=(3, 8, 8))), "one grey image"),
        (lambda: widgets.FilterHistory({0: np.ones((2, 1, 3, 3))}), "both"),
        (lambda: widgets.FilterHistory({0: np.ones((2, 1, 3, 3)), 5: IMAGE}, np.eye(9)), r"\[5\]"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_the_linker_understands_every_import_and_export():
    assert not re.findall(r"^\s*(?:import|export)\b.*", scripts.page_script(), re.M)


def test_colours_come_from_the_books_style_alone():
    sources = "".join(path.read_text("utf-8") for path in scripts.FRONT.rglob("*.*"))
    for color in COLORS.values():
        assert color in scripts.look() and color not in sources


def test_the_shipped_network_reads_digits():
    digits = cl.data.mnist()[1][:1000]
    assert (
        shipped.trained_network().predict(digits).argmax(axis=1) == digits.labels
    ).mean() > 0.985
