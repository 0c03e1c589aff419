"""With no usable GPU, the error says what to do, and nothing runs on the CPU instead."""

import sys
from contextlib import nullcontext
from importlib.util import find_spec
from types import SimpleNamespace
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


@pytest.mark.parametrize(
    ("home", "advice"),
    [("numba.cuda.decorators", "need numba-cuda"), ("numba.cuda.simulator.api", "Unset NUMBA")],
)
def test_numbas_old_target_and_its_simulator_are_refused(install, home, advice):
    install("cupy", cupy_that_counts(1))
    jit = SimpleNamespace(__module__=home)
    install("numba.cuda", SimpleNamespace(jit=jit, implementation="Built-in"))
    with pytest.raises(GpuError, match=advice):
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


@pytest.mark.parametrize("pointer", [0, 1234])
def test_kernels_join_cupys_stream_and_never_wait(pointer):
    cupy, cuda, kernel, array = (MagicMock() for _ in range(4))
    cupy.cuda.get_current_stream().ptr = pointer
    cuda.external_stream = lambda given: f"stream {given}"
    launch = device.Launcher(cupy, cuda)
    launch.compiled = lambda *_: kernel
    launch(kernel, (2,), (32,), array, 7)
    kernel.__getitem__.assert_called_once_with(((2,), (32,), pointer and "stream 1234"))
    cuda.as_cuda_array.assert_called_once_with(array, sync=False)
    kernel[0].assert_called_once_with(cuda.as_cuda_array(), 7)


@pytest.mark.skipif(not find_spec("numba_cuda"), reason="numba-cuda is not installed")
def test_the_real_numba_sets_up_its_launch_on_cupys_stream(monkeypatch):
    """Only the context, which needs a driver, and the launch itself are stood in for."""
    cuda, cupy, streams = device.open_numba(), MagicMock(), []
    context = SimpleNamespace(
        create_external_stream=lambda pointer: cuda.driver.Context.create_external_stream(
            None, pointer
        )
    )
    monkeypatch.setattr(cuda.cudadrv.devices._runtime, "ensure_context", nullcontext)
    monkeypatch.setattr(cuda.api, "current_context", lambda: context)
    kernel = cuda.jit(lambda count: None)
    monkeypatch.setattr(kernel, "call", lambda _, launch: streams.append(int(launch.stream.handle)))
    launch = device.Launcher(cupy, cuda)
    launch.compiled = lambda *_: kernel
    for pointer in (0x1230, 0, 0x4560):
        cupy.cuda.get_current_stream().ptr = pointer
        launch(kernel, (2,), (32,), 7)
    assert streams == [0x1230, 0, 0x4560]
