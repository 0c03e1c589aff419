"""The webcam application's side in the kernel, worked by the messages that its page sends."""

import io
import json
import unicodedata

import pytest
from PIL import Image

import cnnlib as cl
from booktools.film import scene
from cnnlib.apps.classifier import load
from cnnlib.data.folders import list_folder
from cnnlib.widgets import webcam
from cnnlib.widgets.webcam import album
from cnnlib.widgets.webcam.album import class_name, jpeg
from tests.colors import color_model

BALL, BLOCK = jpeg(scene("ball")), jpeg(scene("block"))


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

    @property
    def state(self):
        self.ask("hello")
        return [each for each in self.heard if "state" in each][-1]["state"]

    @property
    def counts(self):
        return {each["name"]: each["count"] for each in self.state["classes"]}

    def refuses(self, words, kind, *pictures, **details):
        assert self.ask(kind, *pictures, **details) == {"id": 7, "failed": True}
        assert self.state["news"]["problem"] and words in self.state["news"]["text"]


@pytest.mark.parametrize(
    "name",
    ["", "  ", "..", "../up", "a/b", "a\\b", "C:", "<b>", "what?", "a\0", "\ud800", ".hidden"]
    + ["end.", "CON", "nul.txt", "com1", "LPT²", "Thumbs.db", "x" * 41, "None of  these"],
    ids=ascii,
)
def test_names_that_are_unsafe_as_folders_are_refused(name):
    with pytest.raises(cl.DataError):
        class_name(name)


def test_names_survive_the_trip_through_a_folder(tmp_path):
    names = ["Tom & Jerry's", "train", "test", "苹果", "🍎" * 40, "-rf", "console", "café", "1.5 l"]
    page = Page()
    for name in names:
        page.ask("add_class", name=f" {unicodedata.normalize('NFD', name)}\t")
        page.ask("add_photo", BALL, name=name, take="")
    page.refuses("already a class", "add_class", name="CAFÉ")
    page.ask("keep_photos", path=str(tmp_path / "kept"))
    assert sorted(list_folder(tmp_path / "kept").class_names) == sorted(names)
    assert Page(photos=tmp_path / "kept").counts == dict.fromkeys(names, 1)


def test_undo_takes_back_one_take_or_one_removal():
    page = Page().collect(2)
    for _ in range(3):
        page.ask("add_photo", BALL, name="ball", take="another")
    page.ask("remove_class", name="ball")
    steps = [{"ball": 5, "block": 2}, {"ball": 2, "block": 2}, {"ball": 2, "block": 0}]
    for wanted in [*steps, {"ball": 2}, {"ball": 0}, {}, {}]:
        page.ask("undo")
        assert page.counts == wanted
    assert not page.state["canUndo"]


def test_limits_and_bad_pictures_are_refused_and_lose_nothing(monkeypatch):
    monkeypatch.setattr(album, "MOST_PHOTOS", 2)
    monkeypatch.setattr(album, "MOST_CLASSES", 2)
    page = Page(color_model()).collect(2)
    page.refuses("ball is full", "add_photo", BALL, name="ball", take="")
    page.refuses("room for 2 classes", "add_class", name="leaf")
    page.refuses("no class called leaf", "add_photo", BALL, name="leaf", take="")
    page.refuses("not a picture", "add_photo", b"notes", name="ball", take="")
    page.refuses("cut short", "look", BALL[:900], live=True)
    page.refuses("Add to ball, block", "train", pretrained=None)
    assert page.counts == {"ball": 2, "block": 2}
    assert page.ask("look", BLOCK, live=False)["result"]["label"] == "blue"


@pytest.mark.parametrize("kind", ["save_model", "keep_photos"])
def test_saving_never_replaces_anything(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken").write_text("mine")
    page = Page(color_model()).collect(1)
    page.refuses("already exists", kind, path="taken")
    page.refuses("Type a name", kind, path=" ")
    page.refuses("missing", kind, path="missing/new")
    assert "failed" not in page.ask(kind, path="new")
    assert str(tmp_path / "new") in page.state["news"]["text"]
    page.refuses("already exists", kind, path="new")
    assert (tmp_path / "taken").read_text() == "mine"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["new", "taken"]


def test_a_folder_is_read_small_and_left_alone(tmp_path, capsys):
    (tmp_path / "ball").mkdir()
    scene("ball").resize((1200, 900)).save(tmp_path / "ball" / "large.png")
    (tmp_path / "ball" / "broken.jpg").write_text("notes")
    page = Page(photos=tmp_path)
    [shot] = page.app.studio.album.photos["ball"]
    assert Image.open(io.BytesIO(shot.data)).size == (480, 360)
    assert "broken.jpg" in capsys.readouterr().err and not page.state["canUndo"]
    page.ask("remove_class", name="ball")
    assert len(list((tmp_path / "ball").iterdir())) == 2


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
