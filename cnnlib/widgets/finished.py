"""How an explorer is given a finished model."""

import os

from cnnlib.apps.classifier import Classifier, load

type Model = Classifier | str | os.PathLike[str]


def as_classifier(model: Model) -> Classifier:
    """Return a classifier as it is, or open its file."""
    if not isinstance(model, Classifier | str | os.PathLike):
        raise TypeError(f"model must be a Classifier or a model file's path, not {model!r}.")
    return model if isinstance(model, Classifier) else load(model)


def takes(model: Classifier) -> str:
    """Say what a model takes, for an error."""
    kind = f"a {model.preprocessing.kind}, as " if model.preprocessing else ""
    return f"{kind}inputs shaped {model.network.input_shape}"
