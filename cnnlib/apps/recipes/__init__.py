"""Recipes: for each kind of source, a network, a split, augmentation and a schedule."""

import os

from cnnlib.apps.classifier import Classifier
from cnnlib.apps.recipes.options import Options
from cnnlib.apps.sources import kind_of
from cnnlib.data.folders import list_folder, require_classes
from cnnlib.engines import Engine

PRETRAINED = ("resnet18",)


def train(
    source: str | os.PathLike[str],
    *,
    epochs: int | None = None,
    seed: int = 0,
    engine: str | Engine | None = None,
    label: str | None = None,
    pretrained: str | None = None,
    progress: bool = True,
    encoding: str | None = None,
) -> Classifier:
    """Train a classifier on "mnist", "fashion-mnist", a folder of pictures, or a table.

    `label` names a table's column of classes, and `encoding` its code page. For a folder,
    `pretrained="resnet18"` starts from that network. Whatever is not given is chosen to suit.
    """
    options, kind = Options(epochs, seed, engine, progress), kind_of(source, label)
    if pretrained is not None and kind != "folder":
        raise ValueError(f"A pretrained network needs a folder of photos, and {source} is not one.")
    if pretrained is not None and pretrained.lower() not in PRETRAINED:
        raise ValueError(f"There is no pretrained {pretrained!r}. Use {', '.join(PRETRAINED)}.")
    if kind == "mnist":
        from cnnlib.apps.recipes.mnist import train_mnist

        return train_mnist(options)
    if kind == "fashion-mnist":
        from cnnlib.apps.recipes.fashion import train_fashion

        return train_fashion(options)
    if kind == "table":
        from cnnlib.apps.recipes.tables import train_table

        return train_table(source, label, options, encoding)
    folder = list_folder(source, label=label, encoding=encoding)
    require_classes(folder, folder.class_names)
    options.say(f"Found {folder}.")
    if pretrained is None:
        from cnnlib.apps.recipes.photos import train_photos

        return train_photos(folder, options)
    from cnnlib.apps.recipes.transfer import train_transfer

    return train_transfer(folder, options)
