"""With no usable GPU, the error says what to do, and nothing runs on the CPU instead."""

import sys
from unittest.mock import MagicMock

import pytest

import cnnlib as cl
from cnnlib.engines.cuda import GpuError, device


@pytest.fixture
def install(monkeypatch):
    device.open_cupy.cache_clear()
    yield lambda name, module: monkeypatch.setitem(sys.modules, name, module)
    device.open_cupy.cache_clear()


def cupy_that_counts(outcome):
    cupy = MagicMock()
    cupy.cuda.runtime.CUDARuntimeError = RuntimeError
    cupy.cuda.runtime.getDeviceCount.side_effect = [outcome]
    return cupy


@pytest.mark.parametrize("name", ["cupy", "cuda"])
@pytest.mark.parametrize(
    ("outcome", "advice"),
    [
        (None, r'pip install -e "\.\[cuda12\]"'),
        (RuntimeError("cudaErrorInsufficientDriver"), "InsufficientDriver.*update the driver"),
        (RuntimeError("cudaErrorNoDevice"), "CUDA_VISIBLE_DEVICES"),
        (0, "finds no GPU"),
    ],
)
def test_no_cupy_driver_or_card(install, name, outcome, advice):
    install("cupy", None if outcome is None else cupy_that_counts(outcome))
    with pytest.raises(GpuError, match=f'(?s){advice}.*engine="numpy"'):
        cl.dense_network([2, 2], engine=name)


def test_no_compiler(install):
    install("cupy", cupy_that_counts(1))
    install("numba_cuda_mlir.cuda", None)
    with pytest.raises(GpuError, match="need numba-cuda-mlir.*pip install"):
        cl.dense_network([2, 2], engine="cuda")


def test_running_out_of_memory_brings_advice(install):
    cupy = cupy_that_counts(1)
    cupy.cuda.get_allocator().side_effect = ["a pointer", MemoryError("Out of memory")]
    install("cupy", cupy)
    device.open_cupy()
    [allocate] = cupy.cuda.set_allocator.call_args.args
    assert allocate(8) == "a pointer"
    with pytest.raises(MemoryError, match="Halve batch_size"):
        allocate(2**40)


def test_kernels_join_cupys_stream_and_never_wait(install):
    cupy, cuda, compiling, array = MagicMock(), MagicMock(), MagicMock(), MagicMock()
    install("numba_cuda_mlir.cuda", cuda)
    install("cnnlib.engines.cuda.kernels.compiling", compiling)
    cupy.cuda.get_current_stream().ptr = 1234
    device.Launcher(cupy)("a kernel", (2,), (32,), array, 7)
    kernel = compiling.compiled()
    kernel.__getitem__.assert_called_once_with(((2,), (32,), 1234))
    cuda.as_cuda_array.assert_called_once_with(array, sync=False)
    kernel[0].assert_called_once_with(cuda.as_cuda_array(), 7)
