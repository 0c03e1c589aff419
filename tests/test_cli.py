import inspect
import json
import mimetypes
import subprocess
import sys

import pytest
from PIL import Image

import cnnlib as cl
from cnnlib.apps import cli
from cnnlib.apps.cli import main
from cnnlib.data.shipped import FILES
from tests.pictures import write_folder

IRIS = str(FILES / "iris.csv")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def objects(output):
    return [json.loads(line) for line in output.splitlines()]


def test_a_table_is_learned_scored_and_answered(run):
    status, output, remarks = run("train", IRIS, "--out", "iris.model", "--epochs", 40)
    assert status == 0 and output.startswith("Saved iris.model") and "Validation" in remarks
    [scores] = objects(run("evaluate", "iris.model", IRIS, "--json")[1])
    answers = objects(run("predict", "iris.model", IRIS, "--json")[1])
    iris = cl.data.iris()
    right = [answer["label"] == iris.class_names[n] for answer, n in zip(answers, iris.labels)]
    assert scores["count"] == 150 and scores["accuracy"] == sum(right) / 150 > 0.9
    assert [(answer["file"], answer["row"]) for answer in answers[:2]] == [(IRIS, 1), (IRIS, 2)]
    assert f"{scores['accuracy']:.2%}" in run("evaluate", "iris.model", IRIS)[1]
    assert run("export", "iris.model", "--out", "iris.onnx")[0] == 0


def test_a_seed_gives_the_same_file(run, tmp_path):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        run("train", IRIS, "--out", name, "--epochs", 2, "--seed", seed)
    a, b, c = ((tmp_path / name).read_bytes() for name in "abc")
    assert a == b != c


def test_a_folder_is_learned_despite_a_broken_file(run, tmp_path):
    write_folder(tmp_path / "photos/train", count=20, side=16)
    write_folder(tmp_path / "photos/test", count=5, side=16, seed=1)
    (tmp_path / "photos/train/red/broken.JPG").write_text("")
    status, _, remarks = run("train", "photos", "--out", "model", "--epochs", 12)
    assert status == 0 and remarks.count("broken.JPG") == 1
    [scores] = objects(run("evaluate", "model", "photos", "--json")[1])
    assert scores["count"] == 15 and scores["accuracy"] > 0.9


def test_one_bad_file_is_named_and_the_rest_are_answered(run, tmp_path):
    test = cl.data.mnist()[1]
    for number in (0, 2):
        Image.fromarray(255 - test.stored[number, 0]).resize((200, 200)).save(f"é{number}.JPG")
    Image.new("L", (50, 50), "white").save("blank.png")
    status, output, remarks = run("predict", "digits", "é0.JPG", "gone.png", "blank.png", "é2.JPG")
    assert status == 1
    assert [line[:9] for line in output.splitlines()] == ["é0.JPG: 7", "blank.png", "é2.JPG: 1"]
    assert "blank.png: none of these" in output
    [gone] = remarks.splitlines()
    assert "gone.png" in gone


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "COMMAND"),
        (["train", "mnist"], "--out"),
        (["train", "mnist", "--out", "nowhere/model"], "nowhere"),
        (["train", "mnist", "--out", "."], "folder"),
        (["train", "rows.csv", "--out", "./rows.csv"], "write over"),
        (["train", "mnist", "--out", "rows.csv"], "write over"),
        (["train", "minst", "--out", "m"], "no file or folder 'minst'"),
        (["train", "mnist", "--out", "m", "--epochs", "0"], "epochs"),
        (["train", "mnist", "--out", "m", "--epochs", "many"], "epochs"),
        (["train", "mnist", "--out", "m", "--seed", "-1"], "seed"),
        (["train", "mnist", "--out", "m", "--engine", "torch"], "numba"),
        (["train", "mnist", "--out", "m", "--label", "x"], "table"),
        (["train", "mnist", "--out", "m", "--pretrained", "resnet18"], "folder of photos"),
        (["train", IRIS, "--out", "m", "--label", "colour"], "colour"),
        (["train", ".", "--out", "m"], "no class folders"),
        (["evaluate", "absent", "mnist"], "absent"),
        (["evaluate", "digits", IRIS], "reads pictures"),
        (["predict", "rows.csv", "rows.csv"], "Cannot load"),
        (["predict", "digits", "rows.csv"], "not a picture"),
        (["predict", "digits", "."], "no pictures"),
    ],
)
def test_a_mistake_gets_one_line_before_any_training(run, tmp_path, arguments, cause):
    (tmp_path / "rows.csv").write_text("a,b\n1,x\n")
    status, output, remarks = run(*arguments)
    assert status in (1, 2) and not output
    [line] = remarks.splitlines()
    assert cause in line
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a,b\n1,x\n"]


def test_reading_one_digit_starts_no_heavy_library(tmp_path):
    Image.fromarray(cl.data.mnist()[1].stored[0, 0]).save(seven := tmp_path / "seven.png")
    command = [sys.executable, "-X", "importtime", "-m", "cnnlib", "predict", "digits", seven]
    done = subprocess.run([*command, "--json"], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["label"] == "7"
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"numba", "matplotlib", "torch", "scipy", "huggingface_hub", "pooch"}


@pytest.mark.parametrize("name", ["rows.csv", "rows.TSV", "cat.webp", "cat.JPG", "notes.md"])
def test_a_picture_or_text_is_kept_whatever_the_system_calls_it(run, tmp_path, monkeypatch, name):
    # Windows with Excel says this of a .csv, and many systems have no word for a .webp.
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".csv", "application/vnd.ms-excel")
    for suffix in (".webp", ".md"):
        monkeypatch.delitem(mimetypes.types_map, suffix, raising=False)
    (tmp_path / name).write_text("mine")
    status, _, remarks = run("train", IRIS, "--out", name, "--epochs", 1)
    assert status == 1 and "write over" in remarks and (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize(
    ("command", "called", "options"),
    [
        ("train", "train", {"epochs": 3, "seed": 4, "engine": "python", "label": "b"}),
        ("train", "train", {"pretrained": "resnet18"}),
        ("evaluate", "evaluate", {"label": "b"}),
        ("evaluate", "load", {"engine": "python"}),
        ("predict", "load", {"engine": "python"}),
    ],
)
def test_every_option_reaches_the_library(run, monkeypatch, command, called, options):
    owner = cl.Classifier if called == "evaluate" else cli
    real, given = getattr(owner, called), {}

    def note(*arguments, **keywords):
        given.update(inspect.signature(real).bind(*arguments, **keywords).arguments)
        raise ValueError("That is far enough.")

    monkeypatch.setattr(owner, called, note)
    operands = [IRIS, "--out", "model"] if command == "train" else ["digits", IRIS]
    run(command, *operands, *(f"--{name}={value}" for name, value in options.items()))
    assert options.items() <= given.items()
