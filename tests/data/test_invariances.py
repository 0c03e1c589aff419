import numpy as np
import pytest
from scipy import ndimage

from cnnlib.data import Dataset, mnist
from cnnlib.data.invariances import face_one_way, names_forbid_flips, subject_of


@pytest.fixture(scope="module")
def digits():
    return mnist()[1][:300]


def scenes(count=120):
    noise = np.random.default_rng(0).random((count, 3, 24, 32))
    return Dataset(ndimage.gaussian_filter(noise, (0, 0, 1, 1)) * 4 - 1.5, np.arange(count) % 4)


@pytest.mark.parametrize(
    ("names", "forbidden"),
    [
        ("0 1 2", True),
        ("b d space", True),
        ("digit_3 digit4 Five", True),
        ("あ い + -", True),
        ("stop turn_Left go", True),
        ("cat dog", False),
        ("T-shirt coat bag", False),
        ("leftovers bright", False),
    ],
)
def test_names(names, forbidden):
    assert names_forbid_flips(names.split()) is forbidden


def test_digits_face_one_way_until_half_are_mirrored(digits):
    assert face_one_way(digits)
    mixed = digits.inputs.copy()
    mixed[::2] = mixed[::2, ..., ::-1]
    assert not face_one_way(Dataset(mixed, digits.labels))
    assert not face_one_way(scenes())


def test_one_pair_of_mirrored_classes_is_enough():
    pictures = scenes()
    pictures.inputs[pictures.labels == 0, :, 4:20, 4:9] = 1
    pictures.inputs[pictures.labels == 1, :, 4:20, -9:-4] = 1
    assert face_one_way(pictures)


def test_subjects(digits):
    assert subject_of(digits) == subject_of(Dataset(1 - digits.inputs, digits.labels)) == "strokes"
    assert subject_of(scenes()) == "scenes"
    objects = scenes()
    objects.inputs[:, :, np.hypot(*(np.indices((24, 32)) - 12)) > 10] = 0.9
    assert subject_of(objects) == "objects"
    assert subject_of(Dataset(np.ones((4, 3, 24, 32)), [0, 1, 0, 1])) == "scenes"
