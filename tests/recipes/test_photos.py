"""Photos and Fashion-MNIST from scratch, on small made-up pictures."""

import re

import numpy as np
import pytest
from PIL import Image

import cnnlib as cl
from cnnlib.apps.recipes import fashion, photos
from cnnlib.apps.recipes.options import Options
from cnnlib.apps.recipes.photo_plan import choose_augmentation, choose_photo, plan_photos
from cnnlib.apps.recipes.photos import balanced
from cnnlib.apps.recipes.scratch import Plan, learn, untrained
from cnnlib.data.folders import list_folder
from cnnlib.models import small_resnet
from tests.recipes.bursts import make_bursts


def stripes(upright, rng, size=(16, 16)):
    place = np.indices(size)[int(upright)] * 16 / max(size)
    wave = 128 + 80 * np.sin(place * rng.uniform(1, 2) + rng.uniform(0, 6))
    return (wave[..., None] + rng.uniform(-40, 40, (*size, 3))).astype(np.uint8)


def make_folder(root, counts, seed=0, sizes=((16, 16),), mode="RGB"):
    rng = np.random.default_rng(seed)
    for upright, (name, count) in enumerate(zip(["level", "upright"], counts)):
        (root / name).mkdir(parents=True)
        for i in range(count):
            picture = Image.fromarray(stripes(upright, rng, sizes[i % len(sizes)]))
            picture.convert(mode).save(root / name / f"{i}.png")
    return root


def train(source, **options):
    return cl.train(source, engine="numpy", **{"progress": False} | options)


def test_an_unbalanced_folder_of_mixed_sizes_is_learned(tmp_path):
    sizes = [(16, 16), (14, 18), (40, 30)]
    model = train(make_folder(tmp_path / "a", (60, 8), sizes=sizes), epochs=12)
    scored = model.evaluate(make_folder(tmp_path / "b", (20, 20), seed=1, sizes=sizes))
    assert scored.accuracy > 0.9


def test_it_does_not_claim_to_know_strangers(tmp_path, capsys):
    model = train(make_folder(tmp_path, (3, 3)), epochs=1, progress=True)
    assert model.novelty is None and capsys.readouterr().err.count("--pretrained resnet18") == 1


def test_bursts_that_mean_nothing_get_no_high_score(tmp_path, capsys):
    train(make_bursts(tmp_path), epochs=4, progress=True)
    assert re.search(r"twins of only 2\b", said := capsys.readouterr().err)
    assert all(int(score) < 70 for score in re.findall(r"gets (\d+)%", said))


@pytest.mark.parametrize(
    ("wrong", "scenes", "said"),
    [
        (0, 60, "100% of 60 held-out pictures right."),
        (0, 12, "100% of 60 held-out pictures right: a rough figure"),
        (30, 4, "50% of 60 held-out pictures right: a rough figure"),
        (0, 4, "too few to tell skill from luck"),
    ],
)
def test_twins_do_not_count_as_evidence(wrong, scenes, said):
    assert said in photos.describe_accuracy(np.arange(60) >= wrong, np.arange(60) % scenes)


@pytest.mark.parametrize(
    ("spare", "lessons"), [(0.5, [(7, False)]), (0.03, [(4, False), (3, True)])]
)
def test_many_held_out_photos_are_learned_in_the_end(tmp_path, monkeypatch, spare, lessons):
    given = []
    monkeypatch.setattr(photos, "SPARE", spare)
    monkeypatch.setattr(
        photos, "learn", lambda _, plan, data, __: given.append((plan.epochs, len(data) == 40))
    )
    train(make_folder(tmp_path, (20, 20)), epochs=7)
    assert given == lessons


def test_a_seed_repeats_on_tiny_grey_strips(tmp_path):
    folder = make_folder(tmp_path, (4, 4), sizes=[(3, 12)], mode="L")
    first, again, other = (train(folder, epochs=1, seed=seed).network for seed in (1, 1, 2))
    assert first.input_shape == (1, 8, 32)
    np.testing.assert_equal(first.state_dict(), again.state_dict())
    assert not np.allclose(first.state_dict()["1.weight"], other.state_dict()["1.weight"])


def test_one_picture_a_class_trains_and_says_what_it_cannot_do(tmp_path, capsys):
    model = train(make_folder(tmp_path, (1, 1)), epochs=20, progress=True)
    assert "too few or too alike" in capsys.readouterr().err
    assert model.evaluate(tmp_path).accuracy == 1


def test_a_class_lost_to_broken_files_is_refused(tmp_path):
    make_folder(tmp_path, (2, 1))
    (tmp_path / "upright" / "0.png").write_bytes(b"not a picture")
    with pytest.raises(cl.DataError, match="one class, level"):
        train(tmp_path)


@pytest.mark.parametrize(
    ("height", "width", "count", "size"),
    [
        (256, 256, 400, (64, 64)),
        (256, 341, 400, (48, 80)),
        (32, 32, 5000, (32, 32)),
        (28, 28, 5000, (32, 32)),
        (256, 256, 40000, (32, 32)),
        (1, 1, 10, (16, 16)),
        (900, 20, 400, (128, 32)),
    ],
)
def test_sizes(height, width, count, size, tmp_path):
    folder = list_folder(make_folder(tmp_path, (1, 1), sizes=[(height, width)]))
    assert choose_photo(folder, quick=True, count=count).size == size


def test_more_pictures_get_fewer_epochs_and_numpy_gets_less_work():
    def plan(count, quick):
        blank = np.broadcast_to(np.uint8(0), (count, 3, 32, 32))
        return plan_photos(cl.data.Dataset.from_pixels(blank, np.zeros(count)), None, None, quick)

    few, some, many = (plan(count, True).epochs for count in (300, 5000, 50000))
    assert few > some >= 30 > many >= 10
    assert plan(5000, False).widths < plan(5000, True).widths and plan(5000, False).epochs < some


def test_digits_are_never_mirrored_whatever_their_folders_are_called():
    digits = cl.data.mnist()[1][:200]
    digits.class_names = [f"kind{letter}" for letter in "abcdefghij"]
    ramps = np.broadcast_to(np.linspace(0, 1, 28, dtype=np.float32), (50, 1, 28, 28))
    altered = choose_augmentation(digits)[0](ramps, np.random.default_rng(0))
    assert (altered[..., 14, 0] < altered[..., 14, -1]).all()


def test_only_objects_on_a_plain_background_are_pasted():
    rng = np.random.default_rng(0)
    pictures = cl.data.Dataset(rng.random((40, 3, 48, 48)), np.arange(40) % 2, ["cup", "pot"])
    assert choose_augmentation(pictures)[1].startswith("crops, flips")
    pictures.inputs[:, :, np.hypot(*(np.indices((48, 48)) - 23.5)) > 14] = 1
    corners = choose_augmentation(pictures)[0](pictures.inputs, rng)[..., 0, 0].min(axis=1)
    assert 0.3 < np.mean(corners < 0.6) < 0.8


def test_rare_classes_are_repeated():
    dataset = cl.data.Dataset(np.zeros((145, 1)), np.repeat([0, 1, 2, 3], [64, 61, 16, 4]))
    assert np.bincount(balanced(dataset).labels).tolist() == [64, 61, 32, 16]


def test_fashion_learns_from_the_training_part_alone(monkeypatch):
    rng, labels = np.random.default_rng(0), np.arange(64) % 2
    pixels = np.array([stripes(label, rng, (28, 28))[None, ..., 0] for label in labels])
    clothes = cl.data.Dataset.from_pixels(pixels, labels, fashion.CLASS_NAMES)
    monkeypatch.setattr(fashion, "fashion_mnist", lambda: (clothes, None))
    monkeypatch.setattr("cnnlib.apps.recipes.scratch.SETTLING_BATCHES", 20)
    model = train("fashion-mnist", epochs=6)
    assert np.mean(model.probabilities(clothes).argmax(axis=1) == labels) > 0.9


def test_the_last_eighth_of_the_steps_get_the_milder_augmentation():
    used = []
    strong, mild = (lambda images, _, name=name: used.append(name) or images for name in "ab")
    plan = Plan((4,), (0,), epochs=8, batch_size=2, augment=strong, finish=mild)
    pictures = cl.data.Dataset(np.ones((16, 1, 4, 4)), np.arange(16) % 2, ["cup", "pot"])
    options = Options(engine="numpy", progress=False)
    learn(untrained(plan, pictures, options), plan, pictures, options)
    assert used == ["a"] * 56 + ["b"] * 8


def test_a_long_fashion_run_gets_a_deeper_network():
    pytest.importorskip("numba")
    short, long = (fashion.plan_fashion(Options(epochs)) for epochs in (None, 24))
    assert long.epochs == 24 and sum(long.blocks) > sum(short.blocks)


def test_small_resnet_has_the_stages_asked_for():
    network = small_resnet((3, 12, 20), 5, (4, 6), (2, 1), margin=2)
    assert [layer.kind for layer in network.layers].count("Residual") == 3
    assert network.layers[-2].input_shape == (6, 8, 12) and network.output_shape == (5,)
    with pytest.raises(ValueError, match="blocks for each width"):
        small_resnet((3, 8, 8), 2, (4, 6), (1,))
