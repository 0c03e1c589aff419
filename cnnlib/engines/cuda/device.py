"""Find the GPU or say why not, and start kernels on it."""

import functools
import warnings
from collections.abc import Callable
from importlib import import_module
from typing import Any

from cnnlib.shapes import Shape

INSTALL = (
    'In the book\'s folder, run pip install -e ".[cuda12]", or ".[cuda13]" if nvidia-smi shows '
    "CUDA 13, and restart Python."
)
OUT_OF_MEMORY = (
    "The GPU is out of memory. Halve batch_size, use smaller images or fewer filters, or close "
    "other programs that use the GPU: nvidia-smi lists them. In a notebook, restarting the "
    "kernel frees the networks that you made before."
)


class GpuError(RuntimeError):
    """The GPU cannot be used."""

    def __init__(self, problem: str) -> None:
        super().__init__(f'{problem}\nTo work on the CPU, choose engine="numpy" or "numba".')


@functools.cache
def open_cupy() -> Any:
    """Return CuPy, once it is known to have a GPU to work on."""
    try:
        cupy = import_module("cupy")
    except ImportError as error:
        raise GpuError(
            f"This engine needs an NVIDIA GPU and CuPy, which will not import. {INSTALL}"
        ) from error
    try:
        count = cupy.cuda.runtime.getDeviceCount()
    except cupy.cuda.runtime.CUDARuntimeError as error:
        if "cudaErrorNoDevice" not in str(error):
            raise GpuError(
                f"CuPy cannot use NVIDIA's driver ({error}). If nvidia-smi does not run, this "
                "machine has no NVIDIA GPU or no driver. If it shows an older CUDA than your "
                "CuPy's, update the driver or use the extra cuda12."
            ) from error
        count = 0
    if not count:
        raise GpuError(
            "NVIDIA's driver finds no GPU. Check that nvidia-smi lists one, and that "
            "CUDA_VISIBLE_DEVICES does not hide it."
        )
    cupy.cuda.set_allocator(with_advice(cupy.cuda.get_allocator()))
    return cupy


def has_gpu() -> bool:
    """Say whether CuPy is installed and has a GPU. To learn why not, ask for the engine."""
    try:
        open_cupy()
    except GpuError:
        return False
    return True


def with_advice(allocate: Callable[[int], Any]) -> Callable[[int], Any]:
    """Add advice to an allocator's error. Any line of any layer may be the one to run out."""

    def advising(size: int) -> Any:
        try:
            return allocate(size)
        except MemoryError as error:
            error.add_note(OUT_OF_MEMORY)
            raise

    return advising


class Launcher:
    """Start Numba's kernels on CuPy's arrays, in the same queue as CuPy's own work."""

    def __init__(self, cupy: Any) -> None:
        try:
            self.cuda = import_module("numba_cuda_mlir.cuda")
        except ImportError as error:
            raise GpuError(f"The cuda engine's kernels need numba-cuda-mlir. {INSTALL}") from error
        self.cupy = cupy
        self.compiled = import_module("cnnlib.engines.cuda.kernels.compiling").compiled

    def __call__(self, kernel: Any, blocks: Shape, threads: Shape, *arguments: Any) -> None:
        arrays = [each for each in arguments if not isinstance(each, int)]
        kinds = tuple((a.dtype, a.flags.c_contiguous, a.flags.f_contiguous) for a in arrays)
        stream = self.cupy.cuda.get_current_stream().ptr
        with warnings.catch_warnings():
            # Numba warns of every grid under 128 blocks, which a small layer cannot help.
            warnings.filterwarnings("ignore", ".*Grid size")
            self.compiled(kernel, kinds)[blocks, threads, stream](*map(self._view, arguments))

    def _view(self, argument: Any) -> Any:
        if isinstance(argument, int):
            return argument
        # One queue keeps the order, so Numba need not wait. A host array is refused here.
        return self.cuda.as_cuda_array(argument, sync=False)
