"""From a data set's folder to the pictures of one split, with their classes."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cnnlib.arrays import DataError
from cnnlib.data.folders.classes import Naming, find_classes, find_known_classes
from cnnlib.data.folders.files import is_shown, list_files, may_be_picture
from cnnlib.data.folders.folder import Folder
from cnnlib.data.folders.idx_folders import find_idx, read_idx_folder
from cnnlib.data.folders.label_tables import LabelTables
from cnnlib.data.folders.names import class_in, class_key, class_name, common_start
from cnnlib.data.folders.splits import Entry, mark_splits
from cnnlib.text import Say, listed, remark, simplified

PARTS = {"train": ("train",), "test": ("test", "validation")}
"""The splits that may serve as each part, the best first."""

type Splits = dict[str, list[Entry]]


def list_folder(
    path: str | os.PathLike[str],
    part: str = "train",
    say: Say = remark,
    *,
    label: str | None = None,
    encoding: str | None = None,
    known: Sequence[str] = (),
) -> Folder:
    """List the pictures in a folder, with their classes. If it has splits, `part` chooses one.

    Splits are set apart first. The classes are then the first of these that tells the pictures
    apart: a level of folders, a table's column of labels, or the words that begin the files' names.
    `label` and `encoding` are for such a table. `known` are classes to expect, such as a model's.
    """
    root, files, empty = Path(path), list[Path](), list[Path]()
    for inner in sorted(inner for inner in root.iterdir() if is_shown(inner.name)):
        files += (found := list_files(inner) if inner.is_dir() else [inner])
        if inner.is_dir() and not any(map(may_be_picture, found)):
            empty.append(inner)
    if label is None and (sets := find_idx(root, files)):
        return read_idx_folder(root, sets, PARTS[part], say)

    tables = LabelTables(root, files, label, encoding)
    if label is not None and not tables.classes:
        raise DataError(" ".join(tables.faults) or f"{root} has no table with a column {label!r}.")
    pictures = list(filter(may_be_picture, files))
    splits = _sort_into_splits(root, pictures, tables, by_table=label is not None)
    split, way = _choose(splits, part, known)
    if way is None or (not known and _is_doubtful(way, splits, tables)):
        raise DataError(_explain_failure(root, splits, part, tables))

    entries = splits.pop(split)
    if splits or way.depth != 0:
        source = listed(tables.sources) if way.source == "tables" else f"the {way.source}"
        say(f"Using {_describe({split: entries})}, with classes from {source}.")
    if splits:
        say(f"Not using {_describe(splits)}.")
    if way.source == "tables" and tables.absent:
        say(f"Left out, as listed but not found: {listed(tables.absent)}.")
    for folder in empty if way.depth == 0 else ():
        say(f"Left out: {folder} holds no pictures.")
    return _gather(root, entries, way, say)


def _sort_into_splits(
    root: Path, pictures: list[Path], tables: LabelTables, by_table: bool
) -> Splits:
    """Group the pictures by split. Those beside a test split, with no other, are for training."""
    top, splits = len(root.parts), defaultdict[str, list[Entry]](list)
    entries = [
        Entry(path, path.parts[top:-1], tables.classes.get(path, ""), class_in(path.stem))
        for path in pictures
    ]
    for entry in mark_splits(entries):
        split = entry.split
        if split in ("", "train"):
            split = tables.splits.get(entry.path, split)
        splits[split].append(entry._replace(folders=(), in_name="") if by_table else entry)
    if "" in splits and "train" not in splits and splits.keys() & PARTS["test"]:
        splits["train"] = splits.pop("")
    return dict(splits)


def _choose(splits: Splits, part: str, known: Sequence[str]) -> tuple[str, Naming | None]:
    """Return the split to use, and how its classes are named."""
    if splits.keys() <= {"", "masks"}:
        entries = splits.get("", [])
        return "", find_known_classes(entries, known) or find_classes(entries)
    taught = find_classes(splits.get("train", []))
    if part == "train":
        return part, taught
    # A test split has labels only if it has some class that is known. Its `unknown` is not one.
    known = [*known, *(taught.names if taught else ())]
    for split in PARTS[part]:
        entries = splits.get(split, [])
        if way := find_known_classes(entries, known) if known else find_classes(entries):
            return split, way
    return part, None


def _is_doubtful(way: Naming, splits: Splits, tables: LabelTables) -> bool:
    """Say whether these are a poor substitute for a table's labels, or for masks."""
    if "masks" in splits and len(way.keys) in (1, len(way.names)):
        return True
    return bool(tables.faults) and (way.source == "file names" or len(way.keys) < 2)


def _gather(root: Path, entries: list[Entry], way: Naming, say: Say) -> Folder:
    """Number the classes, in order of name."""
    names, groups = dict[str, str](), defaultdict[str, list[Path]](list)
    for name in filter(None, dict.fromkeys(map(class_name, way.names))):
        if (first := names.setdefault(class_key(name), name)) != name:
            say(f"Taking {first!r} and {name!r} as one class.")
    for entry, name in zip(entries, way.names):
        groups[class_key(name)].append(entry.path)
    if loose := groups.pop("", None):
        say(f"Left out, as in no class: {listed([path.name for path in loose])}.")
    keys = sorted(groups, key=simplified)
    paths = [path for key in keys for path in groups[key]]
    labels = np.repeat(np.arange(len(keys)), [len(groups[key]) for key in keys])
    if way.depth is not None:
        end = len(root.parts) + way.depth
        root = Path(*common_start(*{path.parts[:end] for path in paths}))
    return Folder(root, paths, labels, [names[key] for key in keys])


def _describe(splits: Splits) -> str:
    """Say where each split is, and how large."""
    pieces = []
    for split, entries in splits.items():
        place = os.path.commonpath({entry.path.parent for entry in entries}) or "."
        kind = "masks" if split == "masks" else f"{split} pictures".lstrip()
        pieces.append(f"{kind} in {place} ({len(entries):,})")
    return "; ".join(pieces)


def _explain_failure(root: Path, splits: Splits, part: str, tables: LabelTables) -> str:
    problem = "has no class folders with pictures in them"
    advice = (
        "Name a folder that holds a folder for each class, as in apple/one.jpg, or files named as "
        "apple.1.jpg, or pictures and a CSV file of their labels."
    )
    if splits.keys() - {"", "masks"} and not (part == "train" and part in splits):
        problem = f"is split into parts, but has none called {part} whose classes are known"
        advice = "Name the one that you mean."
    elif "masks" in splits:
        advice = "Pictures with masks are for segmentation, and this needs a class for each."
    if tables.unrelated:
        advice = f"No column of {listed(tables.unrelated)} names these pictures. {advice}"
    found = _describe(splits) or "no pictures"
    return f"{root} {problem}. It has {found}. {' '.join(tables.faults[:2]) or advice}"
