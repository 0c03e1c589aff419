"""From the sources and files that a user names, to batches of a model's inputs."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from pathlib import Path

import numpy as np

from cnnlib.arrays import Array, DataError
from cnnlib.data.dataset import Dataset
from cnnlib.data.fashion import fashion_mnist
from cnnlib.data.folders import Folder, list_folder, list_pictures
from cnnlib.data.images import Source, name_of, reported
from cnnlib.data.preprocessing import ImagePreprocessing, Preprocessing
from cnnlib.data.shipped import mnist
from cnnlib.data.tables import TableEncoding
from cnnlib.text import Say, remark

NAMED = ("mnist", "fashion-mnist")
NUMBERS_AT_ONCE, ROWS_AT_ONCE = 2**22, 2**14
"""How much is handed on at a time, so that memory does not grow with the job."""

type Batch[Note] = tuple[Array, list[Note]]
"""Finished inputs, with a note on each: its class, say."""
type Place = tuple[str, int | None]
"""An input's file and, if that is a table, its row."""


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
    if label is not None and kind in NAMED:
        raise DataError(f"A label column belongs to a table, and {source} is not one.")
    return kind


def read_source(
    source: str | os.PathLike[str],
    preprocessing: Preprocessing | None,
    class_names: Sequence[str],
    label: str | None,
    on_error: Say | None,
    encoding: str | None = None,
) -> tuple[int, Iterable[tuple[Array | Dataset, list[str]]]]:
    """Count and read a source's examples, with their classes: its test part, if it has one."""
    kind = kind_of(source, label)
    if kind == "table":
        if not isinstance(preprocessing, TableEncoding):
            raise _mismatch(preprocessing, f"the table {source}")
        inputs, truths = preprocessing.read_labelled(
            Path(source), label, class_names, on_error, remark, encoding=encoding
        )
        return len(truths), [(inputs, truths)] if truths else []
    if kind in NAMED and (preprocessing is None or isinstance(preprocessing, ImagePreprocessing)):
        test = (mnist if kind == "mnist" else fashion_mnist)()[1]
        return len(test), _named_examples(test, preprocessing)
    if not isinstance(preprocessing, ImagePreprocessing):
        raise _mismatch(preprocessing, f"the pictures of {source}")
    folder = list_folder(source, "test", label=label, encoding=encoding, known=class_names)
    return len(folder), read_folder(folder, preprocessing, on_error)


def read_folder(
    folder: Folder, preprocessing: ImagePreprocessing, on_error: Say | None
) -> Iterator[Batch[str]]:
    """Yield a folder's inputs, a batch at a time, with the names of their classes."""
    truths = [folder.class_names[label] for label in folder.labels]
    return _read_pictures(zip(folder.paths, truths), preprocessing, on_error)


def read_files(
    files: Sequence[Source],
    preprocessing: Preprocessing | None,
    on_error: Say | None,
    encoding: str | None = None,
) -> tuple[int, Iterator[Batch[Place]]]:
    """Count the pictures among files and folders, and read them, or the tables, as they are due."""
    if isinstance(preprocessing, TableEncoding):
        return 0, _read_tables(files, preprocessing, on_error, encoding)
    if not isinstance(preprocessing, ImagePreprocessing):
        raise _mismatch(preprocessing, "files")
    pictures = [(file, (name_of(file), None)) for file in _pictures_in(files, on_error)]
    return len(pictures), _read_pictures(pictures, preprocessing, on_error)


def _pictures_in(files: Sequence[Source], on_error: Say | None) -> Iterator[Source]:
    for file in files:
        if isinstance(file, str | os.PathLike) and os.path.isdir(file):
            with reported(file, on_error):
                if not (pictures := list_pictures(Path(file))):
                    raise DataError(f"{file} holds no pictures.")
                yield from pictures
        else:
            yield file


def _read_pictures[Note](
    pictures: Iterable[tuple[Source, Note]], preprocessing: ImagePreprocessing, on_error: Say | None
) -> Iterator[Batch[Note]]:
    """Read pictures a batch at a time, and leave out those that are reported."""
    for batch in batched(pictures, _batch_size(preprocessing), strict=False):
        inputs, notes = [], []
        for file, note in batch:
            with reported(file, on_error):
                inputs.append(preprocessing.read(file))
                notes.append(note)
        if inputs:
            yield np.stack(inputs), notes


def _read_tables(
    files: Sequence[Source], columns: TableEncoding, on_error: Say | None, encoding: str | None
) -> Iterator[Batch[Place]]:
    for file in files:
        if not isinstance(file, str | os.PathLike):
            raise TypeError(f"A table is given by its path, not as {type(file).__name__}.")
        rows: list[int] = []
        with reported(file, on_error):
            inputs, rows, _ = columns.read_rows(Path(file), on_error, remark, encoding=encoding)
        for first in range(0, len(rows), ROWS_AT_ONCE):
            part = slice(first, first + ROWS_AT_ONCE)
            yield inputs[part], [(os.fspath(file), row) for row in rows[part]]


def _named_examples(
    test: Dataset, preprocessing: ImagePreprocessing | None
) -> Iterator[tuple[Array | Dataset, list[str]]]:
    """These are finished inputs already, unless the model wants another shape."""
    names = np.array(test.class_names)
    if preprocessing is None or preprocessing.input_shape == test.input_shape:
        yield test, names[test.labels].tolist()
        return
    for images, labels in test.batches(_batch_size(preprocessing)):
        inputs = [preprocessing.prepare(image.repeat(3, axis=0)) for image in images]
        yield np.stack(inputs), names[labels].tolist()


def _batch_size(preprocessing: Preprocessing) -> int:
    return max(1, NUMBERS_AT_ONCE // math.prod(preprocessing.input_shape))


def _mismatch(preprocessing: Preprocessing | None, given: str) -> DataError:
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
