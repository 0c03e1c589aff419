"""What a classifier keeps in a model file, beside its network."""

from collections.abc import Mapping
from typing import Any

from cnnlib.arrays import Array, DataError
from cnnlib.data import Handwriting, Photo, TableEncoding
from cnnlib.data.preprocessing import Preprocessing
from cnnlib.model_file.errors import FilePath
from cnnlib.network import Network
from cnnlib.novelty import Novelty
from cnnlib.onnx_export import export_onnx

PREPROCESSING: dict[str, type[Preprocessing]] = {
    known.kind: known for known in (Photo, Handwriting, TableEncoding)
}
"""All that a file may name."""
REMEMBERED, WHITENING = "remembered", "whitening"


def pack(
    class_names: list[str], preprocessing: Preprocessing | None, novelty: Novelty | None
) -> tuple[dict[str, Any], dict[str, Array]]:
    """Return a file's details and its extra arrays."""
    details: dict[str, Any] = {"class_names": class_names, "preprocessing": None, "novelty": None}
    if preprocessing is not None:
        if type(preprocessing) not in PREPROCESSING.values():
            raise DataError(
                f"{type(preprocessing).__name__} is your own code, which a model file cannot hold. "
                "Save the classifier with no preprocessing, and prepare its inputs yourself."
            )
        details["preprocessing"] = {
            "kind": preprocessing.kind,
            "settings": preprocessing.settings(),
        }
    if novelty is None:
        return details, {}
    details["novelty"] = {"threshold": float(novelty.threshold)}
    arrays = {REMEMBERED: novelty.remembered, WHITENING: novelty.whitening}
    return details, {name: array for name, array in arrays.items() if array is not None}


def unpack(
    details: Mapping[str, Any], arrays: Mapping[str, Array], outputs: int
) -> tuple[list[str], Preprocessing | None, Novelty | None]:
    """Undo `pack`. A network that was saved with no class names gets its outputs' numbers."""
    names = details.get("class_names", [str(number) for number in range(outputs)])
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise DataError("Its class names are not a list of text.")
    match details.get("preprocessing"):
        case None:
            preprocessing = None
        case {"kind": str(kind), "settings": dict(settings)} if kind in PREPROCESSING:
            preprocessing = PREPROCESSING[kind].from_settings(settings)
        case other:
            raise DataError(f"Its preprocessing is not one that cnnlib knows: {other!r:.80}.")
    match details.get("novelty"):
        case None:
            novelty = None
        case {"threshold": float(threshold)} if REMEMBERED in arrays:
            novelty = Novelty(arrays[REMEMBERED], threshold, arrays.get(WHITENING))
        case _:
            raise DataError('Its "none of these" lacks a threshold or the training features.')
    return names, preprocessing, novelty


def export(
    path: FilePath,
    network: Network,
    class_names: list[str],
    preprocessing: Preprocessing | None,
    novelty: Novelty | None,
) -> None:
    """Write a classifier as an ONNX file."""
    details, _ = pack(class_names, preprocessing, None)
    del details["novelty"]
    export_onnx(network, path, details)
