"""ResNet-18 as chapter 26 assembles and loads it. The general form is in `cnnlib.pretrained`."""

from cnnlib import (
    BatchNorm,
    Conv2D,
    Dense,
    GlobalAvgPool2D,
    Layer,
    MaxPool2D,
    ReLU,
    Residual,
    Standardize,
)


def convolution(filters: int, size: int, stride: int = 1) -> list[Layer]:
    """List a padded convolution and its batch normalisation."""
    return [Conv2D(filters, size, stride, padding=size // 2, bias=False), BatchNorm()]


def block(filters: int, stride: int = 1) -> list[Layer]:
    """List a residual block and the ReLU after it."""
    main = [*convolution(filters, 3, stride), ReLU(), *convolution(filters, 3)]
    shortcut = convolution(filters, 1, stride) if stride > 1 else None
    return [Residual(main, shortcut), ReLU()]


def resnet18_layers(classes: int) -> list[Layer]:
    """List the stem, the four stages and the head."""
    layers: list[Layer] = [Standardize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])]
    layers += [*convolution(64, 7, stride=2), ReLU(), MaxPool2D(3, stride=2, padding=1)]
    for filters, stride in [(64, 1), (128, 2), (256, 2), (512, 2)]:
        layers += block(filters, stride) + block(filters)
    return [*layers, GlobalAvgPool2D(), Dense(classes)]


def our_name(name: str) -> str:
    """Translate timm's name for an array: "layer2.0.conv1.weight" becomes "9.main.0.weight"."""
    layer, array = name.rsplit(".", 1)
    outside = {"conv1": 1, "bn1": 2, "fc": 22}
    if layer in outside:
        return f"{outside[layer]}.{array}"
    stage, number, part = layer.removeprefix("layer").split(".", 2)
    position = 5 + 4 * (int(stage) - 1) + 2 * int(number)
    inside = {"conv1": "main.0", "bn1": "main.1", "conv2": "main.3", "bn2": "main.4"}
    inside |= {"downsample.0": "shortcut.0", "downsample.1": "shortcut.1"}
    return f"{position}.{inside[part]}.{array}"
