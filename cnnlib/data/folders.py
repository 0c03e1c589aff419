"""Folders of pictures, with a folder inside for each class."""

import os
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cnnlib.arrays import Array, DataError
from cnnlib.data.dataset import Dataset
from cnnlib.data.images import DEEP_WHITE, read_picture
from cnnlib.data.preprocessing import ImagePreprocessing
from cnnlib.text import Say, explain, listed, remark, simplified

CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "icon\r", "@eadir"}
"""What operating systems leave in folders, besides the names that begin with a dot."""
NOT_PICTURES = {".txt", ".md", ".csv", ".json", ".xml", ".xmp", ".aae", ".zip", ".mov", ".mp4"}
"""What people keep beside their pictures. Any other file is tried, and named if it fails."""
PARTS = {
    "train": ("train", "training"),
    "test": ("test", "testing", "validation", "valid", "val"),
}


class ImageStats(NamedTuple):
    """What a folder's pictures are like: their usual size, and whether all are grey."""

    height: int
    width: int
    grey: bool
    white: int | None
    """For 16-bit files, the top of the range that they use: 4095, if they hold 12-bit data."""


@dataclass(frozen=True)
class Folder:
    """The pictures of a folder, listed but not yet read. `list_folder` makes one."""

    root: Path
    paths: list[Path]
    labels: Array
    class_names: list[str]

    def __len__(self) -> int:
        return len(self.paths)

    @cached_property
    def stats(self) -> ImageStats:
        """Look at a sample with every class in it. If that is grey or deep, look at them all."""
        firsts = np.unique(self.labels, return_index=True)[1]
        drawn = np.random.default_rng(0).permutation(len(self))[:100]
        sample = [self.paths[position] for position in np.union1d(firsts, drawn)]
        heights, widths, colored, brightest = self._measure(sample).T
        if len(sample) < len(self) and (brightest.any() or not colored.any()):
            _, _, colored, brightest = self._measure(self.paths).T
        # The mean of logarithms makes a square of as many portraits as landscapes.
        side = np.sqrt(np.median(heights * widths))
        stretch = np.exp(np.log(widths / heights).mean() / 2)
        white = 2 ** max(8, round(brightest.max()).bit_length()) - 1 if brightest.any() else None
        return ImageStats(round(side / stretch), round(side * stretch), not colored.any(), white)

    def _measure(self, paths: list[Path]) -> Array:
        """Give each picture's height and width, whether it has colour, and its top 16-bit value."""
        rows, fault = [], ""
        for path in paths:
            try:
                picture = read_picture(path, enough=256)
            except (DataError, OSError) as error:  # `read` will name each one
                fault = fault or explain(error, path)
                continue
            pixels = np.atleast_3d(picture)
            brightest = float(pixels.max()) * DEEP_WHITE if picture.mode == "F" else 0
            rows.append((*pixels.shape[:2], (pixels != pixels[..., :1]).any(), brightest))
        if not rows:
            raise DataError(f"The files in {self.root} are not pictures that can be read. {fault}")
        return np.array(rows, float)

    def read(self, preprocessing: ImagePreprocessing, say: Say = remark) -> Dataset:
        """Read every picture. One that cannot be read is named to `say`, and left out."""
        stored, kept = None, list[int]()
        for position, path in enumerate(self.paths):
            try:
                example = preprocessing.read_to_store(path)
            except (DataError, OSError) as error:
                say(f"Left out: {explain(error, path)}")
                continue
            if stored is None:
                stored = np.empty((len(self), *example.shape), example.dtype)
            stored[len(kept)] = example
            kept.append(position)
        if stored is None:
            raise DataError(f"None of the {len(self):,} files in {self.root} could be read.")
        present, labels = np.unique(self.labels[kept], return_inverse=True)
        make = Dataset.from_pixels if stored.dtype == np.uint8 else Dataset
        return make(stored[: len(kept)], labels, [self.class_names[label] for label in present])


def require_classes(folder: Folder, names: list[str]) -> list[str]:
    """Return the classes of a folder that are left to learn, if they are enough."""
    if len(names) < 2:
        raise DataError(
            f"{folder.root} has pictures of one class, {listed(names)}. Training needs a folder "
            "of pictures that can be read for each of two or more."
        )
    return names


def is_shown(name: str) -> bool:
    """Say whether a file or folder is one that a person put there."""
    return not name.startswith(".") and name.casefold() not in CLUTTER


def list_pictures(folder: Path) -> list[Path]:
    """List what may be pictures, at any depth, in order of name. Links are followed, once."""
    paths, seen = list[Path](), set(folder.resolve().parents)
    walk = os.walk(folder, onerror=lambda error: remark(explain(error)), followlinks=True)
    for parent, folders, names in walk:
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(filter(is_shown, folders))
        paths += [Path(parent, name) for name in sorted(filter(is_shown, names))]
    return [path for path in paths if path.suffix.lower() not in NOT_PICTURES]


def list_folder(path: str | os.PathLike[str], part: str = "train", say: Say = remark) -> Folder:
    """List a folder of class folders. Each one's name is the class of all the pictures in it.

    Where it holds `train` and `test` folders instead, `part` says which of the two is meant.
    """
    root = _part_of(Path(path), part)
    if root != Path(path):
        say(f"Using {root}.")
    classes: dict[str, tuple[str, list[Path]]] = {}
    for inner in _folders_in(root):
        if pictures := list_pictures(inner):
            name = unicodedata.normalize("NFC", inner.name.encode(errors="replace").decode())
            key = name if len(name) == 1 else simplified(name)  # A and a are different letters.
            if key in classes:
                say(f"Taking {classes[key][0]!r} and {name!r} as one class.")
            classes.setdefault(key, (name, []))[1].extend(pictures)
        else:
            say(f"Left out: {inner} holds no pictures.")
    if not classes:
        raise DataError(
            f"{root} has no class folders with pictures in them. Make a folder inside it for "
            f"each class, as in {root / 'apple' / 'one.jpg'}."
        )
    loose = [
        entry.name
        for entry in sorted(root.iterdir())
        if entry.is_file() and is_shown(entry.name) and entry.suffix.lower() not in NOT_PICTURES
    ]
    if loose:
        say(f"Left out, as in no class folder: {listed(loose)}.")
    names, groups = zip(*(classes[key] for key in sorted(classes, key=simplified)))
    labels = np.repeat(np.arange(len(names)), list(map(len, groups)))
    return Folder(root, [path for group in groups for path in group], labels, list(names))


def _folders_in(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if is_shown(entry.name) and entry.is_dir())


def _part_of(root: Path, part: str) -> Path:
    """Step into the right one of `train` and `test`. A class of railway trains is left alone."""
    inner = {folder.name.casefold(): folder for folder in _folders_in(root)}
    parts = {
        name: folder
        for name, folder in inner.items()
        if name in PARTS["train"] + PARTS["test"] and _folders_in(folder)
    }
    if not any(len(_folders_in(folder)) > 1 for folder in parts.values()):
        return root
    for name in PARTS[part]:
        if name in parts:
            return parts[name]
    raise DataError(
        f"{root} is split into parts, but has none called {part}. "
        f"Name the one that you mean, such as {next(iter(parts.values()))}."
    )
