"""The webcam application's side in the kernel, worked by the messages that its page sends."""

import errno
import io
import json
import os
import random
import unicodedata
from pathlib import Path

import pytest
from PIL import Image

import cnnlib as cl
from booktools.film import scene
from cnnlib.apps.classifier import load
from cnnlib.data.folders import list_folder
from cnnlib.widgets import webcam
from cnnlib.widgets.webcam.album import class_name
from tests.colors import color_model


def encoded(picture, kind="JPEG"):
    picture.save(file := io.BytesIO(), kind)
    return file.getvalue()


def dot(number):
    """A tiny picture, with other bytes for each number."""
    return encoded(Image.new("RGB", (2, 2), divmod(number, 256) + (0,)), "PNG")


def contents(folder):
    """The bytes of every file, hidden or not."""
    return sorted(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())


def trained_on(folder):
    """Each class's photos, as `cnnlib train` finds them."""
    listed, found = list_folder(folder), {}
    for path, label in zip(listed.paths, listed.labels):
        found.setdefault(listed.class_names[label], []).append(path.read_bytes())
    return found


BALL, BLOCK = encoded(scene("ball")), encoded(scene("block"))
FOLDER = Path("webcam-photos")


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Page:
    def __init__(self, *given, **options):
        self.app, self.heard = webcam(*given, **options), []
        self.app.send = self.heard.append

    def ask(self, kind, *pictures, **details):
        message = {"id": 7, "kind": kind, "details": details}
        self.app._handle_custom_msg(message, list(map(memoryview, pictures)))
        return json.loads(json.dumps([each for each in self.heard if "id" in each][-1]))

    def collect(self, count=5):
        for name, picture in {"ball": BALL, "block": BLOCK}.items():
            self.ask("add_class", name=name)
            for _ in range(count):
                self.ask("add_photo", picture, name=name, take=name)
        return self

    def take(self, name, *pictures):
        take = str(len(self.heard))
        for picture in pictures:
            assert "failed" not in self.ask("add_photo", picture, name=name, take=take)

    def bring_back(self, name, count):
        [batch] = [batch for batch, *what in self.state["removed"] if what == [name, count]]
        self.ask("bring_back", batch=batch)

    @property
    def state(self):
        self.ask("hello")
        return [each for each in self.heard if "state" in each][-1]["state"]

    @property
    def counts(self):
        return {each["name"]: each["count"] for each in self.state["classes"]}

    def refuses(self, words, kind, *pictures, **details):
        assert words in self.ask(kind, *pictures, **details)["failed"]
        assert self.state["news"]["problem"] and words in self.state["news"]["text"]


@pytest.mark.parametrize(
    "name",
    ["", "  ", "..", "../up", "a/b", "a\\b", "C:", "<b>", "what?", "a\0", "\ud800", ".hidden"]
    + ["end.", "CON", "nul.txt", "com1", "LPT²", "Thumbs.db", "x" * 41, "None of  these"]
    + ["test", "Train", "val 2"],
    ids=ascii,
)
def test_names_that_are_unsafe_as_folders_are_refused(name):
    with pytest.raises(cl.DataError):
        class_name(name)


def test_names_survive_the_trip_through_a_folder():
    names = ["Tom & Jerry's", "toy train", "苹果", "🍎" * 40, "-rf", "console", "café", "1.5 l"]
    names += ["mask", "no mask"]
    page = Page()
    for name in names:
        page.ask("add_class", name=f" {unicodedata.normalize('NFD', name)}\t")
        page.take(name, BALL)
    page.refuses("already a class", "add_class", name="CAFÉ")
    (FOLDER / "notes").write_text("mine")
    page.refuses("is a file", "add_class", name="notes")
    page.refuses("cannot hold '/'", "add_photo", BALL, name="../up", take="")
    assert sorted(trained_on(FOLDER)) == sorted(names)
    assert Page().counts == dict.fromkeys(names, 1)


def test_no_folder_is_made_until_there_is_a_photo(tmp_path):
    page = Page(color_model()).collect(0)
    page.ask("look", BALL, live=True)
    page.ask("remove_class", name="ball")
    page.refuses("not a picture", "add_photo", b"notes", name="block", take="")
    assert page.counts == {"block": 0} and not os.listdir()
    assert page.state["folder"] == str(tmp_path / FOLDER)


def test_each_photo_is_on_disk_at_once_with_its_own_bytes_and_stays_untouched(monkeypatch):
    pictures = [BALL, BALL, encoded(scene("ball").resize((1200, 900)), "PNG")]
    Page().take("ball", *pictures)
    assert trained_on(FOLDER) == {"ball": pictures}
    before = {path: path.stat().st_mtime_ns for path in sorted(FOLDER.glob("*/*"))}
    assert [path.suffix for path in before] == [".jpg", ".jpg", ".png"]

    again = Page()
    with monkeypatch.context() as later:
        later.chdir(FOLDER)  # as a cell might
        again.take("ball", BLOCK)
    assert trained_on(FOLDER) == {"ball": [*pictures, BLOCK]} and again.counts == {"ball": 4}
    assert before == {path: path.stat().st_mtime_ns for path in before}


def test_undo_and_redo_walk_through_every_change():
    page = Page().collect(2)
    page.take("ball", dot(0), dot(1), dot(2))
    page.ask("remove_class", name="ball")
    everything = contents(FOLDER)
    steps = [{"block": 2}, {"ball": 5, "block": 2}, {"ball": 2, "block": 2}]
    steps += [{"ball": 2, "block": 0}, {"ball": 2}, {"ball": 0}, {}]
    for kind, order in [("undo", steps), ("redo", steps[::-1])] * 2:
        for wanted in order:
            assert page.counts == wanted and contents(FOLDER) == everything
            assert "failed" not in page.ask(kind)
        assert not page.state[f"can{kind.title()}"]
    assert trained_on(FOLDER) == {"block": [BLOCK] * 2}


def test_what_was_set_aside_comes_back_after_a_restart_beside_newer_photos():
    page = Page()
    page.take("ball", dot(0), dot(1))
    page.take("ball", dot(2))
    page.ask("undo")
    page.ask("remove_class", name="ball")
    page = Page()
    page.ask("add_class", name="ball")
    page.take("ball", dot(3))
    assert trained_on(FOLDER) == {"ball": [dot(3)]}
    page.bring_back("ball", 2)
    assert trained_on(FOLDER) == {"ball": [dot(0), dot(1), dot(3)]}
    page.ask("undo")
    assert trained_on(FOLDER) == {"ball": [dot(3)]}
    page.bring_back("ball", 1)
    assert trained_on(FOLDER) == {"ball": [dot(2), dot(3)]}


def test_a_photo_that_comes_back_replaces_none_of_the_same_name():
    page = Page()
    for number in range(2):
        (FOLDER / "ball").mkdir(parents=True)
        (FOLDER / "ball" / "1.png").write_bytes(dot(number))
        page.ask("remove_class", name="ball")
    page.ask("undo")
    page.ask("undo")
    assert sorted(trained_on(FOLDER)["ball"]) == sorted([dot(0), dot(1)])


@pytest.mark.parametrize("seed", range(3))
def test_two_widgets_on_one_folder_lose_nothing_whatever_is_pressed(seed):
    pages, rng, taken = [Page(), Page()], random.Random(seed), []
    for _ in range(80):
        page, name = rng.choice(pages), rng.choice(["ball", "block"])
        match rng.choice(["take", "take", "undo", "undo", "redo", "remove", "back"]):
            case "take":
                taken += [dot(len(taken)), dot(len(taken) + 1)]
                page.take(name, *taken[-2:])
            case "remove":
                assert "failed" not in page.ask("remove_class", name=name)
            case "back":
                for batch, *_ in page.state["removed"][-1:]:
                    assert "failed" not in page.ask("bring_back", batch=batch)
            case kind:
                assert "failed" not in page.ask(kind)
    while removed := pages[0].state["removed"]:
        pages[0].ask("bring_back", batch=removed[0][0])
    assert sorted(sum(trained_on(FOLDER).values(), [])) == sorted(taken) == contents(FOLDER)


def test_two_widgets_share_a_class_and_undo_only_their_own_photos():
    first, second = Page(), Page()
    first.ask("add_class", name="ball")
    second.ask("add_class", name="Ball")
    first.take("ball", dot(0))
    second.take("Ball", dot(1))
    assert first.counts == second.counts == {"ball": 2}
    first.ask("undo")
    first.ask("undo")
    assert trained_on(FOLDER) == {"ball": [dot(1)]}

    second.ask("remove_class", name="ball")
    first.ask("redo")
    first.ask("redo")
    second.take("ball", dot(2))
    first.ask("undo")
    assert trained_on(FOLDER) == {"ball": [dot(2)]}


def test_a_failed_write_leaves_no_half_photo_and_can_be_tried_again(monkeypatch):
    def fill_up(path, data):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    page = Page()
    with monkeypatch.context() as full:
        full.setattr(Path, "write_bytes", fill_up)
        page.refuses("No space left", "add_photo", BALL, name="ball", take="")
    assert not contents(FOLDER) and not page.state["canUndo"]
    page.take("ball", BALL)
    assert contents(FOLDER) == [BALL]


def test_thousands_of_photos_open_with_only_the_thumbnails_read(monkeypatch):
    picture, opened, real = dot(0), [], Image.open
    (inner := Path("photos/train/ball")).mkdir(parents=True)
    for number in range(3000):
        (inner / f"zoo{number}.png").write_bytes(picture)
    (inner / "zoo999.png").write_text("damaged")
    for name in "train/block", "test/ball", "test/block":
        Path("photos", name).mkdir(parents=True)
        Path("photos", name, "1.png").write_bytes(picture)
    monkeypatch.setattr(Image, "open", lambda *a, **k: opened.append(a) or real(*a, **k))
    page = Page(photos="photos")
    assert page.counts == {"ball": 3000, "block": 1} and len(opened) == 7

    before = page.state["classes"][0]["last"]
    page.take("ball", BALL)
    assert BALL in trained_on("photos")["ball"]
    assert page.state["classes"][0]["last"][1:] == before[:-1]


def test_training_never_passes_over_a_class_that_is_shown():
    page = Page()
    for name in "ball", "mask", "picture":
        page.take(name, *[BALL] * 5)
    assert Page().counts == {"ball": 5, "mask": 5, "picture": 5}
    page.refuses("photos of mask for a split or for masks", "train", pretrained=None)


def test_a_data_set_without_class_folders_is_not_recorded_into():
    FOLDER.mkdir()
    for name in "cat.0", "cat.1", "dog.0", "dog.1":
        (FOLDER / f"{name}.jpg").write_bytes(BALL)
    with pytest.raises(cl.DataError, match="needs a folder for each class"):
        webcam()


def test_bad_pictures_and_too_few_are_refused_and_lose_nothing():
    page = Page(color_model()).collect(2)
    page.refuses("a.jpg is not a picture", "add_photo", b"a", name="ball", take="", file="a.jpg")
    page.refuses("cut short", "add_photo", BALL[:900], name="ball", take="")
    page.refuses("cut short", "look", BALL[:900], live=True)
    page.refuses("Add to ball, block", "train", pretrained=None)
    assert page.counts == {"ball": 2, "block": 2}
    assert page.ask("look", BLOCK, live=False)["result"]["label"] == "blue"


def test_saving_never_replaces_anything(tmp_path):
    Path("taken").write_text("mine")
    page = Page(color_model())
    page.refuses("already exists", "save_model", path="taken")
    page.refuses("Type a name", "save_model", path=" ")
    page.refuses("missing", "save_model", path="missing/new")
    assert "failed" not in page.ask("save_model", path="new")
    assert str(tmp_path / "new") in page.state["news"]["text"]
    page.refuses("already exists", "save_model", path="new")
    assert Path("taken").read_text() == "mine" and sorted(os.listdir()) == ["new", "taken"]
    with pytest.raises(NotADirectoryError, match="taken"):
        webcam(photos="taken")


def test_a_failed_or_stopped_lesson_keeps_the_photos_and_the_model(tmp_path, monkeypatch):
    monkeypatch.setenv("CNNLIB_RESNET18", str(tmp_path / "absent"))
    model = color_model()
    page = Page(model).collect()
    page.ask("train", pretrained="resnet18")
    page.app.studio.thread.join()
    news = page.state["news"]
    assert news["problem"] and "There is no file" in news["text"] and "absent" in news["text"]

    page.ask("train", pretrained=None)
    assert page.state["training"]
    page.ask("stop")
    page.app.studio.thread.join()
    assert page.state["news"]["text"] == "Stopped." and not page.state["training"]
    assert page.app.model is model and page.counts == {"ball": 5, "block": 5}


def test_nothing_that_a_notebook_may_save_changes_with_use():
    page = Page(color_model())
    before = page.app.get_state(), page.app._repr_mimebundle_()
    page.collect().ask("look", BALL, live=True)
    assert (page.app.get_state(), page.app._repr_mimebundle_()) == before
    assert "needs a Python kernel" in before[1][0]["text/html"]


def test_it_takes_a_file_and_refuses_other_kinds_of_model(tmp_path):
    color_model().save(tmp_path / "colors.safetensors")
    assert Page(tmp_path / "colors.safetensors").state["model"]["names"] == ["red", "blue"]
    with pytest.raises(TypeError, match="Classifier or its file, not Network"):
        webcam(color_model().network)
    with pytest.raises(cl.DataError, match="model of photos"):
        webcam(load("digits"))
    Page().refuses("no model yet", "look", BALL, live=True)
    Page().refuses("two classes", "train", pretrained=None)
