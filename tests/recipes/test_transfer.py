import re

import numpy as np
import pytest
from PIL import Image

import cnnlib as cl
from cnnlib import pretrained
from cnnlib.apps.recipes import least_squares, transfer
from tests.pictures import write_folder
from tests.recipes.bursts import make_bursts


def test_the_solved_layer_has_no_gradient_left(torch):
    features, labels = np.random.default_rng(1).normal(3, 2, (40, 5)), np.repeat([0, 1], [30, 10])
    solved = least_squares.solve(features, labels, 2)
    weight, bias = (torch.tensor(array, requires_grad=True) for array in solved)
    balanced = np.r_[:30, 30:40, 30:40, 30:40]
    inputs, targets = torch.tensor(features[balanced]), torch.eye(2)[labels[balanced]]
    error = (inputs @ weight.T + bias - targets).square().sum(dim=1).mean()
    decay = least_squares.DECAY * inputs.var(dim=0, correction=0).mean()
    (error + decay * weight.square().sum()).backward()
    assert weight.grad.abs().max() < 1e-9 and bias.grad.abs().max() < 1e-9


def test_noise_is_not_mistaken_for_knowledge():
    rng = np.random.default_rng(2)
    views, labels = rng.normal(size=(1, 90, 400)), np.arange(90) % 3
    head = least_squares.fit_head(views, labels, 3, groups=np.arange(90) // 3)
    assert head.held.all() and head.right.mean() < 0.5
    assert cl.softmax(rng.normal(size=(200, 400)) @ head.weight.T + head.bias).max(1).mean() < 0.6


def test_one_example_a_class_is_enough_to_fit():
    views = np.eye(3)[None]
    head = least_squares.fit_head(views, np.arange(3), 3, groups=np.arange(3))
    assert not head.held.any()
    assert (views[0] @ head.weight.T + head.bias).argmax(axis=1).tolist() == [0, 1, 2]


def test_the_features_are_the_last_three_stages(resnet_weights):
    resnet = pretrained.resnet18(resnet_weights, size=64)
    layers, state = transfer.three_stages(resnet)
    body = cl.Network([*layers, cl.GlobalAvgPool2D()], resnet.input_shape, state=state)
    images = cl.data.photo()[None, :, 100:164, 100:164]
    ends = [pretrained.HEAD, *pretrained.STAGES[:1:-1]]
    stages = [resnet.predict(images, stop=end).mean(axis=(2, 3)) for end in ends]
    assert tuple(stage.shape[1] for stage in stages) == transfer.CHANNELS
    np.testing.assert_allclose(body.predict(images), np.hstack(stages), atol=1e-4)


@pytest.mark.usefixtures("resnet_weights")
def test_a_few_photos_make_a_model_that_works_offline(tmp_path, monkeypatch, capsys):
    write_folder(tmp_path / "train", count=6)
    write_folder(tmp_path / "test", count=2, seed=1)
    (tmp_path / "train/amber").mkdir()
    (tmp_path / "train/amber/broken.png").write_text("")
    cl.train(tmp_path, pretrained="resnet18", epochs=2, engine="numba").save(tmp_path / "model")
    assert "broken.png" in capsys.readouterr().err

    monkeypatch.setenv(pretrained.VARIABLE, str(tmp_path / "absent"))
    model = cl.load(tmp_path / "model")
    scores = model.evaluate(tmp_path)
    assert model.class_names == ["blue", "grün", "red"]
    assert scores.accuracy == 1 and scores.refused <= 0.5
    cat = (cl.data.photo() * 255).astype(np.uint8).transpose(1, 2, 0)
    Image.fromarray(cat).save(tmp_path / "cat.png")
    assert model.predict(tmp_path / "cat.png")[0].label is None


@pytest.mark.usefixtures("resnet_weights")
def test_bursts_that_mean_nothing_get_no_high_score(tmp_path, capsys):
    bursts = make_bursts(tmp_path)
    cl.train(bursts, pretrained="resnet18", epochs=1, engine="numba")
    assert re.search(r"of only 6\b", said := capsys.readouterr().err)
    assert all(int(score) < 70 for score in re.findall(r"gets (\d+)%", said))
