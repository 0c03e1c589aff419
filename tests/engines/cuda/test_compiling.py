"""Every kernel compiles, with no driver, for a T4 (sm_75) and an H100 (sm_90), and is cached."""

import os
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

import cnnlib as cl
from booktools.notebooks import ROOT
from cnnlib.engines.cuda import CudaEngine
from tests.engines.cuda import stand_in

pytestmark = pytest.mark.skipif(
    not find_spec("numba_cuda_mlir"), reason="numba-cuda-mlir is not installed"
)


def launches(dtype):
    """Find the kernels that training starts, each with the arguments that it is first given."""
    found = {}

    def launch(kernel, blocks, threads, *arguments):
        found.setdefault(kernel, stand_in.bare(arguments))

    layers = [cl.Conv2D(3, 3, 2, 1), cl.MaxPool2D(2), cl.SumPool2D(2), cl.Flatten(), cl.Dense(2)]
    network = cl.Network(layers, (2, 16, 16), CudaEngine(stand_in.cupy, launch), dtype=dtype)
    network.backward(np.ones_like(network.forward(np.ones((2, 2, 16, 16)))))
    others = cl.AdaGrad(), cl.RMSProp(), cl.Adadelta(), cl.Adam()
    for optimizer in (cl.SGD(), cl.SGD(0.1, 0.9), cl.SGD(0.1, 0.9, nesterov=True), *others):
        optimizer.attach(network.parameters, network.engine)
        optimizer.step()
    return found


def types_of(arguments):
    from numba_cuda_mlir.numba_cuda.typing.typeof import typeof

    return tuple(map(typeof, arguments))


def compile_for(sm, kernel, arguments):
    from numba_cuda_mlir import cuda

    ptx, _ = cuda.compile_ptx(kernel, types_of(arguments), cc=divmod(sm, 10))
    assert f".target sm_{sm}" in ptx and ".entry" in ptx
    return ptx


@pytest.mark.parametrize(("sm", "dtype"), [(75, np.float32), (90, np.float64)])
def test_every_kernel_compiles_to_ptx(sm, dtype):
    found = launches(dtype)
    assert len(found) == 4 + 4 + 7  # products, pools and update rules
    for kernel, arguments in found.items():
        ptx = compile_for(sm, kernel, arguments)
        if kernel.__code__.co_name == "product":
            assert "bar.sync" in ptx and ".shared" in ptx
            assert ".local" not in ptx  # Each thread's share stays in registers.
            # One stray Python float would make the sums float64, which most cards do slowly.
            assert (".f64" in ptx) == (dtype == np.float64)


def count_cache_hits():
    """Compile a convolution and an update for an imagined H100, and print how many were on disk."""
    from numba_cuda_mlir import tools

    from cnnlib.engines.cuda.kernels.compiling import compiled

    tools.get_gpu_compute_capability = lambda kind=str: (9, 0) if kind is tuple else "sm_90a"
    first, *_, last = launches(np.float32).items()
    for kernel, arguments in (first, last):
        compiled(kernel, ()).compile(types_of(arguments))
        print(sum(compiled(kernel, ()).stats.cache_hits.values()), end="")


def test_the_next_process_finds_the_kernels_on_disk(tmp_path):
    command = [sys.executable, "-c", f"import {__name__} as test; test.count_cache_hits()"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for hits in ("00", "11"):
        assert subprocess.check_output(command, cwd=ROOT, env=environment, text=True) == hits
