"""Data sets as they are published. In a layout, {c} is a class and {n} a picture's number."""

import gzip
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cnnlib as cl
from cnnlib.apps.cli import main
from cnnlib.data import Photo, list_folder

SHADES = {"cat": 50, "dog": 200}
NOISE = np.random.default_rng(0).integers(0, 256, (16, 16), np.uint8)


def write(root, layouts, count=2):
    """Write pictures whose shade gives their class away, and return their paths."""
    paths = []
    for layout in layouts.split():
        for n in range(2 * count):
            name = list(SHADES)[n % 2]
            paths.append(path := root / f"{layout.format(c=name, n=n)}.png")
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.new("L", (4, 4), SHADES[name]).save(path)
    return paths


def check(root, part, paths, **options):
    folder = list_folder(root, part, **options)
    assert sorted(folder.paths) == sorted(paths) and folder.class_names == ["cat", "dog"]
    assert folder.read(Photo(1)).stored[:, 0, 0, 0].tolist() == [
        (50, 200)[n] for n in folder.labels
    ]


@pytest.mark.parametrize(
    ("train", "test", "unused"),
    [
        ("seg_train/seg_train/{c}/{n}", "seg_test/seg_test/{c}/{n}", "seg_pred/seg_pred/{n}"),
        ("Train_Data/{c}/{n}", "Test_Data/{c}/{n}", ""),
        ("trainset/{c}/{n}", "TestSet/{c}/{n}", "single_prediction/{n} docs/{n}"),
        ("train/images/{c}/{n}", "test/images/{c}/{n}", ""),
        ("train/{c}/images/{n}", "val/{c}/images/{n}", "test/images/{n}"),
        ("data/train/{c}/{n}", "data/test/{c}/{n}", "data/val/{c}/{n} figures/{n} {n}"),
        ("train/{c}/day/{n} train/{c}/night/{n}", "test/{c}/day/{n}", ""),
        ("train/{c}/{n}", "dev/{c}/{n}", ""),
        ("{c}/train/{n}", "{c}/test/{n}", ""),
        ("{c}/{n}", "{c}/test/{n}", ""),
        ("{c}/{n}", "val/{c}/{n}", "test/{n}"),
        ("pets/{c}/{n}", "test/{c}/{n}", ""),
        ("train/{c}/{n}", "val/{c}/{n}", "test/{n}"),
        ("train/{c}/{n}", "valid/{c}/{n}", "test/unknown/{n} test/more/{n}"),
        ("train/{c}/{n}", "test/{c}/{n}", "copy/train/{c}/{n} copy/test/{c}/{n}"),
        ("train1/{c}/{n} train2/{c}/{n}", "test/{c}/{n}", ""),
        ("train/{c}/{n}", "test/{c}_{n}", ""),
        ("train/train/{c}.{n}", "validation/{c}.{n}", "test1/test1/{n} extras/{n}"),
        ("train/{c}/images/{n}", "test/{c}/images/{n}", "train/{c}/masks/{n} test/{c}/masks/{n}"),
    ],
)
def test_splits_and_classes_are_found(tmp_path, train, test, unused):
    training, testing, _ = (write(tmp_path, layouts) for layouts in (train, test, unused))
    check(tmp_path, "train", training)
    check(tmp_path, "test", testing)


@pytest.mark.parametrize(
    ("used", "unused"),
    [
        ("{c}.{n}", ""),
        ("a/b/{c}/{n}", ""),
        ("fold1/{c}/{n} fold2/{c}/{n}", ""),
        ("{c}/2025/{n} {c}/2026/{n}", ""),
        ("images/{c}_{n}", "annotations/trimaps/{c}_{n}"),
        ("images/{c}/{n}", "masks/{c}/{n}"),
        ("data/{c}/{n}", "docs/{n}"),
        ("{c}/{n}", "test/{n}"),
        ("train/{c}.{n}", "test/{n}"),
    ],
)
def test_classes_are_found_where_no_split_can_be_scored(tmp_path, used, unused):
    write(tmp_path, unused)
    check(tmp_path, "train", write(tmp_path, used))
    if "test" in unused:
        with pytest.raises(cl.DataError, match="none called test.*test pictures in"):
            list_folder(tmp_path, "test")


@pytest.mark.parametrize(
    "folders",
    [
        "bus car train",
        "bus train",
        "bus/red car train/steam train/diesel",
        "bus/train bus/test train/train train/test",
        "bullet_train cat dog test_tube",
        "freight_train passenger_train",
        "negative_test positive_test",
        "invalid valid",
        "Dev Ann Val",
        "mask no_mask",
        "face face_mask",
        "with_mask without_mask",
        "gloves masks",
        "part_1 part_2",
    ],
)
def test_a_class_may_have_a_name_like_a_splits_or_a_masks(tmp_path, folders):
    for folder in folders.split():
        (tmp_path / folder).mkdir(parents=True)
        Image.fromarray(NOISE).save(tmp_path / folder / "0.png")
    classes = {folder.split("/")[0] for folder in folders.split()}
    assert set(list_folder(tmp_path).class_names) == classes


@pytest.mark.parametrize(
    ("layouts", "message"),
    [
        ("images/{n} masks/{n}", "masks in .*masks.*segmentation"),
        ("train/images/{n} train/masks/{n} test/images/{n} test/masks/{n}", "segmentation"),
        ("train_images/{n} train_masks/{n}", "segmentation"),
        ("train/{n} train_masks/{n} test/{n}", "segmentation"),
        ("{c}{n}/images/0 {c}{n}/masks/0", "segmentation"),
        ("train/{n} test/{n}", "no class folders.*test pictures.*train pictures"),
        ("train_{n} test_{n}", "no class folders"),
        ("IMG_{n} DSC_{n}", "no class folders"),
        ("val/{c}/{n} test/{c}/{n}", "none called train"),
        ("apprentissage/{c}/{n} essai/{c}/{n}", "apprentissage, essai hold.* cat, dog"),
        ("small/train/{c}/{n} large/train/{c}/{n}", "large, small hold.* cat, dog"),
        ("train/{c}/{n} other/{n}", "may be a split, with the classes cat, dog, or a class"),
    ],
)
def test_what_has_no_classes_or_is_ambiguous_is_refused(tmp_path, layouts, message):
    write(tmp_path, layouts)
    with pytest.raises(cl.DataError, match=message):
        list_folder(tmp_path)


def test_masks_are_known_beside_pictures_of_any_name(tmp_path):
    write(tmp_path, "lung_masks/{n}")
    (tmp_path / "xray").mkdir()
    Image.fromarray(NOISE).save(tmp_path / "xray/0.png")
    with pytest.raises(cl.DataError, match="segmentation"):
        list_folder(tmp_path)


def test_a_class_called_train_in_the_test_split_is_not_trained_on(tmp_path):
    training = write(tmp_path, "train/bus/{n} train/train/{n}")
    testing = write(tmp_path, "test/train/{n}")
    assert list_folder(tmp_path).paths == training
    folder = list_folder(tmp_path, "test")
    assert folder.paths == testing and folder.class_names == ["train"]


def write_table(path, header, row, numbers=range(4), encoding="utf-8"):
    rows = [row.format(n=n, c=list(SHADES)[n % 2], back=3 - n) for n in numbers]
    path.write_text("\n".join([header, *rows]), encoding)


@pytest.mark.parametrize(
    ("layout", "header", "row"),
    [
        ("{n}", "file,animal", "{n}.png,{c}"),
        ("images/{n}", "", "{n}.png,{c}"),
        ("images/00{n}", "My labels;\nlabel;id", "{c};{n}"),
        ("images/{n}", "Picture,,Sizes\nid,label,width", "{n},{c},4"),
        ("images/{n}", ",id,Class,width", "{back},{n},{c},4"),
        ("scans_part_{n}/{n}", "path\tlabel", "C:\\scans\\{n}.PNG\t{c}"),
        ("images/{n}/0", "path,label", "images/{n}/0.png,{c}"),
    ],
)
def test_a_table_gives_the_classes(tmp_path, layout, header, row):
    paths = write(tmp_path, layout)
    write_table(tmp_path / "labels.csv", header, row, encoding="utf-8-sig")
    check(tmp_path, "train", paths, label="label" if header == "path,label" else None)


def test_tables_go_with_their_own_splits(tmp_path):
    training, testing = write(tmp_path, "train/{n}"), write(tmp_path, "test/{n}")
    write_table(tmp_path / "train.csv", "id,label", "{n},{c}")
    write_table(tmp_path / "sample_submission.csv", "id,label", "{n},cat")
    write_table(tmp_path / "test.csv", "id", "{n}")
    check(tmp_path, "train", training)
    with pytest.raises(cl.DataError, match="none called test"):
        list_folder(tmp_path, "test")
    write_table(tmp_path / "test/_labels.csv", "id,label", "{n},{c}")
    check(tmp_path, "test", testing)


@pytest.mark.parametrize("layout", ["images/{n}", "{c}/{n}"])
@pytest.mark.parametrize("by_column", [False, True])
def test_a_table_may_give_the_splits(tmp_path, layout, by_column):
    paths = write(tmp_path, layout, count=3)
    for split, numbers in {"train": range(4), "test": range(4, 6)}.items():
        if by_column:
            table, row = tmp_path / f"{numbers[0]}.csv", "{n}.png,{c}," + split
            write_table(table, "file,kind,set", row, numbers)
        else:
            write_table(tmp_path / f"{split}.csv", "file,kind", "{n}.png,{c}", numbers)
    check(tmp_path, "train", paths[:4])
    check(tmp_path, "test", paths[4:])


def test_a_table_that_leaves_a_doubt_is_refused(tmp_path):
    paths, table = write(tmp_path, "images/{n}"), tmp_path / "labels.csv"
    write_table(table, "id,kind,age", "{n},{c},3")
    with pytest.raises(cl.DataError, match="--label which column.*kind, age"):
        list_folder(tmp_path)
    check(tmp_path, "train", paths, label="Kind")
    table.write_text("id,label\n0,cat\n1,dog\n0,dog\n")
    with pytest.raises(cl.DataError, match="line 4, calls 0.png 'dog'"):
        list_folder(tmp_path)
    table.write_text("id,width\n" + "".join(f"{n},{n}.5\n" for n in range(9)))
    with pytest.raises(cl.DataError, match="--label which column.*width"):
        list_folder(tmp_path)
    table.write_text("id,label\nx,cat\ny,dog\n")
    with pytest.raises(cl.DataError, match="No column of labels.csv"):
        list_folder(tmp_path)


def test_what_a_table_lacks_is_named(tmp_path):
    paths, remarks = write(tmp_path, "{n}"), []
    (tmp_path / "labels.csv").write_text("file,label\n0.png,cat\n1.png,dog\n2.png,\n9.png,cat\n")
    check(tmp_path, "train", paths[:2], say=remarks.append)
    assert "labels.csv (label)" in remarks[0] and "9.png" in remarks[1]
    assert "2.png, 3.png" in remarks[2]


def write_idx(root, name, images, labels):
    for kind, array in {"images-idx3": images, "labels-idx1": np.uint8(labels)}.items():
        header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
        (root / f"{name}-{kind}-ubyte.gz").write_bytes(gzip.compress(header + array.tobytes()))


@pytest.mark.parametrize(
    ("train", "test", "labels", "mapping", "names"),
    [
        ("train", "t10k", [7, 1], "", ["7", "1"]),
        ("emnist-digits-train", "emnist-digits-test", [7, 1], "", ["7", "1"]),
        ("emnist-letters-train", "emnist-letters-test", [26, 1], "", ["Z", "A"]),
        ("emnist-balanced-train", "emnist-balanced-test", [10, 46], "", ["A", "t"]),
        ("emnist-letters-train", "emnist-letters-test", [1, 2], "1 88 120\r\n2 89 121", ["X", "Y"]),
    ],
)
def test_idx_files_are_upright_and_named(tmp_path, train, test, labels, mapping, names):
    upright = NOISE.reshape(4, 8, 8)
    stored = upright.swapaxes(1, 2) if "emnist" in train else upright
    write_idx(tmp_path, train, stored[:2], labels)
    write_idx(tmp_path, test, stored[2:], labels)
    if mapping:
        (tmp_path / "emnist-letters-mapping.txt").write_text(mapping)
    for part, expected in {"train": upright[:2], "test": upright[2:]}.items():
        dataset = list_folder(tmp_path, part).read(Photo(8, grey=True))
        assert np.array_equal(dataset.stored[:, 0], expected)
        assert [dataset.class_names[label] for label in dataset.labels] == names


def test_idx_files_that_do_not_make_one_data_set_are_refused(tmp_path):
    write_idx(tmp_path, "emnist-digits-train", NOISE[None], [1, 2])
    with pytest.raises(cl.DataError, match="has 1 pictures, but"):
        list_folder(tmp_path)
    with pytest.raises(cl.DataError, match="of a test split"):
        list_folder(tmp_path, "test")
    write_idx(tmp_path, "emnist-letters-train", NOISE[None], [1])
    with pytest.raises(cl.DataError, match="several data sets.*digits.*letters"):
        list_folder(tmp_path)


def train_and_score(source, model, capsys):
    assert main(["train", str(source), "--out", str(model), "--epochs=1", "--engine=numpy"]) == 0
    said = capsys.readouterr().err
    return said, cl.load(model, engine="numpy").evaluate(source)


def test_the_command_says_what_it_found_before_it_trains(tmp_path, capsys):
    source = Path(__file__).parents[1] / "faults/folders/doubled"
    said, scores = train_and_score(source, tmp_path / "model", capsys)
    using, unused, found = said.splitlines()[:3]
    assert "training_set" in using and "test_set" in unused
    assert found == "Found 24 pictures in 2 classes: blue (12), red (12)."
    assert scores.count == 12 and not scores.unknown


def test_the_command_trains_and_scores_on_idx_files(tmp_path, capsys):
    write_idx(tmp_path, "emnist-letters-train", NOISE.reshape(16, 4, 4), [1, 2] * 8)
    write_idx(tmp_path, "emnist-letters-test", NOISE.reshape(16, 4, 4)[:3], [2, 2, 1])
    said, scores = train_and_score(tmp_path, tmp_path / "model", capsys)
    assert "A (8), B (8)" in said and scores.count == 3 and not scores.unknown


@pytest.mark.parametrize("gap", ["", "NA", "?", "#N/A", "#REF!", "<NA>", "\\N"])
def test_a_gap_among_a_tables_labels_is_no_class(tmp_path, gap):
    *paths, unlabeled = write(tmp_path, "images/{n}", count=3)
    rows = [f"{path.name},{list(SHADES)[n % 2]}" for n, path in enumerate(paths)]
    lines = ["file,label", *rows, f"{unlabeled.name},{gap}"]
    (tmp_path / "labels.csv").write_text("\n".join(lines), "utf-8")
    check(tmp_path, "train", paths)
