"""The `numba` engine in processes of its own: guarded memory, other processors, and its cache."""

import ctypes
import math
import mmap
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import cnnlib as cl
from cnnlib.engines.compiled import CompiledEngine
from cnnlib.engines.compiled.machine import memory, schedule, vectors
from cnnlib.engines.compiled.stages import matrices

NETWORKS = {
    "sparse": (
        [cl.Conv2D(7, 5, padding=2), cl.ReLU(), cl.MaxPool2D(2), cl.Conv2D(19, (3, 4))]
        + [cl.ReLU(), cl.MaxPool2D((3, 2)), cl.Flatten(), cl.Dense(131), cl.ReLU(), cl.Dense(3)],
        (5, 1, 21, 18),
    ),
    "normalised": (
        [cl.Conv2D(33, 3, padding=1), cl.BatchNorm(), cl.ReLU(), cl.MaxPool2D(2)]
        + [cl.Conv2D(5, 3, 2, 2, bias=False), cl.MaxPool2D(3, 2, 1), cl.BatchNorm()]
        + [cl.AvgPool2D(2, 1, 1)],
        (3, 3, 14, 22),
    ),
    "winograd": (
        [cl.Conv2D(35, 3, padding=1), cl.ReLU(), cl.Conv2D(49, 3), cl.BatchNorm(), cl.ReLU()]
        + [cl.MaxPool2D((2, 1)), cl.Conv2D(32, 3, padding=(2, 1)), cl.MaxPool2D((4, 2))],
        (4, 33, 20, 19),
    ),
    "wide and strided": (
        [cl.Conv2D(19, 7, padding=3), cl.Tanh(), cl.Conv2D(53, 5, 2, (2, 1))],
        (5, 13, 31, 33),
    ),
    "tokens": (
        [cl.Residual([cl.GroupNorm(2), cl.SiLU(), cl.Conv2D(6, 3, padding=1)]), cl.LayerNorm()]
        + [cl.Patches((2, 3)), cl.Dense(38), cl.PositionEmbedding()]
        + [cl.Residual([cl.LayerNorm(), cl.SelfAttention(2)]), cl.GELU(), cl.TokenMean()],
        (7, 6, 14, 9),
    ),
    "enlarging": (
        [cl.Conv2D(19, (2, 3), padding="same", dilation=(3, 2), groups=19), cl.ReLU()]
        + [cl.ConvTranspose2D(6, (3, 2), 2, (1, 0)), cl.Upsample((1, 2), "bilinear")]
        + [cl.Conv2D(10, 2, 2, 1, dilation=2, groups=2), cl.BatchNorm(), cl.Upsample(2)],
        (3, 19, 5, 4),
    ),
    "concatenated": (
        [cl.Conv2D(11, 1), cl.BatchNorm(), cl.ReLU()]
        + [cl.Concatenate([cl.MaxPool2D(2), cl.Concatenate(cl.Conv2D(3, 1)), cl.Upsample(2)])]
        + [cl.Concatenate(cl.MaxPool2D(2), [cl.Conv2D(25, 3, 2, 1, groups=25), cl.BatchNorm()])]
        + [cl.Concatenate(cl.Conv2D(2, 3, padding=1), cl.MaxPool2D(3, 1, 1))],
        (3, 2, 6, 10),
    ),
    "residual": (
        [cl.Residual([cl.Conv2D(21, 3, padding=1), cl.BatchNorm(), cl.ReLU(), cl.Conv2D(21, 1)])]
        + [
            cl.Residual([cl.Conv2D(130, 3, 2, 1), cl.BatchNorm()], [cl.Conv2D(130, 1, 2)]),
            cl.ReLU(),
        ]
        + [
            cl.Residual([cl.Conv2D(130, 3, padding=1), cl.BatchNorm()]),
            cl.ReLU(),
            cl.GlobalAvgPool2D(),
        ],
        (3, 21, 13, 16),
    ),
}


def random_network(seed):
    """Draw some layers, and a batch's shape that they fit."""
    rng = np.random.default_rng(seed)

    def pair(low, high):
        return tuple(rng.integers(low, high + 1, 2).tolist())

    def pool(kind):
        size = pair(1, 3)
        loose = (pair(1, 3), (size[0] // 2, 0)) if rng.random() < 0.3 else ()
        return kind(size, *loose)

    while True:
        shape, layers = (*rng.integers([2, 1], [9, 20]).tolist(), *pair(4, 20)), []
        for _ in range(rng.integers(1, 4)):
            block = [
                cl.Conv2D(int(rng.integers(1, 90)), pair(1, 5), pair(1, 2), pair(0, 2)),
                *(cl.BatchNorm(), cl.ReLU(), pool(cl.MaxPool2D), pool(cl.SumPool2D)),
            ]
            layers += [layer for layer, p in zip(block, (9, 3, 6, 6, 2)) if rng.random() < p / 10]
        layers += [cl.Flatten(), cl.Dense(int(rng.integers(1, 200)))][: rng.integers(3)]
        try:
            cl.Network(layers, shape[1:])
        except ValueError:
            continue
        return layers, shape


def assert_same_as_numpy(layers, shape, threads, dtype=np.float64):
    rng = np.random.default_rng(0)
    inputs, found = rng.normal(size=shape), []
    for engine in (CompiledEngine(threads), "numpy"):
        net = cl.Network(layers, shape[1:], engine, dtype=dtype)
        outputs = net.forward(inputs)
        arriving = np.random.default_rng(1).normal(size=outputs.shape) / math.sqrt(outputs.size)
        arrays = {"outputs": outputs, "inputs": net.backward(arriving), **net.gradients()}
        cl.Trainer(net, cl.SquaredError(), cl.SGD(0.001, 0.9)).step(inputs, arriving)
        arrays |= {f"new {name}": array for name, array in net.state_dict().items()}
        found.append(arrays | {"one": net.predict(inputs[:1]), "all": net.predict(inputs)})
    for name, wanted in found[1].items():
        tolerance = (1e-9 if dtype == np.float64 else 1e-4) * max(1, np.abs(wanted).max())
        np.testing.assert_allclose(found[0][name], wanted, rtol=0, atol=tolerance, err_msg=name)


USUAL_BUFFER = memory.buffer


def guard_memory(behind):
    """Put every buffer against a page that cannot be touched. Return the spare bytes of each."""
    protect, page, spares = ctypes.CDLL(None).mprotect, mmap.PAGESIZE, []

    def allocate(size):
        room = size + memory.SPARE
        whole = np.frombuffer(mmap.mmap(-1, (room // page + 3) * page), np.uint8)
        for guard in (whole[:page], whole[-page:]):
            assert protect(ctypes.c_void_p(guard.ctypes.data), page, 0) == 0
        start = len(whole) - page - room if behind else page
        spares.append(whole[start + size : start + room])
        return whole[start : start + size]

    def buffer(shape, dtype):
        array = USUAL_BUFFER(shape, dtype)
        if dtype.kind == "f":  # NaN, so that a spare number would show in any result that used it
            spares[-1][:] = 255
        return array

    usual, memory.allocate = memory.buffer, allocate
    for module in list(sys.modules.values()):
        if module.__name__.startswith("cnnlib") and vars(module).get("buffer") is usual:
            module.buffer = buffer
    return spares


def run_guarded(networks, dtype):
    schedule.SMALLEST_PART = 1e-9
    for behind in (True, False):
        spares = guard_memory(behind) if os.name == "posix" else []
        matrices._rooms.cache_clear()
        for network in networks:
            assert_same_as_numpy(*network, threads=3, dtype=dtype)
        with mock.patch.multiple(matrices, PACKED_WORK=0, FEWEST_USES=2, BLOCK=(5, 16, 24)):
            assert_same_as_numpy(*NETWORKS["sparse"], threads=3, dtype=dtype)
            rough = cl.Network([cl.Dense(27)], 43, CompiledEngine(3, bfloat16=True), dtype=dtype)
            assert np.isfinite(rough.backward(rough.forward(np.ones((13, 43))))).all()
        assert all(len(set(spare)) == 1 for spare in spares), "A kernel wrote past its array."
    print(vectors.VECTOR_BYTES)


def python(code, check=True, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[2],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert not (check and done.returncode), done.stderr
    return done


HERE = "from tests.engines.test_compiled_safety import *\n"


def test_no_kernel_leaves_its_arrays():
    python(HERE + "run_guarded(list(map(random_network, range(25))), np.float64)")
    python(HERE + "run_guarded(NETWORKS.values(), np.float32)")


@pytest.mark.skipif(os.name != "posix", reason="guard pages need mprotect")
def test_the_guard_catches_a_kernel_that_does():
    code = (
        "from cnnlib.engines.compiled.kernels.moves import fill_with_zeros\n"
        "from cnnlib.engines.compiled.machine.threads import bind\n"
        "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "guard_memory(behind=True)\n"
        "array = memory.buffer((10,), np.dtype('f4'))\n"
        "for extra in (0, 1):\n"
        "    bind(fill_with_zeros, array, 10 + memory.SPARE // 4 + extra)()\n"
        "    print('survived', flush=True)"
    )
    done = python(HERE + code, check=False)
    assert done.returncode < 0 and done.stdout.split() == ["survived"]


@pytest.mark.exhaustive
def test_a_generic_processor():
    code = HERE + "run_guarded(NETWORKS.values(), np.float32)"
    assert python(code, NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="").stdout.split() == ["16"]


if vectors.VECTOR_BYTES == 64:  # On a narrower processor, all the other tests are this one.

    @pytest.mark.exhaustive
    def test_a_processor_with_only_avx2():
        code = HERE + "run_guarded(NETWORKS.values(), np.float32)"
        done = python(code, NUMBA_CPU_NAME="haswell", NUMBA_CPU_FEATURES="+avx,+avx2,+fma")
        assert done.stdout.split() == ["32"]


TINY = "import cnnlib as cl; print(cl.Network([cl.ReLU()], 2, 'numba').predict([[-1, 2]]))"


def test_the_first_compile_speaks_and_the_next_is_not_needed(tmp_path):
    first, second = (python(TINY, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert first.stderr.count("compiling") == 1 and second.stderr == ""
    assert first.stdout == second.stdout == "[[0. 2.]]\n"


def test_it_runs_with_nowhere_to_keep_a_cache():
    read_only = (
        "import numba.core.caching as caching\n"
        "def refuse(self): raise PermissionError\n"
        "caching._CacheLocator.ensure_cache_path = refuse\n"
    )
    done = python(read_only + TINY)
    assert "compiling" in done.stderr and done.stdout == "[[0. 2.]]\n"


def test_without_numba_the_error_names_the_extra():
    done = python("import sys; sys.modules['numba'] = None\n" + TINY, check=False)
    assert 'pip install ".[fast]"' in done.stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_process_carries_on():
    code = (
        "schedule.SMALLEST_PART = 1e-9\n"
        "assert_same_as_numpy(*NETWORKS['sparse'], threads=2)\n"
        "if not os.fork():\n"
        "    assert_same_as_numpy(*NETWORKS['sparse'], threads=2)\n"
        "    os._exit(7)\n"
        "print(os.waitstatus_to_exitcode(os.wait()[1]))"
    )
    assert python(HERE + code).stdout.split() == ["7"]
