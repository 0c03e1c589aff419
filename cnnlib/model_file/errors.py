"""The error for a model that cannot be saved or loaded."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from cnnlib.arrays import DataError

type FilePath = str | os.PathLike[str]


class ModelFileError(DataError):
    """A file that is not a sound model, or a model or destination that cannot be saved."""


@contextmanager
def explained(action: str, path: FilePath) -> Iterator[None]:
    """Put the action and the file before the cause: "Cannot load a.safetensors: it is empty."."""
    try:
        yield
    except ModelFileError as error:
        raise ModelFileError(f"Cannot {action} {os.fspath(path) or repr('')}: {error}") from None


def at_most(limit: int, count: int, what: str) -> None:
    """Refuse a count that is past one of the format's limits."""
    if count > limit:
        shown = f"{count:,}" if count < 10**18 else "over 10¹⁸"
        raise ModelFileError(f"it has {shown} {what}, and the limit is {limit:,}.")
