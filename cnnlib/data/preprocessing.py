"""How a user's file becomes a network's input. It is saved with the model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from cnnlib.arrays import Array, DataError
from cnnlib.data.dataset import as_inputs
from cnnlib.data.images import Source, read_image, read_picture, to_picture
from cnnlib.shapes import Pair, Shape, as_pair

if TYPE_CHECKING:
    from PIL.Image import Image as Picture


class Preprocessing(ABC):
    """The steps that every example goes through, in training and ever after."""

    kind: ClassVar[str]
    """Its name in a model file."""

    @property
    @abstractmethod
    def input_shape(self) -> Shape:
        """The shape of one finished input."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """Return, as JSON can hold it, all that `from_settings` needs to make this again."""

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        """Make it again, or raise `DataError` if the settings make no sense."""
        try:
            return cls(**settings)
        except (TypeError, ValueError) as error:
            raise DataError(f"These are not the settings of {cls.__name__}: {error}") from error


class ImagePreprocessing(Preprocessing):
    """Steps that make one input of one picture."""

    longest: int | None = None
    """A picture may be shrunk to this many pixels a side as it is read."""

    @abstractmethod
    def prepare(self, image: Array) -> Array:
        """Make an input of a (3, height, width) image, whose values run from 0 to 1."""

    def read(self, file: Source) -> Array:
        """Make an input of a picture's file."""
        return self.prepare(read_image(file, self.longest))

    def read_to_store(self, file: Source) -> Array:
        """Read an input as a dataset should keep it: as bytes, where that loses nothing."""
        return self.read(file)


class Photo(ImagePreprocessing):
    """Scale a picture until it covers `size`, an int or (height, width), and keep its middle."""

    kind = "photo"

    def __init__(self, size: int | Pair, grey: bool = False) -> None:
        self.size = as_pair("size", size, least=1)
        self.grey = bool(grey)

    @property
    def input_shape(self) -> Shape:
        return (1 if self.grey else 3, *self.size)

    def settings(self) -> dict[str, Any]:
        return {"size": list(self.size), "grey": self.grey}

    def crop(self, height: int, width: int) -> tuple[float, float, float, float]:
        """Return the (left, top, right, bottom) that is kept of a picture, in its own pixels."""
        scale = min(height / self.size[0], width / self.size[1])
        top = max(0.0, (height - scale * self.size[0]) / 2)
        left = max(0.0, (width - scale * self.size[1]) / 2)
        return left, top, width - left, height - top

    def pixels(self, picture: Picture) -> Array:
        """Make an input, as bytes, of one of Pillow's pictures."""
        from PIL.Image import Resampling

        if picture.mode == "F":
            picture = picture.point(lambda value: value * 255 + 0.5)
        box = self.crop(picture.height, picture.width)
        picture = picture.convert("L" if self.grey else "RGB")
        pixels = np.asarray(picture.resize(self.size[::-1], Resampling.BILINEAR, box))
        return np.ascontiguousarray(np.atleast_3d(pixels).transpose(2, 0, 1))

    def prepare(self, image: Array) -> Array:
        return as_inputs(self.pixels(to_picture(image)))

    def read(self, file: Source) -> Array:
        return as_inputs(self.read_to_store(file))

    def read_to_store(self, file: Source) -> Array:
        return self.pixels(read_picture(file, max(self.size)))

    def __repr__(self) -> str:
        return f"Photo({self.size}{', grey=True' if self.grey else ''})"
