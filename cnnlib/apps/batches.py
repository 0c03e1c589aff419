"""From the files that a user asks about, to batches of a model's inputs."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cnnlib.arrays import Array, DataError
from cnnlib.data.folders import list_pictures
from cnnlib.data.images import Source
from cnnlib.data.preprocessing import ImagePreprocessing, Preprocessing
from cnnlib.data.tables import TableEncoding
from cnnlib.text import Say, explain, remark

NUMBERS_AT_ONCE, ROWS_AT_ONCE = 2**22, 2**14
"""How much is handed on at a time, so that memory does not grow with the job."""


class Batch(NamedTuple):
    """Finished inputs, with each one's file and, if that is a table, its row."""

    inputs: Array
    files: list[str]
    rows: Sequence[int | None]


def read_files(
    files: Sequence[Source],
    preprocessing: Preprocessing | None,
    on_error: Say | None,
    encoding: str | None = None,
) -> tuple[int, Iterator[Batch]]:
    """Count the pictures among files and folders, and read them, or the tables, as they are due."""
    if isinstance(preprocessing, ImagePreprocessing):
        pictures = _pictures_in(files, on_error)
        return len(pictures), read_pictures(pictures, preprocessing, on_error)
    return 0, _read_tables(files, as_table(preprocessing, "files"), on_error, encoding)


def batch_size_for(preprocessing: Preprocessing) -> int:
    """Say how many inputs to hand on at a time."""
    return max(1, NUMBERS_AT_ONCE // math.prod(preprocessing.input_shape))


def read_pictures(
    files: Sequence[Source], preprocessing: ImagePreprocessing, on_error: Say | None
) -> Iterator[Batch]:
    """Read pictures a batch at a time, and leave out those that are reported."""
    at_once = batch_size_for(preprocessing)
    for first in range(0, len(files), at_once):
        inputs, names = [], []
        for file in files[first : first + at_once]:
            with _reported(file, on_error):
                inputs.append(preprocessing.read(file))
                names.append(_name_of(file))
        if inputs:
            yield Batch(np.stack(inputs), names, [None] * len(names))


def _read_tables(
    files: Sequence[Source], columns: TableEncoding, on_error: Say | None, encoding: str | None
) -> Iterator[Batch]:
    for file in files:
        if not isinstance(file, str | os.PathLike):
            raise TypeError(f"A table is given by its path, not as {type(file).__name__}.")
        numbers: list[int] = []
        with _reported(file, on_error):
            inputs, numbers, _ = columns.read_rows(Path(file), on_error, remark, encoding=encoding)
        for first in range(0, len(numbers), ROWS_AT_ONCE):
            rows = numbers[first : first + ROWS_AT_ONCE]
            yield Batch(inputs[first : first + ROWS_AT_ONCE], [_name_of(file)] * len(rows), rows)


def _pictures_in(files: Sequence[Source], on_error: Say | None) -> list[Source]:
    found: list[Source] = []
    for file in files:
        if not (isinstance(file, str | os.PathLike) and os.path.isdir(file)):
            found.append(file)
            continue
        with _reported(file, on_error):
            if not (pictures := list_pictures(Path(file))):
                raise DataError(f"{file} holds no pictures.")
            found += pictures
    return found


def as_table(preprocessing: Preprocessing | None, given: str) -> TableEncoding:
    """Refuse a model that does not read tables."""
    if not isinstance(preprocessing, TableEncoding):
        raise mismatch(preprocessing, given)
    return preprocessing


def mismatch(preprocessing: Preprocessing | None, given: str) -> DataError:
    """Say that a model cannot read what it was given."""
    if preprocessing is None:
        return DataError(
            f"This model has no preprocessing, so it cannot read {given}. Give the Classifier "
            "one, such as data.Photo(size), or call classify with finished inputs."
        )
    if isinstance(preprocessing, ImagePreprocessing):
        return DataError(
            f"This model reads pictures, so give a folder of class folders, not {given}."
        )
    return DataError(f"This model reads tables, not {given}.")


def _name_of(file: Source) -> str:
    return (
        os.fspath(file) if isinstance(file, str | os.PathLike) else str(getattr(file, "name", ""))
    )


@contextmanager
def _reported(file: Source, on_error: Say | None) -> Iterator[None]:
    """Pass a line about a file that cannot be read to `on_error`. Without one, raise the error."""
    try:
        yield
    except (DataError, OSError) as error:
        if on_error is None:
            raise
        on_error(explain(error, _name_of(file) or None))
