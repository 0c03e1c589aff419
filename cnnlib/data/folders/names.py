"""What the name of a folder or a file says about what it holds."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import takewhile

from cnnlib.text import simplified

SPLITS = {
    "train": "train|training|trainval",
    "validation": "val|valid|validate|validation|dev|eval|evaluation",
    "test": "test|testing|t10k|holdout|pred|predict|prediction|unlabell?ed",
}
GENERAL = re.compile(
    "(data|set|dataset|split|part|batch|fold|folder|file|sample|extra|all|raw|original|input|jpeg"
    "|jpg|png|image|img|photo|pic|picture|frame|screenshot|dsc[fn]?|pxl)s?"
)
"""Words that could be said of any pictures, and so name no class."""
MASKS = re.compile("(mask|label|annotation|segmentation|trimap|truth|groundtruth)s?|gt")


def words(name: str) -> list[str]:
    """Cut "TrainData_2" into "train" and "data"."""
    return re.findall(r"t10k|[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold())


@cache
def split_of(name: str) -> str:
    """Return the one split that a name mentions, as "seg_train" and "testset" do, or else ""."""
    found = {
        split
        for split, pattern in SPLITS.items()
        for word in words(name)
        if re.fullmatch(f"({pattern})({GENERAL.pattern})?", word)
    }
    return found.pop() if len(found) == 1 else "train" * (found == {"train", "validation"})


@cache
def is_general(name: str) -> bool:
    """Say whether a name has only words for splits and for pictures, as "Train_Images" has."""
    found = words(name)
    return bool(found) and all(GENERAL.fullmatch(word) or split_of(word) for word in found)


def class_in(stem: str) -> str:
    """Return the "cat" of "cat.0" or "cat_12 (1)", and "" for a name such as "IMG_0012"."""
    match = re.fullmatch(r"(\D*[^\W\d_])[\W_]*\d[\d\W_]*", stem)
    return match[1] if match and not is_general(match[1]) else ""


def class_name(name: str) -> str:
    """Give a name from a disk one coding of its accents, and no bytes that are not text."""
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())


@cache
def class_key(name: str) -> str:
    """Return what two spellings of one class have in common. A and a are different letters."""
    name = class_name(name)
    return name if len(name) == 1 else simplified(name)


def common_start(*paths: Sequence[str]) -> list[str]:
    """Return the names with which all of these lists of folders begin."""
    return [names[0] for names in takewhile(lambda names: len(set(names)) == 1, zip(*paths))]
