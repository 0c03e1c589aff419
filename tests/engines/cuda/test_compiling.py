"""Every kernel compiles, with no driver, for a T4 (sm_75) and an H100 (sm_90)."""

import ast
import subprocess
import sys
from importlib.util import find_spec
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

import cnnlib as cl
from booktools.drift import code
from booktools.notebooks import BOOK, ROOT
from cnnlib.engines.cuda import CudaEngine
from tests.engines.cuda import stand_in

pytestmark = pytest.mark.skipif(not find_spec("numba_cuda"), reason="numba-cuda is not installed")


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
    from numba import typeof

    return tuple(map(typeof, arguments))


def compile_for(sm, kernel, arguments):
    from numba import cuda

    # A function that a kernel calls is compiled for the current card, so name one.
    card = SimpleNamespace(compute_capability=divmod(sm, 10))
    with patch("numba.cuda.dispatcher.get_current_device", lambda: card):
        ptx, _ = cuda.compile_ptx(kernel, types_of(arguments), cc=card.compute_capability)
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


def print_cache_keys():
    """Numba files a kernel by its name, and by the pickle of what it closes over."""
    from numba.cuda.serialize import dumps

    from cnnlib.engines.cuda.kernels.compiling import compiled

    for kernel in launches(np.float32):
        closure = dumps(tuple(cell.cell_contents for cell in kernel.__closure__))
        print(compiled(kernel, ()).py_func.__qualname__, closure.hex())


def test_each_kernel_has_its_own_place_in_the_cache_in_every_process():
    command = [sys.executable, "-c", f"import {__name__} as test; test.print_cache_keys()"]
    first, second = (subprocess.check_output(command, cwd=ROOT, text=True) for _ in range(2))
    assert first == second
    assert len({line.split()[0] for line in first.splitlines()}) == 15


def test_chapter_21s_kernels_compile_too():
    from numba import cuda

    compiled = []

    def launch(kernel, blocks, threads, shape, *arrays):
        sent = [np.zeros(each, np.float32) for each in (shape, *map(np.shape, arrays))]
        compiled.append(compile_for(75, kernel.py_func, sent))
        return sent[0]

    tree = ast.parse(code(BOOK / "volume-4" / "21-writing-a-gpu-kernel.ipynb"))
    kinds, names = ast.Import | ast.ImportFrom | ast.FunctionDef, {"TILE": 2, "cuda": cuda}
    body = [node for node in tree.body if isinstance(node, kinds)]
    exec(compile(ast.Module(body, []), "chapter 21", "exec"), names)
    names["launch"], array, window = launch, np.ones((2, 2, 2, 2)), names["Window"].of(2, 2, 1)
    launch(names["relu"], 1, 1, 2, [1, 2])
    launch(names["naive"], 1, 1, (2, 2), array[0, 0], array[0, 0])
    names["convolve"](array, array, window)
    names["weight_gradient"](array, array, window)
    names["input_gradient"](array, array, array.shape, window)
    assert ["bar.sync" in ptx for ptx in compiled] == [False, False, True, True, True]
