"""The files in a folder that a person put there."""

import os
from pathlib import Path

from cnnlib.text import explain, remark

CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "icon\r", "@eadir"}
"""What systems leave in folders, besides the names that begin with a dot."""
TABLES = {".csv", ".tsv", ".xlsx"}
NOT_PICTURES = TABLES | set(
    ".txt .md .json .xml .yaml .xmp .aae .pdf .mat .npy .py .ipynb .safetensors .onnx "
    ".zip .gz .mov .mp4".split()
)
"""What people keep beside their pictures. Any other file is tried, and named if it fails."""


def is_shown(name: str) -> bool:
    """Say whether a file or folder is one that a person put there."""
    return not name.startswith(".") and name.casefold() not in CLUTTER


def may_be_picture(file: Path) -> bool:
    """Say whether a file is worth trying."""
    return file.suffix.lower() not in NOT_PICTURES


def list_files(folder: Path) -> list[Path]:
    """List the files at any depth, in order of name. Links are followed, once."""
    paths, seen = list[Path](), set(folder.resolve().parents)
    walk = os.walk(folder, onerror=lambda error: remark(explain(error)), followlinks=True)
    for parent, folders, names in walk:
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(filter(is_shown, folders))
        paths += [Path(parent, name) for name in sorted(filter(is_shown, names))]
    return paths


def list_pictures(folder: Path) -> list[Path]:
    """List what may be pictures, at any depth."""
    return list(filter(may_be_picture, list_files(folder)))
