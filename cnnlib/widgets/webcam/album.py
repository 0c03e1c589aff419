"""The photos that a reader collects: a folder of class folders, in which nothing is ever deleted.

What is undone or removed moves to `.removed`, which training passes over like any hidden folder.
"""

import io
import os
import re
import secrets
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from PIL import Image

from cnnlib.arrays import DataError
from cnnlib.data.folders import is_shown, list_folder, list_pictures
from cnnlib.data.folders.names import is_general, split_of
from cnnlib.data.images import read_picture
from cnnlib.text import quiet, simplified, tidy

LONGEST_NAME = 40
PREFIX = "webcam-"
DEVICES = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)\d) *(\..*)?")
"""Names that Windows keeps for itself, in any folder."""


def class_name(text: str) -> str:
    """Tidy a name's spaces, and refuse one that Linux, macOS or Windows could not give a folder."""
    name = tidy(text)
    if not 0 < len(name) <= LONGEST_NAME:
        raise DataError(f"Give the class a name of 1 to {LONGEST_NAME} characters.")
    for character in name:
        if character in '<>:"/\\|?*' or unicodedata.category(character) in ("Cc", "Cs"):
            raise DataError(f"{name!r} will name a folder, and so cannot hold {character!r}.")
    if name.startswith(".") or name.endswith("."):
        raise DataError(f"{name!r} will name a folder, and so cannot begin or end with a dot.")
    if not is_shown(name) or DEVICES.fullmatch(simplified(name)):
        raise DataError(f"Some computers keep the name {name!r} for themselves. Choose another.")
    if split_of(name) and is_general(name):
        raise DataError(f"A folder called {name!r} is taken for a split. Add a word to the name.")
    if simplified(name) == "none of these":
        raise DataError('"None of these" needs no class. For an empty scene, try "nothing".')
    return name


def stamp() -> str:
    """Make a name that sorts by time, and that no other kernel will make."""
    return f"{datetime.now():%Y%m%d-%H%M%S-%f}-{secrets.token_hex(3)}"


def move(source: Path, target: Path) -> list[Path]:
    """Move a file or folder, and say where it went. Folders merge, and nothing is replaced."""
    if source.is_dir(follow_symlinks=False) and target.is_dir():
        moved = [path for inner in source.iterdir() for path in move(inner, target / inner.name)]
        source.rmdir()
        return moved
    while os.path.lexists(target):
        target = target.with_stem(f"{target.stem}+")
    target.parent.mkdir(parents=True, exist_ok=True)
    return [source.move(target)]


@dataclass
class Change:
    """Files or folders, and perhaps a class's name, that come and go together."""

    paths: list[Path]
    name: str | None = None
    take: str | None = None
    present: bool = True
    batch: str = field(default_factory=stamp)
    """The folder in `.removed` where they lie while they are not present."""


class Album:
    """A folder of class folders, which is made when it gets its first photo."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.root, listed = Path(path).expanduser().absolute(), None
        with suppress(DataError, FileNotFoundError):  # It may have no photos yet.
            listed = list_folder(self.root, say=quiet)
            self.root = listed.root  # its training part, if it is split
        self.bin = self.root / ".removed"
        self.done: list[Change] = []
        self.undone: list[Change] = []
        self._named: set[str] = set()  # A class has no folder until it has a photo.
        self.read()
        if listed and {*map(simplified, listed.class_names)} - {*map(simplified, self.photos)}:
            raise DataError(f"The webcam needs a folder for each class, and {path} has none.")

    def read(self) -> None:
        """List the folder again, since others may change it too. No photo is opened."""
        folders = [path for path in self.root.glob("*/") if is_shown(path.name)]
        waiting = {simplified(name): self.root / name for name in self._named}
        for folder in folders:
            waiting.pop(simplified(folder.name), None)
        self.photos = {
            folder.name: sorted(list_pictures(folder), key=_taken_here) if folder.exists() else []
            for folder in sorted([*folders, *waiting.values()], key=lambda f: simplified(f.name))
        }
        self.removed = {
            folder.parent.name: (folder.name, len(list_pictures(folder)) if folder.is_dir() else 0)
            for folder in sorted(self.bin.glob("*/*"), reverse=True)
            if is_shown(folder.name)
        }

    def add_class(self, text: str) -> None:
        """Begin a class."""
        name = class_name(text)
        self.read()
        if simplified(name) in map(simplified, self.photos):
            raise DataError(f"There is already a class called {name}.")
        if os.path.lexists(self.root / name):
            raise DataError(f"{self.root / name} is a file. Choose another name.")
        self._do(Change([], name, present=False))

    def remove_class(self, name: str) -> None:
        """Set aside a class and its photos."""
        self._do(Change([self._folder(name)], name))

    def bring_back(self, batch: str) -> None:
        """Return what was set aside, however long ago, beside any photos that came since."""
        self.read()
        if batch in self.removed:
            self._do(Change([], present=False, batch=batch))

    def add(self, name: str, picture: io.BytesIO, take: str) -> None:
        """Write a picture's bytes as a new file. Those with the same `take` are undone together."""
        read_picture(picture, enough=1)  # Refuse now what training would leave out.
        kind = str(Image.open(picture).format).lower()
        suffix = {"jpeg": "jpg", "mpo": "jpg", "heif": "heic"}.get(kind, kind)
        folder = self._folder(name)
        folder.mkdir(parents=True, exist_ok=True)
        draft = folder / f".{stamp()}"  # hidden until it is whole
        try:
            draft.write_bytes(picture.getvalue())
            [file] = move(draft, folder / f"{PREFIX}{draft.name[1:]}.{suffix}")
        finally:
            draft.unlink(missing_ok=True)
        if self.done and self.done[-1].take == take and folder.name in self.photos:
            self.done[-1].paths.append(file)
            self.photos[folder.name].append(file)
        else:
            self._do(Change([file], take=take, present=False))

    def undo(self) -> None:
        """Take back the last change, if there is one."""
        if self.done:
            self._reverse(self.done[-1])
            self.undone.append(self.done.pop())

    def redo(self) -> None:
        """Make the last change that was undone again, if there is one."""
        if self.undone:
            self._reverse(self.undone[-1])
            self.done.append(self.undone.pop())

    def _do(self, change: Change) -> None:
        self._reverse(change)
        self.done.append(change)
        self.undone.clear()

    def _reverse(self, change: Change) -> None:
        """Set aside what is present, or bring back what is not. What has gone is passed over."""
        aside = self.bin / change.batch
        if change.present:
            if change.name:
                self._named.discard(change.name)
                with suppress(OSError):
                    (self.root / change.name).rmdir()  # only if it is empty
            for path in filter(os.path.lexists, change.paths):
                move(path, aside / path.relative_to(self.root))
        else:
            if change.name:
                self._named.add(change.name)
            if aside.exists():
                moved = move(aside, self.root)
                if change.take is None:  # A take stays its own files, though a folder came back.
                    change.paths = moved
        change.present = not change.present
        self.read()

    def _folder(self, name: str) -> Path:
        """Find a class's folder, which another widget may have begun with another spelling."""
        if name in self.photos and (self.root / name).is_dir():
            return self.root / name
        alike = (path for path in self.root.glob("*/") if simplified(path.name) == simplified(name))
        return next(alike, None) or self.root / class_name(name)


def _taken_here(photo: Path) -> bool:
    return photo.name.startswith(PREFIX)
