"""All that the application does in the kernel: each public method is one of its controls."""

import base64
import functools
import io
import math
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PIL import ImageOps

from cnnlib.apps.classifier import Classifier
from cnnlib.apps.cost import quickest_engine
from cnnlib.arrays import DataError
from cnnlib.data.images import read_image, to_picture
from cnnlib.locating import Follower, Locator
from cnnlib.text import explain
from cnnlib.widgets.webcam.album import Album
from cnnlib.widgets.webcam.lesson import Lesson

THUMBNAILS, MOST_THUMBNAILS = 6, 120
"""For one class, and for all together."""


class Studio:
    """A model, an album, and perhaps a lesson under way. `changed` is called when there is news."""

    def __init__(
        self,
        model: Classifier | None,
        album: Album,
        epochs: int | None,
        changed: Callable[[], None],
    ) -> None:
        self.album, self.epochs, self._changed = album, epochs, changed
        self.model: Classifier | None = None
        self.lesson: Lesson | None = None
        self.news: dict[str, Any] = {"text": "", "problem": False, "done": None}
        self.lock = threading.RLock()
        """Held by whichever thread is reading or changing the rest."""
        self._models = 0
        if model is not None:
            self._use(model)

    def state(self) -> dict[str, Any]:
        """Describe everything for the page."""
        album = self.album
        shown = min(THUMBNAILS, MOST_THUMBNAILS // max(len(album.photos), 1))
        classes = [
            {"name": name, "count": len(files), "last": [*map(thumbnail, files[::-1][:shown])]}
            for name, files in album.photos.items()
        ]
        return {
            "model": self.model and {"number": self._models, "names": self.model.class_names},
            "classes": classes,
            "folder": str(album.root),
            "removed": [[batch, *what] for batch, what in album.removed.items()],
            "canUndo": bool(album.done),
            "canRedo": bool(album.undone),
            "training": self.lesson is not None,
            "news": self.news,
        }

    def say(self, text: str = "", *, problem: bool = False, done: float | None = None) -> None:
        """Replace the line of news."""
        self.news = {"text": text, "problem": problem, "done": done}
        self._changed()

    def hello(self) -> None:
        """Tell a new view how things stand."""
        self.album.read()
        self._changed()

    def look(self, picture: bytes, live: bool) -> dict[str, Any]:
        """Answer for a frame, steadied by those before it if it is `live`."""
        if self.model is None:
            raise DataError("There is no model yet.")
        start = time.perf_counter()
        sighting = self._locator.look(io.BytesIO(picture))
        if live:
            sighting = self._follower.update(sighting, start)
        return {
            "label": sighting.label,
            "probabilities": list(sighting.probabilities.values()),
            "box": sighting.box,
            "seen": sighting.seen,
            "milliseconds": 1000 * (time.perf_counter() - start),
        }

    def add_class(self, name: str) -> None:
        """Begin a class."""
        self.album.add_class(name)
        self.say()

    def remove_class(self, name: str) -> None:
        """Set a class aside."""
        self.album.remove_class(name)
        self.say(f"Removed {name}. Nothing was deleted.")

    def bring_back(self, batch: str) -> None:
        """Return photos that were set aside."""
        self.album.bring_back(batch)
        self.say()

    def add_photo(self, picture: bytes, name: str, take: str, file: str = "The frame") -> None:
        """Collect a frame or an uploaded file."""
        source = io.BytesIO(picture)
        source.name = file  # for an error's message
        self.album.add(name, source, take)
        self.say()

    def undo(self) -> None:
        """Take back the last change to the album."""
        self.album.undo()
        self.say()

    def redo(self) -> None:
        """Take back the last Undo."""
        self.album.redo()
        self.say()

    def train(self, pretrained: str | None) -> None:
        """Begin a lesson, unless one is under way."""
        if self.lesson is None:
            self.lesson = Lesson(self.album, pretrained, self.epochs)
            self.say("Starting…")
            self.thread = threading.Thread(target=self._await, args=[self.lesson], daemon=True)
            self.thread.start()

    def stop(self) -> None:
        """End the lesson, if there is one."""
        if self.lesson is not None:
            self.lesson.stop()

    def save_model(self, path: str) -> None:
        """Write the model as a new file."""
        if self.model is None:
            raise DataError("There is no model yet.")
        if not path.strip():
            raise DataError("Type a name for it first.")
        file = Path(os.path.expanduser(path.strip())).absolute()
        if os.path.lexists(file):
            raise DataError(f"{file} already exists, and was left alone. Choose another name.")
        self.model.save(file)
        self.say(f"Saved the model as {file}.")

    def _use(self, model: Classifier) -> None:
        # A copy, as frames may come on another thread while a cell uses the model.
        engine = model.network.engine
        network = model.network.copy(quickest_engine(math.inf) if engine.name == "numpy" else None)
        twin = Classifier(network, model.class_names, model.preprocessing, model.novelty)
        self._locator, self._follower = Locator(twin), Follower()
        self.model, self._models = model, self._models + 1

    def _await(self, lesson: Lesson) -> None:
        def report(text: str, done: float | None) -> None:
            with self.lock:
                self.say(text, done=done)

        news, problem = "Stopped.", False
        try:
            if model := lesson.finish(report):
                with self.lock:
                    self._use(model)
                news = f"Trained. {lesson.last_remark} Try it, and record what it gets wrong."
        except Exception as error:  # Raised in this thread, it would reach nobody.
            news, problem = f"Training failed, and your photos are safe. {explain(error)}", True
        with self.lock:
            self.lesson = None
            self.say(news, problem=problem)


@functools.lru_cache(2 * MOST_THUMBNAILS)
def thumbnail(photo: Path) -> str | None:
    """Return the address that holds a small copy of a photo, if it can be read."""
    try:
        picture = to_picture(read_image(photo, 128))
    except DataError, OSError:  # Training names it, and leaves it out.
        return None
    ImageOps.fit(picture, (64, 64)).save(file := io.BytesIO(), "JPEG", quality=90)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
