"""Folders of IDX files, named as MNIST's and EMNIST's are."""

import hashlib
import io
import re
import string
from collections import defaultdict
from collections.abc import Sequence
from itertools import filterfalse
from pathlib import Path

import numpy as np

from cnnlib.arrays import Array, DataError
from cnnlib.data import fashion
from cnnlib.data.folders.folder import Folder
from cnnlib.data.folders.names import split_of
from cnnlib.data.idx import read_idx
from cnnlib.text import Say, listed

NAME = re.compile(r"(?:(.*)[-_.])?([a-z0-9]+)[-_.](images|labels)[-_.]idx\d[-_.]ubyte(\.gz)?")
MERGED = string.digits + string.ascii_uppercase + "abdefghnqrt"
EMNIST = {
    "emnist-letters": "?" + string.ascii_uppercase,
    "emnist-balanced": MERGED,
    "emnist-bymerge": MERGED,
    "emnist-byclass": string.digits + string.ascii_uppercase + string.ascii_lowercase,
}
"""The character for each label, as in EMNIST's mapping files. Its letters count from 1."""

type IdxSets = dict[Path, dict[tuple[str, str], Path]]
"""For each data set's folder and name, the file of each split's "images" and "labels"."""


class Cutting(io.BytesIO):
    """One picture of an IDX file, as a PGM file in memory."""

    def __init__(self, name: str, pixels: Array) -> None:
        super().__init__(b"P5 %d %d 255\n" % pixels.shape[::-1] + pixels.tobytes())
        self.name: str = name


def find_idx(root: Path, files: list[Path]) -> IdxSets:
    """Pick out files named as "emnist-letters-train-images-idx3-ubyte.gz" is."""
    sets: IdxSets = defaultdict(dict)
    for file in files:
        if match := NAME.fullmatch(file.name.lower()):
            # Unpacking may leave a file in a folder of its own name, or of its split's.
            home = root.joinpath(*filterfalse(split_of, file.parent.relative_to(root).parts))
            sets[home / (match[1] or "mnist")].setdefault((split_of(match[2]), match[3]), file)
    return sets


def read_idx_folder(root: Path, sets: IdxSets, splits: Sequence[str], say: Say) -> Folder:
    """Read the first of these splits that the folder has."""
    (place, files), *others = sets.items()
    if others:
        raise DataError(
            f"{root} holds several data sets: {listed(list(sets))}. "
            "Put the files of the one that you mean in a folder of their own."
        )
    whole = [s for s in (*splits, "") if (s, "images") in files and (s, "labels") in files]
    if not whole:
        found = listed([file.name for file in files.values()])
        raise DataError(f"{root} lacks the images or the labels of a {splits[0]} split: {found}.")
    file, label_file = files[whole[0], "images"], files[whole[0], "labels"]
    images, numbers = read_idx(file), read_idx(label_file)
    if images.dtype != np.uint8 or images.ndim != 3 or not images.size:
        raise DataError(f"{file} holds {images.dtype} shaped {images.shape}, not grey pictures.")
    if numbers.shape != images.shape[:1]:
        raise DataError(f"{file} has {len(images):,} pictures, but {numbers.shape} labels.")
    if transposed := place.name.startswith("emnist"):
        images = images.swapaxes(1, 2)
    say(f"Using {file}{', transposed as EMNIST needs' * transposed}, and {label_file.name}.")

    present, labels = np.unique(numbers, return_inverse=True)
    names = _class_names(place, numbers)
    pictures = [Cutting(f"{file}, picture {n}", pixels) for n, pixels in enumerate(images, 1)]
    return Folder(root, pictures, labels, [names.get(n, str(n)) for n in present.tolist()])


def _class_names(place: Path, numbers: Array) -> dict[int, str]:
    """Name the labels by a mapping file, with a label and a character's code on each line."""
    if (mapping := place.with_name(f"{place.name}-mapping.txt")).is_file():
        pairs = re.findall(rb"(\d+)[ \t]+(\d{1,5})\b.*", mapping.read_bytes())
        if pairs:
            return {int(label): chr(int(code)) for label, code in pairs}
    # Fashion-MNIST's files have MNIST's names, so they are known by their contents.
    if hashlib.sha256(numbers.data).hexdigest() in {sha for _, sha in fashion.CHECKSUMS.values()}:
        return dict(enumerate(fashion.CLASS_NAMES))
    return dict(enumerate(EMNIST.get(place.name, "")))
