"""Find what names the classes of a split: its folders, a table, or the files themselves."""

import re
from collections.abc import Collection
from itertools import zip_longest
from typing import NamedTuple

from cnnlib.arrays import DataError
from cnnlib.data.folders.names import GENERAL, class_key, is_general, split_of, words
from cnnlib.data.folders.splits import Entry
from cnnlib.text import listed

CONTAINERS = {"images", "imgs", "data", "dataset"}


class Naming(NamedTuple):
    """One way to name the classes: a name for each picture, or "" where it gives none."""

    source: str
    names: list[str]
    depth: int | None = None

    @property
    def keys(self) -> set[str]:
        return set(map(class_key, set(self.names))) - {""}


def namings(entries: list[Entry]) -> list[Naming]:
    """List the ways: each level of folders from the top, then a table, then the files' names."""
    levels = zip_longest(*(entry.folders for entry in entries), fillvalue="")
    ways = [Naming("folders", list(names), depth) for depth, names in enumerate(levels)]
    ways.append(Naming("tables", [entry.in_table for entry in entries]))
    in_names = [entry.in_name for entry in entries]
    # Names that are mostly missing, or mostly different, or for splits, are not those of classes.
    named, kinds = sum(map(bool, in_names)), set(map(split_of, set(in_names) - {""}))
    if named > 0.9 * len(entries) and named >= 2 * len(set(in_names)) and len(kinds - {""}) < 2:
        ways.append(Naming("file names", in_names))
    return sorted(ways, key=_only_holds)


def _only_holds(way: Naming) -> bool:
    """Say whether folders are such as `images`, or `part_1` and `part_2`. Those are tried last."""
    spellings = {tuple(words(name)) for name in way.keys}
    numbered = len(spellings) == 1 and any(map(GENERAL.fullmatch, *spellings))
    return way.source == "folders" and (numbered or not way.keys.isdisjoint(CONTAINERS))


def find_classes(entries: list[Entry]) -> Naming | None:
    """Return the first way that gives two classes or more, or else the folder of a single class."""
    ways = namings(entries)
    for way in ways:
        if len(way.keys) > 1:
            if "" not in entries[0].folders[: way.depth]:  # Inside a split, it is no split.
                _refuse_crossed(way, ways)
            return way
    single = [way for way in ways if way.source == "folders" and not all(map(is_general, way.keys))]
    return single[0] if single else None


def find_known_classes(entries: list[Entry], known: Collection[str]) -> Naming | None:
    """Return a way that gives some of these classes: the first that varies, if one does."""
    keys = set(map(class_key, set(known)))
    ways = [way for way in namings(entries) if way.keys & keys]
    return min(ways, key=lambda way: len(way.keys) < 2, default=None)


def _refuse_crossed(outer: Naming, ways: list[Naming]) -> None:
    """If each folder holds the same folders, the outer ones may be splits with unusual names."""
    for inner in ways:
        if outer.depth is None or (inner.depth or 0) <= outer.depth or len(inner.keys) < 2:
            continue
        pairs = {(class_key(a), class_key(b)) for a, b in set(zip(outer.names, inner.names)) if a}
        dates = all(re.match(r"(19|20)\d\d", key) for key in inner.keys)
        shared = sum(bool(b) for _, b in pairs) > 0.75 * len(outer.keys) * len(inner.keys)
        if shared and not (dates or _only_holds(inner)):
            first, second = (listed(sorted(set(way.names) - {""})) for way in (outer, inner))
            raise DataError(
                f"The folders {first} hold the same folders, {second}, so either may be the "
                "classes. If the inner ones are, name one outer folder as the source. If the "
                "outer ones are, put them in a folder called train, and name its parent."
            )
