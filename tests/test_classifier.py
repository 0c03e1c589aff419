import io
import json

import numpy as np
import pytest
from PIL import Image

import cnnlib as cl
from cnnlib.apps.cost import multiply_adds, quickest_engine
from tests.pictures import COLOURS, write_folder


def colour_reader(engine="numpy"):
    """Name the strongest channel, and refuse what is far from pure red, green or blue."""
    network = cl.Network([cl.GlobalAvgPool2D(), cl.Dense(3)], (3, 8, 8), engine)
    network.load_state_dict({"1.weight": 20 * np.eye(3), "1.bias": [0.1, 0, -0.1]})
    novelty = cl.Novelty(np.eye(3, dtype=np.float32), 0.6)
    return cl.Classifier(network, list(COLOURS), cl.data.Photo(8), novelty)


@pytest.fixture
def photos(tmp_path):
    return write_folder(tmp_path / "photos", count=4)


def test_the_answer_is_the_networks_or_none_of_these(photos, tmp_path):
    Image.new("RGB", (9, 9), "grey").save(grey := tmp_path / "grey.png")
    model, file = colour_reader(), photos / "grün/0.png"
    green, nothing = model.predict(file, grey)
    [expected] = cl.softmax(model.network.predict(model.preprocessing.read(file)[None]))
    assert list(green.probabilities.values()) == pytest.approx(expected, abs=1e-6)
    assert (green.label, green.file) == ("grün", str(file))
    assert green.confidence == pytest.approx(expected[1])
    assert (nothing.label, nothing.guess) == (None, "red")
    assert model.predict(io.BytesIO(file.read_bytes()))[0].probabilities == green.probabilities


def test_a_saved_model_answers_the_same_on_every_engine(photos, tmp_path, engine):
    model = colour_reader()
    model.save(tmp_path / "model")
    loaded = cl.load(tmp_path / "model", engine)
    assert (loaded.class_names, loaded.novelty.threshold) == (list(COLOURS), 0.6)
    for ours, theirs in zip(loaded.predict(photos), model.predict(photos), strict=True):
        assert ours.label == theirs.label
        assert ours.probabilities == pytest.approx(theirs.probabilities, abs=1e-5)


def test_an_unreadable_file_raises_unless_it_can_be_reported(photos):
    (photos / "blue/1.png").write_text("not a picture")
    with pytest.raises(cl.DataError, match="1.png"):
        colour_reader().predict(photos)
    faults = []
    answers = colour_reader().predict(photos, photos / "absent.png", on_error=faults.append)
    assert len(answers) == 11 and all(f"{answer.label}" in answer.file for answer in answers)
    assert "1.png" in faults[0] and "absent.png" in faults[1]


def test_classes_are_scored_by_name(tmp_path):
    colours = {"RED": COLOURS["red"], "Blue": COLOURS["blue"], "amber": (128, 128, 128)}
    root = write_folder(tmp_path, colours, count=4)
    (root / "RED/0.png").rename(root / "Blue/red.png")
    (root / "Blue/broken.png").write_text("")
    scores = colour_reader().evaluate(root)
    assert (scores.count, scores.accuracy, scores.refused) == (8, 7 / 8, 0)
    red, green, blue = scores.classes.values()
    assert (red.count, red.accuracy, red.precision) == (3, 1, 3 / 4)
    assert (green.count, green.accuracy, green.precision) == (0, None, None)
    assert (blue.count, blue.accuracy, blue.precision) == (5, 4 / 5, 1)
    assert (scores.unknown["amber"].count, scores.unknown["amber"].refused) == (4, 1)
    assert "87.50%" in repr(scores) and "amber (not in the model)" in repr(scores)


def test_the_wrong_kind_of_source_is_explained(photos, tmp_path):
    (table := tmp_path / "rows.csv").write_text("a,b\n1,x\n")
    with pytest.raises(cl.DataError, match="reads pictures"):
        colour_reader().evaluate(table)
    with pytest.raises(cl.DataError, match="none matches"):
        cl.load("digits").evaluate(photos)
    bare = cl.Classifier(colour_reader().network, "abc")
    with pytest.raises(cl.DataError, match="no preprocessing"):
        bare.predict(photos)


def test_parts_that_do_not_fit_are_refused(tmp_path):
    network = colour_reader().network
    with pytest.raises(cl.ShapeError, match="2 class names"):
        cl.Classifier(network, "ab")
    with pytest.raises(ValueError, match="same name"):
        cl.Classifier(network, "aab")
    with pytest.raises(cl.ShapeError, match="preprocessing makes"):
        cl.Classifier(network, "abc", cl.data.Photo(9))
    with pytest.raises(cl.ShapeError, match="last Dense"):
        cl.Classifier(network, "abc", novelty=cl.Novelty(np.eye(4), 0.5))

    class Mine(cl.data.Photo):
        pass

    with pytest.raises(cl.DataError, match="your own code"):
        cl.Classifier(network, "abc", Mine(8)).save(tmp_path / "model")


@pytest.mark.parametrize(
    "details",
    [
        {"class_names": "abc"},
        {"class_names": ["a", "b"]},
        {"preprocessing": {"kind": "os.system", "settings": {}}},
        {"preprocessing": {"kind": "photo", "settings": {"size": 10**9}}},
        {"preprocessing": {"kind": "table", "settings": {"columns": 3}}},
        {"preprocessing": {"kind": "handwriting", "settings": {"a": 1}}},
        {"novelty": {"threshold": 0.5}},
        {"novelty": "yes"},
    ],
)
def test_a_file_with_senseless_details_is_refused(tmp_path, details):
    cl.write_model(tmp_path / "model", colour_reader().network, details)
    with pytest.raises(cl.ModelFileError, match="as a classifier"):
        cl.load(tmp_path / "model")


def test_a_file_called_digits_comes_before_the_shipped_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cl.load("digits").class_names == list("0123456789")
    colour_reader().save("digits")
    assert cl.load("digits").class_names == list(COLOURS)


def test_the_export_carries_the_class_names(tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    model, inputs = colour_reader(), np.random.default_rng(0).random((2, 3, 8, 8), np.float32)
    model.export_onnx(tmp_path / "model.onnx")
    session = runtime.InferenceSession(tmp_path / "model.onnx")
    notes = session.get_modelmeta().custom_metadata_map
    assert json.loads(notes["class_names"]) == model.class_names
    [scores] = session.run(["outputs"], {"inputs": inputs})
    np.testing.assert_allclose(cl.softmax(scores), model.probabilities(inputs), atol=1e-5)


def test_only_a_large_job_is_worth_compiling():
    work = multiply_adds(cl.models.lenet())
    assert work == 520 * 24**2 + 25_050 * 8**2 + 400_500 + 5_010
    assert (quickest_engine(work), quickest_engine(3 * 60_000 * work)) == ("numpy", "numba")


@pytest.mark.parametrize("threshold", [0, np.float32(0.5)])
def test_a_threshold_of_any_type_of_number_is_saved_and_loaded(tmp_path, threshold):
    novelty = cl.Novelty(np.eye(3), threshold)
    cl.Classifier(colour_reader().network, "abc", novelty=novelty).save(tmp_path / "model")
    assert cl.load(tmp_path / "model").novelty.threshold == threshold


@pytest.mark.parametrize("kind", [np.uint8, np.int64, np.float32])
@pytest.mark.parametrize("method", ["classify", "probabilities", "judge", "features"])
def test_pixels_up_to_255_are_refused(kind, method):
    digits, test = cl.load("digits"), cl.data.mnist()[1][:4]
    pixels = np.rint(255 * test.inputs).astype(kind)
    for model in digits, cl.Classifier(digits.network, digits.class_names):
        for inputs in pixels, pixels[:1].tolist(), cl.data.Dataset(pixels, test.labels):
            with pytest.raises(cl.DataError, match="Divide them by 255"):
                getattr(model, method)(inputs)


@pytest.mark.parametrize("shape", [(784,), (1, 28, 28)])
@pytest.mark.parametrize("white", [1, 16, 255])
def test_a_network_takes_the_scale_that_it_learned_from(shape, white):
    digits = cl.data.mnist()[0][:1100]
    inputs = digits.inputs.reshape(-1, *shape)
    network = cl.Network([cl.Flatten(), cl.Dense(32), cl.ReLU(), cl.Dense(10)], shape)
    trainer = cl.Trainer(network, cl.SoftmaxCrossEntropy(), cl.Adam(0.003))
    trainer.fit(cl.data.Dataset(white * inputs[100:], digits.labels[100:]), 10, progress=False)
    model = cl.Classifier(network, "0123456789")
    assert np.mean(model.probabilities(white * inputs[:100]).argmax(1) == digits.labels[:100]) > 0.5
    if white == 1:
        with pytest.raises(cl.DataError, match="255"):
            model.classify(255 * inputs[:100])


def test_a_tables_large_values_are_no_pixels():
    model = cl.Classifier(cl.Network([cl.Dense(3)], (4,)), "abc")
    assert len(model.classify([[200, 255, 90, 130]])) == 1


def test_a_network_of_values_is_no_classifier(tmp_path):
    for layers, shape in ([cl.Dense(1)], (4,)), ([cl.Conv2D(2, 3)], (1, 5, 5)):
        cl.write_model(tmp_path / "model", cl.Network(layers, shape))
        with pytest.raises(cl.ModelFileError, match="regression"):
            cl.load(tmp_path / "model")
    cl.write_model(tmp_path / "model", cl.Network([cl.Dense(2)], (4,)))
    assert cl.load(tmp_path / "model").class_names == ["0", "1"]


class OwnSoftmax(cl.Softmax):
    pass


@pytest.mark.parametrize("last", [cl.Softmax, OwnSoftmax, lambda: cl.Sequential([cl.Softmax()])])
def test_a_last_softmax_is_applied_once(last):
    network, inputs = cl.Network([cl.Dense(3), last()], (2,)), [[3.0, -2.0]]
    expected = cl.softmax(network.predict(inputs, stop=-1))
    assert cl.Classifier(network, "abc").probabilities(inputs) == pytest.approx(expected)
