"""The photos that a reader collects, by class. They stay in memory until they are written out."""

import base64
import io
import os
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from PIL import Image, ImageOps

from cnnlib.arrays import DataError
from cnnlib.data.folders import is_shown, list_folder
from cnnlib.data.images import Source, read_image, to_picture
from cnnlib.text import explain, remark, simplified, tidy

LONGEST = 480
"""The most pixels on a side of a frame or a photo."""
MOST_CLASSES, MOST_PHOTOS, LONGEST_NAME = 20, 1000, 40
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
    if simplified(name) == "none of these":
        raise DataError('"None of these" needs no class. For an empty scene, try "nothing".')
    return name


def jpeg(picture: Image.Image) -> bytes:
    """Encode a picture."""
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=90)
    return file.getvalue()


@dataclass(frozen=True)
class Shot:
    """One photo, as a JPEG, and the address that holds its thumbnail."""

    data: bytes
    thumbnail: str

    @classmethod
    def read(cls, file: Source) -> Self:
        """Read any picture, and shrink it to the size of a frame."""
        picture = to_picture(read_image(file, LONGEST))
        small = base64.b64encode(jpeg(ImageOps.fit(picture, (64, 64)))).decode()
        return cls(jpeg(picture), f"data:image/jpeg;base64,{small}")


class Album:
    """Classes of photos. Each take (one recording or upload) and each removal can be undone."""

    def __init__(self) -> None:
        self.photos: dict[str, list[Shot]] = {}
        self._changes: list[tuple[str | None, Callable[[], object]]] = []
        """For each change, its take if it has one, and what undoes it."""

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """Read a folder of class folders. A file that is no picture is named, and left out."""
        album, folder = cls(), list_folder(path)
        names = [album.add_class(name) for name in folder.class_names]
        for file, label in zip(folder.paths, folder.labels):
            try:
                shot = Shot.read(file)
            except (DataError, OSError) as error:
                remark(f"Left out: {explain(error, file)}")
            else:
                album.add(names[label], shot, take="")
        album._changes.clear()
        return album

    def add_class(self, text: str) -> str:
        """Begin a class, and return its tidied name."""
        name = class_name(text)
        if simplified(name) in map(simplified, self.photos):
            raise DataError(f"There is already a class called {name}.")
        if len(self.photos) >= MOST_CLASSES:
            raise DataError(f"There is room for {MOST_CLASSES} classes.")
        self.photos[name] = []
        self._changes.append((None, partial(self.photos.pop, name)))
        return name

    def remove_class(self, name: str) -> None:
        """Set aside a class and its photos."""
        self._changes.append((None, partial(self.photos.update, {name: self._shots(name)})))
        del self.photos[name]

    def add(self, name: str, shot: Shot, take: str) -> None:
        """Add a photo to a class. Photos in a row with the same `take` are undone together."""
        shots = self._shots(name)
        if len(shots) >= MOST_PHOTOS:
            raise DataError(f"{name} is full: a class has room for {MOST_PHOTOS:,} photos.")
        shots.append(shot)
        self._changes.append((take, shots.pop))

    @property
    def can_undo(self) -> bool:
        """Whether anything has been changed."""
        return bool(self._changes)

    def undo(self) -> None:
        """Take back the last change, if there is one."""
        while self._changes:
            take, revert = self._changes.pop()
            revert()
            if take is None or (self._changes and self._changes[-1][0] != take):
                return

    def write(self, folder: Path) -> None:
        """Make a new folder, with a folder of JPEG files for each class."""
        if not any(self.photos.values()):
            raise DataError("There are no photos yet.")
        folder.mkdir()
        for name, shots in self.photos.items():
            (folder / name).mkdir()
            for number, shot in enumerate(shots, start=1):
                (folder / name / f"{number:04}.jpg").write_bytes(shot.data)

    def _shots(self, name: str) -> list[Shot]:
        if name not in self.photos:
            raise DataError(f"There is no class called {name}.")
        return self.photos[name]
