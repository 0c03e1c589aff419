"""The link between the page and the kernel.

Jupyter may save a widget's synchronised attributes in the notebook. So pictures, and all else that
changes, travel only in messages, which it never saves.
"""

import base64
import os
import re
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from cnnlib.apps.classifier import Classifier, load
from cnnlib.arrays import whole_number
from cnnlib.data.images import MOST_PIXELS
from cnnlib.text import explain
from cnnlib.widgets import scripts
from cnnlib.widgets.webcam.album import Album
from cnnlib.widgets.webcam.studio import Studio

FRONT, PICTURE = Path(__file__).parent / "front", Path(__file__).parent / "picture.png"
TITLE = "The webcam"
NOTICE = (
    "This is only a picture: the application needs a Python kernel. To use it, open this notebook "
    "in JupyterLab and choose Run All Cells from the Run menu."
)
ALT = (
    "A camera's picture with a box round a ball, beside the answer and a bar for each class. "
    "Below are three classes with their photos, and buttons to record, undo, train and save."
)
REQUESTS = (
    "hello look add_class remove_class bring_back add_photo undo redo train stop save_model"
).split()
LIMITS = {"longest": 480, "mostPixels": MOST_PIXELS, "mostBytes": 8_000_000}
"""A frame's side, an upload's size, and what is sent unshrunk: Jupyter carries 10 MB at most."""


def module() -> str:
    """Join the explorers' modules that the front end imports, and then its own, in one scope."""
    text = "\n".join(path.read_text(encoding="utf-8") for path in sorted(FRONT.glob("*.js")))
    shared = re.compile(r'^import (\{[^}]*\}) from "\.\./\.\./front/(\w+)\.js";', re.M)
    own = scripts.IMPORT.sub("", shared.sub(r"var \1 = modules.\2;", text))
    return f"{scripts.link(name for _, name in shared.findall(text))}\n{own}"


class Webcam(anywidget.AnyWidget):
    """The application that `webcam` opens."""

    given = traitlets.Dict().tag(sync=True)

    def __init__(self, model: Classifier | None, album: Album, epochs: int | None) -> None:
        self.studio = Studio(model, album, epochs, changed=self._send_state)
        self._esm, self._css = module(), scripts.read("page.css")
        styles = (FRONT / "webcam.css").read_text(encoding="utf-8")
        super().__init__(given={"title": TITLE, "initial": {}, "styles": styles, "limits": LIMITS})
        self.on_msg(self._receive)

    @property
    def model(self) -> Classifier | None:
        """The model in use: the one that was given, or the last that was trained."""
        return self.studio.model

    def _receive(self, _: object, message: dict[str, Any], buffers: list[memoryview]) -> None:
        """Do what is asked, and always reply, since the page sends no frame until it hears."""
        kind, reply = message["kind"], {"id": message["id"]}
        with self.studio.lock:
            try:
                if kind in REQUESTS:
                    work = getattr(self.studio, kind)
                    reply["result"] = work(*map(bytes, buffers), **message["details"])
            except Exception as error:  # Raised in a widget's handler, it would reach only a log.
                reply["failed"] = explain(error)
                self.studio.say(reply["failed"], problem=True)
            self.send(reply)

    def _send_state(self) -> None:
        self.send({"state": self.studio.state()})

    def close(self) -> None:
        """Remove the application, which releases the camera and ends any training."""
        if hasattr(self, "studio"):  # It is also called on one that could not be made.
            self.studio.stop()
        super().close()

    def __repr__(self) -> str:
        return f"{TITLE}: an application, which opens when its cell is run in JupyterLab."

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        address = f"data:image/png;base64,{base64.b64encode(PICTURE.read_bytes()).decode()}"
        stand_in = (
            f'<p><b>{TITLE}.</b> {NOTICE}</p><img alt="{ALT}" src="{address}" width="640" '
            'style="max-width:100%;box-sizing:border-box;border:2px dashed #8a939e">'
        )
        return data | {"text/plain": repr(self), "text/html": stand_in}, metadata


def webcam(
    model: Classifier | str | os.PathLike[str] | None = None,
    *,
    photos: str | os.PathLike[str] | None = None,
    epochs: int | None = None,
) -> Webcam:
    """Open the webcam application, with a model of photos or its file, or with none yet.

    `photos` is the folder of class folders that each photo is written to as it is taken:
    `webcam-photos` unless told. `epochs` replaces the length of training that `train` would choose.
    """
    if isinstance(model, str | os.PathLike):
        model = load(model)
    if not isinstance(model, Classifier | None):
        raise TypeError(f"webcam takes a Classifier or its file, not {type(model).__name__}.")
    epochs = None if epochs is None else whole_number("epochs", epochs)
    return Webcam(model, Album("webcam-photos" if photos is None else photos), epochs)
