"""What a user may name as a source of labelled examples."""

import os
from pathlib import Path

from cnnlib.arrays import DataError

NAMED = ("mnist", "fashion-mnist")


def kind_of(source: str | os.PathLike[str]) -> str:
    """Return "mnist", "fashion-mnist", "folder" or "table". A folder called mnist is "./mnist"."""
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"A source is a name or a path, not {type(source).__name__}.")
    if isinstance(source, str) and (name := source.lower().replace("_", "-")) in NAMED:
        return name
    if source == "" or not Path(source).exists():
        raise DataError(
            f"There is no file or folder {os.fspath(source)!r}. A source is a table, a folder of "
            f"class folders, {' or '.join(NAMED)}."
        )
    return "folder" if Path(source).is_dir() else "table"
