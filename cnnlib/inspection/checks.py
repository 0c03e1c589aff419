"""Check the image, and the channels or class, that a reader asks about."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from cnnlib.arrays import Array, as_finite, whole_number
from cnnlib.network import Network
from cnnlib.shapes import ShapeError


def as_image(network: Network, image: ArrayLike) -> Array:
    """Check that this is one image for the network, and return it as (channels, height, width)."""
    wanted = network.input_shape
    if len(wanted) != 3:
        raise ShapeError(f"This needs a network that takes images, but this one takes {wanted}.")
    array = as_finite(image, network.dtype, "image's pixels")
    if wanted in (array.shape, (1, *array.shape)) or array.shape == (1, *wanted):
        return array.reshape(wanted)
    advice = ""
    if array.shape[1:] == wanted:
        advice = " That is a batch. Choose one, as in images[0]."
    elif array.shape == (*wanted[1:], wanted[0]):
        advice = " The channels are last. Move them first with image.transpose(2, 0, 1)."
    raise ShapeError(f"The image must be shaped {wanted}, not {array.shape}.{advice}")


def chosen(name: str, wanted: Iterable[int] | None, count: int, most: int) -> list[int]:
    """Check a choice among `count` things. With no choice, take the first `most`."""
    if wanted is None:
        return list(range(min(count, most)))
    if not isinstance(wanted, Iterable):
        raise ValueError(f"{name} must be a list, such as [0, 1], not {wanted!r}.")
    numbers = [one_of(f"Each of {name}", number, count) for number in wanted]
    if not numbers:
        raise ValueError(f"{name} is empty. Choose at least one.")
    return numbers


def one_of(name: str, number: int, count: int) -> int:
    """Check a position among `count` things."""
    if whole_number(name, number, least=0) >= count:
        raise ValueError(f"{name} must be from 0 to {count - 1}, not {number}.")
    return int(number)
