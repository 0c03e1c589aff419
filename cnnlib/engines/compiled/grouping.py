"""Which layers are computed together, and whose outputs each such stage reads."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from cnnlib.engines.compiled.stages.base import Stage
from cnnlib.engines.compiled.stages.convolution import Convolution
from cnnlib.engines.compiled.stages.dense import Dense
from cnnlib.engines.compiled.stages.enlarging import Transposed, Upsampling
from cnnlib.engines.compiled.stages.epilogue import ACTIVATIONS
from cnnlib.engines.compiled.stages.plain import Concatenation, LoneEpilogue, Reshape, SumPool
from cnnlib.engines.compiled.stages.rows import ExampleNorm, SmoothActivation
from cnnlib.engines.compiled.stages.tokens import Attention, Patches, PositionEmbedding

STAGES: dict[str, type[Stage]] = {
    "Conv2D": Convolution,
    "ConvTranspose2D": Transposed,
    "Upsample": Upsampling,
    "Concatenate": Concatenation,
    "Dense": Dense,
    "Flatten": Reshape,
    **dict.fromkeys(("SumPool2D", "AvgPool2D", "GlobalAvgPool2D"), SumPool),
    **dict.fromkeys(("BatchNorm", "Residual", *ACTIVATIONS, "MaxPool2D"), LoneEpilogue),
    **dict.fromkeys(("GELU", "SiLU"), SmoothActivation),
    **dict.fromkeys(("LayerNorm", "GroupNorm"), ExampleNorm),
    "Patches": Patches,
    "PositionEmbedding": PositionEmbedding,
    "SelfAttention": Attention,
    "TokenMean": SumPool,
}
"""The stage that each kind of layer begins. Within a stage, a Residual stands for its sum alone."""

HEEDED = {
    *("neurons", "filters", "size", "stride", "padding", "bias", "decay_multiplier"),
    *("dilation", "scale", "mode"),
    *("momentum", "epsilon", "negative_slope", "layers", "shortcut"),
    *("groups", "heads"),
}
"""The settings that stages heed. A layer with any other off its default runs as written."""

SHARERS = ("Conv2D", "LayerNorm", "GroupNorm")
"""The layers whose stages can share their inputs, and so begin a path of a residual block."""

BLOCKS = {"Residual": SHARERS, "Concatenate": (*SHARERS, "MaxPool2D")}
"""The layers with two paths, and what may begin those."""

ON_TOKENS = ("Patches", "Dense", "LayerNorm", "PositionEmbedding", "SelfAttention", "TokenMean")
ON_CHANNELS = ("BatchNorm", "GroupNorm")
"""These read an example of two axes as (channels, length). One run cannot lay it out both ways."""

TURNS = {
    "Conv2D": 0,
    "BatchNorm": 1,
    "Residual": 2,
    **dict.fromkeys(ACTIVATIONS, 3),
    "MaxPool2D": 4,
}
"""The order in which layers can follow each other within a stage."""


@dataclass
class Group:
    """A kind of stage, and the layers that it stands for."""

    stage: type[Stage]
    layers: list[Any]
    source: Any
    """The layer whose outputs it reads, or None for the run's inputs."""
    carried: list[Any] = field(default_factory=list)
    """If it ends a block, the one source that it adds or appends."""


def unnest(layers: Sequence[Any], training: bool) -> list[Any]:
    """Open each Sequential, and leave out any Dropout that would do nothing."""
    opened = []
    for layer in layers:
        if layer.kind == "Sequential":
            opened += unnest(layer.layers, training)
        elif training or layer.kind != "Dropout":
            opened.append(layer)
    return opened


def is_known(layer: Any, training: bool) -> bool:
    """Say whether stages can compute a layer."""
    if layer.kind not in STAGES or not layer.chosen_settings().keys() <= HEEDED:
        return False
    if layer.kind not in BLOCKS:
        return True
    if layer.kind == "Concatenate" and len(layer.output_shape) != 3:  # Tokens join on another axis.
        return False
    paths = [unnest([path], training) for path in layer.children().values()]
    return all(
        path and path[0].kind in BLOCKS[layer.kind] and all(is_known(one, training) for one in path)
        for path in paths
    )


def has_two_axes(layers: Sequence[Any], kinds: Sequence[str]) -> bool:
    """Say whether a layer of one of these kinds, at any depth, takes or makes two axes."""
    return any(
        each.kind in kinds and 2 in (len(each.input_shape), len(each.output_shape))
        for layer in layers
        for _, each in layer.walk()
    )


def joins(layers: list[Any], layer: Any) -> bool:
    """Say whether a layer can be computed in the same stage as those before it."""
    kinds = [earlier.kind for earlier in layers]
    if kinds[-1] not in TURNS or TURNS.get(layer.kind, 0) <= TURNS[kinds[-1]]:
        return False
    if layer.kind != "MaxPool2D":
        return True
    if "Residual" in kinds:  # A shortcut carries a number for each pixel, not for each window.
        return False
    if "BatchNorm" in kinds:  # A norm counts each preactivation once.
        return bool(layer.window.tiles(*layer.input_shape[1:]))
    # No patch should be computed twice.
    return "Conv2D" not in kinds or bool(layer.window.is_disjoint)


def group(layers: list[Any], training: bool) -> list[Group]:
    """Cut a run of known layers into stages, in an order in which they can be computed."""
    groups: list[Group] = []

    def follow(path: list[Any], source: Any) -> Any:
        """Add some layers that come after `source`, and return the last."""
        for place, layer in enumerate(unnest(path, training)):
            carried = []
            if layer.kind in BLOCKS:
                carried = [follow([layer.shortcut], source) if layer.shortcut else source]
                source = follow([layer.main], source)
            if layer.kind == "SelfAttention":
                groups.append(Group(Attention, [layer], follow([layer.qkv], source)))
                source = follow([layer.proj], layer)
                continue
            # The first layer of a path shares its inputs, so they must be stored as they are.
            # A stage cannot add what it also reads: one gradient would overwrite the other.
            fits = groups[-1].source is not carried[0] if carried else place > 0
            if fits and joins(groups[-1].layers, layer):
                groups[-1].layers.append(layer)
            else:
                groups.append(Group(STAGES[layer.kind], [layer], source))
            groups[-1].carried += carried
            source = layer
        return source

    follow(layers, None)
    return groups
