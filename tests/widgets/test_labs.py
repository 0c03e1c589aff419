"""The labs' Python side, with no browser."""

import html
import io
import re

import numpy as np
import pytest
from bs4 import BeautifulSoup
from PIL import Image
from scipy.signal import correlate2d

import cnnlib as cl
from booktools.notebooks import BOOK, cells
from cnnlib.kernels import KERNELS
from cnnlib.widgets import labs

MARKUP = "</script><b>"


def news(lab):
    return BeautifulSoup(lab.news.value, "html.parser").get_text()


@pytest.mark.parametrize("kind", [labs.Timing, labs.Filtering, labs.Training])
def test_notebook_stores_the_labs_picture_and_how_to_run_it(kind):
    notebook = BOOK / "labs" / f"{kind.picture_file().stem}.ipynb"
    [output] = cells(notebook, "code")[-1]["outputs"]
    stored = BeautifulSoup("".join(output["data"]["text/html"]), "html.parser")
    assert "Run All Cells" in stored.get_text() and stored.img["alt"] == kind.alt
    assert len(stored.img["src"]) > kind.picture_file().stat().st_size


@pytest.mark.parametrize(
    ("sizes", "reason"),
    [
        ((0, 5, 5), "at least 1"),
        ((-5, -5, 5), "at least 1"),
        ((2200, 2200, 2200), "10,648,000,000 multiply-adds"),
        ((5000, 1, 5000), "25,010,000 numbers"),
        ((10**30, 1, 1), "Too large"),
    ],
)
def test_timing_refuses_sizes_past_its_limits(sizes, reason):
    lab = labs.Timing()
    lab.examples.value, lab.inputs.value, lab.neurons.value = sizes
    lab.measure()
    assert reason in news(lab) and not lab.times and not lab.go.disabled


@pytest.mark.parametrize("name", KERNELS)
def test_filtering_agrees_with_scipy_over_two_passes(name):
    lab = labs.Filtering()
    lab.kernel.value, lab.passes.value = name, 2
    assert lab.view.value == ("signed" if "edges" in name else "colour")
    lab.view.value = "colour"
    expected = lab.image
    for _ in range(2):
        expected = [correlate2d(channel, KERNELS[name], "valid") for channel in expected]
    np.testing.assert_allclose(lab.output, expected, atol=1e-3)


def test_filtering_survives_extreme_weights_and_a_tiny_picture():
    file = io.BytesIO()
    Image.new("RGB", (30, 4), "white").save(file, "PNG")
    tiny, lab = labs.Filtering(file), labs.Filtering()
    tiny.passes.value, lab.passes.value, lab.view.value = 2, 10, "signed"
    assert "leaving nothing" in news(tiny)
    for weight in 0, 1e9:
        for box in lab.weights:
            box.value = weight
        assert np.isfinite(lab.output).all() and lab.kernel.value == "your own"


@pytest.fixture(scope="module")
def digits():
    some = cl.data.mnist()[0][:1000]
    return cl.data.Dataset(some.inputs, some.labels, [f"{MARKUP}{i}" for i in range(10)])


def train(lab, **settings):
    for name, value in settings.items():
        getattr(lab, name).value = value
    lab.start()
    lab.thread.join()
    assert lab.halt.disabled and not lab.go.disabled
    return news(lab)


def test_training_matches_a_plain_trainer_and_keeps_names_as_text(digits):
    def make():
        return cl.dense_network([(1, 28, 28), 12, 10])

    lab = labs.Training(digits, {MARKUP: make})
    said = train(lab, optimizer="SGD with momentum", learning_rate=0.03, batch_size=256, epochs=3)
    rest, validation = digits.split(100)
    trainer = cl.Trainer(make(), cl.SoftmaxCrossEntropy(), cl.SGD(0.03, momentum=0.9))
    history = trainer.fit(rest, 3, 256, progress=False)
    assert lab.runs[0].trainer.history.step_loss == pytest.approx(history.step_loss)
    assert f"{trainer.evaluate(validation).accuracy:.1%} of the 100 validation" in said
    assert re.search(rf"read {MARKUP}\d as {MARKUP}\d", said)
    assert html.escape(MARKUP) in lab.table.value and MARKUP not in lab.table.value


@pytest.mark.filterwarnings("error")
def test_training_runs_on_the_engine_that_it_is_given(digits, adapter):
    both = [labs.Training(digits[:100], engine=engine) for engine in ("webgpu", None)]
    for lab in both:
        train(lab, network="no hidden layer")
    ours, plain = (lab.runs[-1].trainer for lab in both)
    assert ours.network.engine.adapter is adapter
    np.testing.assert_allclose(ours.history.step_loss, plain.history.step_loss, rtol=1e-4)


def test_each_way_of_going_wrong_gets_its_advice(digits):
    networks = {
        "linear": lambda: cl.dense_network([(1, 28, 28), 30, 30, 30, 10], cl.Identity()),
        "misfit": lambda: cl.dense_network([4, 10]),
    }
    lab = labs.Training(digits, networks)
    assert "learning rate is too high" in train(lab, optimizer="SGD", learning_rate=1000)
    assert "shot up" in train(lab, network="no hidden layer", batch_size=256)
    assert "little better than guessing" in train(lab, learning_rate=0.0001)
    assert "(1, 28, 28)" in train(lab, network="misfit").replace("900, ", "")


def test_training_refuses_what_it_cannot_use(digits):
    with pytest.raises(cl.DataError, match="images"):
        labs.Training(cl.data.iris())
    with pytest.raises(TypeError, match="a function that makes"):
        labs.Training(digits, {"mine": cl.dense_network([4, 10])})
