import unicodedata

import numpy as np
import pytest
from PIL import Image

import cnnlib as cl
from cnnlib.data import Photo, list_folder
from tests.pictures import COLOURS, write_folder


def read(root, **options):
    remarks = []
    dataset = list_folder(root, say=remarks.append, **options).read(Photo(8), remarks.append)
    return dataset, remarks


def test_each_picture_gets_its_folders_class(tmp_path):
    dataset, remarks = read(write_folder(tmp_path, count=3))
    assert dataset.class_names == ["blue", "grün", "red"] and not remarks
    assert dataset.stored.dtype == np.uint8
    strongest = dataset.inputs[:, :, 3:5, 3:5].mean(axis=(2, 3)).argmax(axis=1)
    assert strongest.tolist() == (2 - dataset.labels).tolist() == [2] * 3 + [1] * 3 + [0] * 3


def test_a_folder_as_people_keep_it_gives_the_same_dataset(tmp_path):
    clean, _ = read(write_folder(tmp_path / "clean", count=3))
    root = write_folder(tmp_path / "messy", count=3)
    for name in [".DS_Store", "red/.DS_Store", "red/._0.png", "red/Thumbs.db", "blue/notes.TXT"]:
        (root / name).write_bytes(b"\0\5\26\7")
    write_folder(root / "__MACOSX", count=1)
    write_folder(root / ".ipynb_checkpoints", count=1)
    (root / "red/0.png").rename(root / "red/0.PNG")
    (root / "red/1.png").rename(root / "red/1 été 写真")
    (root / "red/holiday").mkdir()
    (root / "red/2.png").rename(root / "red/holiday/2.jpg")
    (root / "grün").rename(root / unicodedata.normalize("NFD", "grün"))
    messy, remarks = read(root)
    assert messy.class_names == clean.class_names and not remarks
    assert np.array_equal(messy.stored, clean.stored) and np.array_equal(messy.labels, clean.labels)


def test_what_is_left_out_is_named_and_the_labels_stay_right(tmp_path):
    root = write_folder(tmp_path, count=2)
    (root / "empty").mkdir()
    (root / "blue/0.png").rename(root / "loose.png")
    (root / "blue/1.png").write_bytes((root / "blue/1.png").read_bytes()[:200])
    (root / "red/IMG_1.HEIC").write_bytes(b"\0\0\0\30ftypheic")
    dataset, remarks = read(root)
    assert dataset.class_names == ["grün", "red"] and dataset.labels.tolist() == [0, 0, 1, 1]
    assert len(remarks) == 4
    for remark, name in zip(remarks, ["empty", "loose.png", "1.png", "IMG_1.HEIC"]):
        assert name in remark


def test_the_right_part_of_a_split_folder_is_used(tmp_path):
    write_folder(tmp_path / "Train", count=2)
    with pytest.raises(cl.DataError, match="none called test"):
        read(tmp_path, part="test")
    write_folder(tmp_path / "test", count=1)
    assert len(read(tmp_path)[0]) == 6 and len(read(tmp_path, part="test")[0]) == 3


def test_a_class_may_be_called_train(tmp_path):
    write_folder(tmp_path, dict(zip(["bus", "train", "test"], COLOURS.values())), count=1)
    assert read(tmp_path)[0].class_names == ["bus", "test", "train"]


def test_a_folder_with_no_classes_or_no_pictures_is_refused(tmp_path):
    with pytest.raises(cl.DataError, match="no class folders"):
        read(write_folder(tmp_path / "fruit") / "red")
    (tmp_path / "junk/a").mkdir(parents=True)
    (tmp_path / "junk/a/1.jpg").write_text("not a picture")
    with pytest.raises(cl.DataError, match="could be read"):
        read(tmp_path / "junk")
    with pytest.raises(cl.DataError, match="not pictures"):
        list_folder(tmp_path / "junk").stats  # noqa: B018


def test_the_stats_give_the_usual_size_and_any_colour(tmp_path):
    (tmp_path / "a").mkdir()
    for number, size in enumerate([(30, 20), (30, 20), (90, 60)]):
        Image.new("RGB", size, "grey").save(tmp_path / f"a/{number}.png")
    assert list_folder(tmp_path).stats == (20, 30, True, None)
    Image.new("RGB", (30, 20), "red").save(tmp_path / "a/3.png")
    assert not list_folder(tmp_path).stats.grey


def test_an_unreadable_picture_does_not_shift_the_labels_after_it(tmp_path):
    (write_folder(tmp_path, count=2) / "blue/0.png").write_text("")
    assert read(tmp_path)[0].labels.tolist() == [0, 1, 1, 2, 2]


def test_a_folder_of_an_iphones_photos_is_told_what_to_do(tmp_path):
    for name in ["a", "b"]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "IMG_1.HEIC").write_bytes(b"\0\0\0\30ftypheic")
    with pytest.raises(cl.DataError, match="export it as JPEG"):
        cl.train(tmp_path)


def test_a_test_part_may_hold_one_class(tmp_path):
    write_folder(tmp_path / "train", count=2)
    write_folder(tmp_path / "test", {"red": COLOURS["red"]}, count=1)
    assert read(tmp_path, part="test")[0].class_names == ["red"]


def test_a_capital_letter_is_a_class_of_its_own_but_a_capitalised_word_is_not(tmp_path):
    write_folder(tmp_path, {"A": "red", "Fig": "red", "é": "red"}, count=1)
    if (tmp_path / "a").exists():  # This disk ignores case, so only spacing can differ.
        write_folder(tmp_path, {" fig": "blue"}, count=1)
        letters = ["A"]
    else:
        write_folder(tmp_path, {"a": "blue", "fig": "blue"}, count=1)
        letters = ["A", "a"]
    dataset, [remark] = read(tmp_path)
    names = [name for name in dataset.class_names if len(name) == 1]
    assert names == [*letters, "é"] and len(dataset.class_names) == len(names) + 1
    assert "Fig" in remark and "fig" in remark and "one class" in remark


def test_a_link_to_a_folder_is_followed_once(tmp_path):
    root, more = (
        write_folder(tmp_path / "photos", count=1),
        write_folder(tmp_path / "more", count=2),
    )
    (root / "red/more").symlink_to(more / "red", target_is_directory=True)
    (root / "red/itself").symlink_to(root / "red", target_is_directory=True)
    (root / "red/all").symlink_to(root, target_is_directory=True)
    assert read(root)[0].labels.tolist() == [0, 1, 2, 2, 2]
