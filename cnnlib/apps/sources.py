"""From a source that a user names, to its examples and their classes."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from cnnlib.apps.batches import as_table, batch_size_for, mismatch, read_pictures
from cnnlib.arrays import Array, DataError
from cnnlib.data.dataset import Dataset
from cnnlib.data.fashion import fashion_mnist
from cnnlib.data.folders import Folder, list_folder
from cnnlib.data.preprocessing import ImagePreprocessing, Preprocessing
from cnnlib.data.shipped import mnist
from cnnlib.text import Say, remark

NAMED = ("mnist", "fashion-mnist")

type Labeled = tuple[Array | Dataset, Sequence[str]]
"""Finished inputs, with the names of their classes."""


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
) -> tuple[int, Iterable[Labeled]]:
    """Count and read a source's examples: its test part, if it has one."""
    kind = kind_of(source, label)
    if kind == "table":
        columns = as_table(preprocessing, f"the table {source}")
        inputs, truths = columns.read_labelled(
            Path(source), label, class_names, on_error, remark, encoding=encoding
        )
        return len(truths), [(inputs, truths)] if truths else []
    if kind in NAMED and (preprocessing is None or isinstance(preprocessing, ImagePreprocessing)):
        test = (mnist if kind == "mnist" else fashion_mnist)()[1]
        return len(test), _named_examples(test, preprocessing)
    if not isinstance(preprocessing, ImagePreprocessing):
        raise mismatch(preprocessing, f"the pictures of {source}")
    folder = list_folder(source, "test", label=label, encoding=encoding, known=class_names)
    return len(folder), read_folder(folder, preprocessing, on_error)


def read_folder(
    folder: Folder, preprocessing: ImagePreprocessing, on_error: Say | None
) -> Iterator[tuple[Array, list[str]]]:
    """Yield a folder's inputs, a batch at a time, with the names of their classes."""
    truth = {str(path): folder.class_names[n] for path, n in zip(folder.paths, folder.labels)}
    for batch in read_pictures(folder.paths, preprocessing, on_error):
        yield batch.inputs, [truth[file] for file in batch.files]


def _named_examples(test: Dataset, preprocessing: ImagePreprocessing | None) -> Iterator[Labeled]:
    """These are finished inputs already, unless the model wants another shape."""
    names = np.array(test.class_names)
    if preprocessing is None or preprocessing.input_shape == test.input_shape:
        yield test, names[test.labels].tolist()
        return
    for images, labels in test.batches(batch_size_for(preprocessing)):
        inputs = [preprocessing.prepare(image.repeat(3, axis=0)) for image in images]
        yield np.stack(inputs), names[labels].tolist()
