"""From the names and paths that a user gives, to batches of a model's inputs."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cnnlib.arrays import Array, DataError
from cnnlib.data.dataset import Dataset
from cnnlib.data.fashion import fashion_mnist
from cnnlib.data.folders import Folder, list_folder, list_pictures
from cnnlib.data.images import Source
from cnnlib.data.preprocessing import ImagePreprocessing, Preprocessing
from cnnlib.data.shipped import mnist
from cnnlib.data.tables import TableEncoding
from cnnlib.text import Say, explain, remark

NAMED = ("mnist", "fashion-mnist")
NUMBERS_AT_ONCE, ROWS_AT_ONCE = 2**22, 2**14
"""How much is handed on at a time, so that memory does not grow with the job."""


def kind_of(source: str | os.PathLike[str], label: str | None = None) -> str:
    """Return "mnist", "fashion-mnist", "folder" or "table". A folder called mnist is "./mnist"."""
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"A source is a name or a path, not {type(source).__name__}.")
    if isinstance(source, str) and (kind := source.lower().replace("_", "-")) in NAMED:
        if os.path.exists(source):
            remark(f"Using the standard {kind}. For your own {source} here, write ./{source}.")
    elif source == "" or not Path(source).exists():
        raise DataError(
            f"There is no file or folder {os.fspath(source)!r}. A source is a table, a folder of "
            f"class folders, {' or '.join(NAMED)}."
        )
    else:
        kind = "folder" if Path(source).is_dir() else "table"
    if label is not None and kind != "table":
        raise DataError(f"A label column belongs to a table, and {source} is not one.")
    return kind


class Batch(NamedTuple):
    """Finished inputs, with each one's file and, if that is a table, its row."""

    inputs: Array
    files: list[str]
    rows: Sequence[int | None]


type Labeled = tuple[Array | Dataset, Sequence[str]]
"""Finished inputs, with the names of their classes."""


def read_files(
    files: Sequence[Source], preprocessing: Preprocessing | None, on_error: Say | None
) -> tuple[int, Iterator[Batch]]:
    """Count the pictures among files and folders, and read them, or the tables, as they are due."""
    if isinstance(preprocessing, ImagePreprocessing):
        pictures = _pictures_in(files, on_error)
        return len(pictures), _read_pictures(pictures, preprocessing, on_error)
    return 0, _read_tables(files, _as_table(preprocessing, "files"), on_error)


def read_source(
    source: str | os.PathLike[str],
    preprocessing: Preprocessing | None,
    class_names: Sequence[str],
    label: str | None,
    on_error: Say | None,
) -> tuple[int, Iterable[Labeled]]:
    """Count and read a source's examples: its test part, if it has one."""
    kind = kind_of(source, label)
    if kind == "table":
        encoding = _as_table(preprocessing, f"the table {source}")
        inputs, truths = encoding.read_labelled(Path(source), label, class_names, on_error, remark)
        return len(truths), [(inputs, truths)] if truths else []
    if kind in NAMED and (preprocessing is None or isinstance(preprocessing, ImagePreprocessing)):
        test = (mnist if kind == "mnist" else fashion_mnist)()[1]
        return len(test), _named_examples(test, preprocessing)
    if not isinstance(preprocessing, ImagePreprocessing):
        raise _mismatch(preprocessing, f"the pictures of {source}")
    folder = list_folder(source, part="test")
    return len(folder), read_folder(folder, preprocessing, on_error)


def read_folder(
    folder: Folder, preprocessing: ImagePreprocessing, on_error: Say | None
) -> Iterator[tuple[Array, list[str]]]:
    """Yield a folder's inputs, a batch at a time, with the names of their classes."""
    truth = {str(path): folder.class_names[n] for path, n in zip(folder.paths, folder.labels)}
    for batch in _read_pictures(folder.paths, preprocessing, on_error):
        yield batch.inputs, [truth[file] for file in batch.files]


def _named_examples(test: Dataset, preprocessing: ImagePreprocessing | None) -> Iterator[Labeled]:
    """These are finished inputs already, unless the model wants another shape."""
    names = np.array(test.class_names)
    if preprocessing is None or preprocessing.input_shape == test.input_shape:
        yield test, names[test.labels].tolist()
        return
    for images, labels in test.batches(_at_once(preprocessing)):
        inputs = [preprocessing.prepare(image.repeat(3, axis=0)) for image in images]
        yield np.stack(inputs), names[labels].tolist()


def _at_once(preprocessing: Preprocessing) -> int:
    return max(1, NUMBERS_AT_ONCE // math.prod(preprocessing.input_shape))


def _read_pictures(
    files: Sequence[Source], preprocessing: ImagePreprocessing, on_error: Say | None
) -> Iterator[Batch]:
    at_once = _at_once(preprocessing)
    for first in range(0, len(files), at_once):
        inputs, names = [], []
        for file in files[first : first + at_once]:
            with _reported(file, on_error):
                inputs.append(preprocessing.read(file))
                names.append(_name_of(file))
        if inputs:
            yield Batch(np.stack(inputs), names, [None] * len(names))


def _read_tables(
    files: Sequence[Source], encoding: TableEncoding, on_error: Say | None
) -> Iterator[Batch]:
    for file in files:
        if not isinstance(file, str | os.PathLike):
            raise TypeError(f"A table is given by its path, not as {type(file).__name__}.")
        numbers: list[int] = []
        with _reported(file, on_error):
            inputs, numbers, _ = encoding.read_rows(Path(file), on_error, remark)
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


def _as_table(preprocessing: Preprocessing | None, given: str) -> TableEncoding:
    if not isinstance(preprocessing, TableEncoding):
        raise _mismatch(preprocessing, given)
    return preprocessing


def _mismatch(preprocessing: Preprocessing | None, given: str) -> DataError:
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
