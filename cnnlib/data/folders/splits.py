"""Tell the folders that are splits, or masks, from those that may be classes."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cnnlib.arrays import DataError
from cnnlib.data.folders.names import MASKS, is_general, split_of, words
from cnnlib.data.images import read_picture
from cnnlib.text import listed


class Entry(NamedTuple):
    """A picture, with all that may name its class."""

    path: Path
    folders: tuple[str, ...]
    """Those that lead to it from the data set's own. A split's is ""."""
    in_table: str
    in_name: str
    split: str = ""
    """"train", "validation" or "test"; "masks" or "other", which are not used; or "" for none."""


def mark_splits(entries: list[Entry], depth: int = 0) -> Iterator[Entry]:
    """Go down through the folders, and mark the pictures of those that are splits or masks."""
    folders = defaultdict[str, list[Entry]](list)
    for entry in entries:
        if len(entry.folders) > depth:
            folders[entry.folders[depth]].append(entry)
        else:
            yield entry
    for name in _masks_among(folders):
        yield from (entry._replace(split="masks") for entry in folders.pop(name))
    # Once pictures are set apart from others, nothing further in can bring them back.
    splits = {} if entries and entries[0].split else _splits_among(folders, depth)
    for name, inside in folders.items():
        if split := splits.get(name):
            inside = [
                entry._replace(folders=(*entry.folders[:depth], "", *entry.folders[depth + 1 :]))
                for entry in inside
            ]
        if split and len(folders) > 1:
            inside = [entry._replace(split=split) for entry in inside]
        for entry in mark_splits(inside, depth + 1):
            yield entry._replace(split=split) if split and not entry.split else entry


def _splits_among(folders: dict[str, list[Entry]], depth: int) -> dict[str, str]:
    """A folder named for a split is one, unless it stands as a class does, among other classes."""
    named = {name: split for name in folders if (split := split_of(name))}
    plain = {name: split for name, split in named.items() if is_general(name)}
    others = {name for name in folders if name not in named and not is_general(name)}
    if not named:
        return {}
    inner = {name: _names_inside(entries, depth) for name, entries in folders.items()}
    training = [name for name in named if named[name] == "train"]
    holds_classes = any(len(inner[name]) > 1 for name in training)

    if len(set(named.values())) > 1:
        beside_few = len(named) > len(others) + 1 or not others
        if beside_few or (holds_classes and (plain or len(named) >= len(others))):
            return dict.fromkeys(folders if training else (), "other") | named
    if not others:
        return plain
    splits = {}
    for name, split in plain.items():
        if inner[name] & others or (split == "test" and not training):
            splits[name] = split
        elif len(inner[name]) > 1 and (
            len(others) == 1 or any(inner[name] & inner[other] for other in others)
        ):
            place = folders[name][0].path.parents[len(folders[name][0].folders) - depth - 1]
            raise DataError(
                f"{place} may be a split, with the classes {listed(sorted(inner[name]))}, or a "
                f"class beside {listed(sorted(others))}. If it is a split, name it as the source. "
                "If it is a class, rename it."
            )
    return splits


def _names_inside(entries: list[Entry], depth: int) -> set[str]:
    """Return what would be a folder's classes, if it were a split."""
    names = {name for entry in entries for name in (*entry.folders[depth + 1 :], entry.in_table)}
    names = {name for name in names if name and not is_general(name)}
    return names or {entry.in_name for entry in entries} - {""}


def _masks_among(folders: dict[str, list[Entry]]) -> list[str]:
    """Find `masks` beside `images`, or beside any pictures with far more shades than its own."""
    masks = [name for name in folders if any(map(MASKS.fullmatch, words(name)))]
    rest = [name for name in folders if name not in masks]
    if not masks or any(is_general(name) and name != "train" for name in rest):
        return masks
    # A class of people in masks, or of masks for sale, has photographs like any other.
    if rest and not any(_is_flat(folders[name][0].path) for name in rest):
        return [name for name in masks if _is_flat(folders[name][0].path)]
    return []


def _is_flat(path: Path) -> bool:
    try:
        return read_picture(path).convert("RGB").getcolors(64) is not None
    except DataError, OSError:
        return False
