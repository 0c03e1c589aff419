"""Explorers for convolution and pooling, forward and backward, on one channel."""

from numpy.typing import ArrayLike

from cnnlib.kernels import KERNELS
from cnnlib.shapes import Window
from cnnlib.widgets import describe, shipped
from cnnlib.widgets.explorer import Explorer
from cnnlib.widgets.settings import Setting, cell, fitted, numbers, one_of, shaped, whole

SHARPEN = KERNELS["sharpen"].tolist()


class KernelEditor(Explorer):
    """Edit a kernel on a grey photo, and pick an output pixel to see its sum.

    `image` runs from 0 to 1, and is the cat unless told. `at` is the output pixel to start on.
    """

    module, title = "kernel", "Edit the kernel"

    def __init__(
        self,
        kernel: ArrayLike = SHARPEN,
        image: ArrayLike | None = None,
        *,
        at: tuple[int, int] = (0, 0),
        colors: str = "grey",
    ) -> None:
        given = {} if image is None else describe.photo(image)
        height, width = (given or shipped.photo())["image"]["shape"]
        presets = {"identity": [[0, 0, 0], [0, 1, 0], [0, 0, 0]]}
        presets |= {name: weights.tolist() for name, weights in KERNELS.items()}
        super().__init__(
            given | {"presets": presets},
            "" if given else "photo",
            kernel=Setting(kernel, shaped(range(1, 6), range(1, 6))),
            at=Setting(at, cell(height, width)),
            colors=Setting(colors, one_of("grey", "signed")),
        )


class Windows(Explorer):
    """Change a window's size, stride and padding, and see what it covers and what pooling keeps.

    `kind` is "coverage", "max", "average" or "sum". Starting with a pool lets the reader choose.
    """

    module, title = "windows", "Slide the window"

    def __init__(
        self,
        image: ArrayLike,
        size: int = 3,
        stride: int = 1,
        padding: int = 0,
        kind: str = "coverage",
    ) -> None:
        super().__init__(
            {"image": numbers("image", image, range(1, 9), range(1, 9))},
            size=Setting(size, whole(1, 5)),
            stride=Setting(stride, whole(1, 4)),
            padding=Setting(padding, whole(0, 2)),
            kind=Setting(kind, one_of("coverage", "max", "average", "sum")),
            step=Setting(0, whole(0, 12 * 12)),
        )


class ConvolutionGradients(Explorer):
    """Pick a weight or a pixel, and see every term of its gradient."""

    module, title = "convolution_gradients", "Follow the paths back"

    def __init__(
        self,
        image: ArrayLike,
        kernel: ArrayLike,
        output_gradient: ArrayLike,
        stride: int = 1,
        padding: int = 0,
        *,
        weight: tuple[int, int] = (0, 0),
    ) -> None:
        pixels = fitted("image", image, range(1, 7), range(1, 7))
        weights = fitted("kernel", kernel, range(1, 4), range(1, 4))
        stride, padding = whole(1, 3)("stride", stride), whole(0, 1)("padding", padding)
        height, width = weights.shape
        places = Window.of((height, width), stride, padding).places(*pixels.shape)
        if min(places) < 1:
            raise ValueError(f"A {weights.shape} kernel does not fit on {pixels.shape}.")
        super().__init__(
            {
                "image": pixels.tolist(),
                "kernel": weights.tolist(),
                "output_gradient": numbers("output_gradient", output_gradient, *places),
                "stride": stride,
                "padding": padding,
            },
            chosen=Setting("weight", one_of("weight", "pixel")),
            weight=Setting(weight, cell(*weights.shape)),
            pixel=Setting([0, 0], cell(*pixels.shape)),
            step=Setting(0, whole(0, places[0] * places[1])),
        )


class Im2col(Explorer):
    """Watch patches become the columns of a matrix, and col2im add them back.

    col2im adds back the image's own patches, a matrix of ones or, if it is given, `stamps`: the
    gradient of the patch matrix.
    """

    module, title = "im2col", "Patches to columns, and back"

    def __init__(
        self, image: ArrayLike, size: int = 2, stride: int = 1, stamps: ArrayLike | None = None
    ) -> None:
        pixels = fitted("image", image, range(3, 6), range(3, 6))
        directions = ["im2col", "col2im", "col2im of ones"]
        given = {"image": pixels.tolist(), "directions": directions}
        if stamps is not None:
            rows, columns = Window.of(size, stride).places(*pixels.shape)
            given["stamps"] = numbers("stamps", stamps, size * size, rows * columns)
            directions.append("col2im of stamps")
        super().__init__(
            given,
            size=Setting(size, whole(2, 3)),
            stride=Setting(stride, whole(1, 2)),
            direction=Setting("im2col", one_of(*directions)),
            step=Setting(1, whole(0, 4 * 4)),
        )
