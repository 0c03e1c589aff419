"""The comparisons. Each takes the forms of PyTorch to meet, and returns its rows by name."""

import functools
import io
import os
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr
from dataclasses import replace
from timeit import timeit
from typing import Any

import numpy as np

import cnnlib as cl
from benchmarks import alone
from benchmarks.drawn import draw
from benchmarks.networks import LARGE, LENET, MODERN, NAMED, SMALL_RESIDUAL, UNSEEN, Case
from benchmarks.profiling import profile_prediction, profile_step
from benchmarks.racing import (
    BFLOAT16,
    OUR_BFLOAT16,
    make_learner,
    make_trainer,
    race,
    race_training,
    summary,
)
from benchmarks.twins import in_pytorch
from cnnlib.arrays import Array
from cnnlib.data.augment import Chain, Recolour, Warp
from cnnlib.engines import get_engine
from cnnlib.engines.compiled import CompiledEngine
from cnnlib.engines.compiled.machine.bfloat16 import HAS_BFLOAT16
from cnnlib.engines.compiled.machine.vectors import VECTOR_BYTES
from cnnlib.pretrained import resnet18

type Rows = dict[str, Any]

SEED = int(os.environ.get("BENCHMARK_SEED") or np.random.default_rng().integers(10**6))
"""What draws the random networks, for every part of one run."""
AVX2 = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
"""The variables that hold Numba and PyTorch to vectors of 256 bits."""


def training(rivals: Sequence[str]) -> Rows:
    return {case.name: race_training(case, ["numba", *rivals]) for case in NAMED}


def unseen(rivals: Sequence[str]) -> Rows:
    return {case.name: race_training(case, ["numba", *rivals], rounds=5) for case in UNSEEN}


def drawn(rivals: Sequence[str]) -> Rows:
    return {
        name: race_training(case, ["numba", *rivals], rounds=5) | {"seed": SEED}
        for name, case in draw(SEED).items()
    }


def bfloat16(rivals: Sequence[str]) -> Rows:
    """Race PyTorch's autocast, if the processor has bfloat16. Its steps are too rough to check."""
    rows = {}
    cases = {case.name: case for case in (*NAMED, *LARGE, *MODERN)} | draw(SEED)
    for name, case in cases.items() if HAS_BFLOAT16 else ():
        steps = {form: make_learner(case, form).step for form in ("numba", OUR_BFLOAT16, BFLOAT16)}
        for step in steps.values():
            step()
        rows[name] = {"batch": case.batch, "seconds": race(steps, rounds=5)}
    return rows


def rounding(rivals: Sequence[str]) -> Rows:
    """Train a wide dense network on MNIST with bfloat16 and without, from three seeds."""
    train, test = cl.data.mnist()

    def accuracy(rounds: bool, seed: int) -> float | None:
        layers = [cl.Flatten(), cl.Dense(1024), cl.ReLU(), cl.Dense(1024), cl.ReLU(), cl.Dense(10)]
        network = cl.Network(layers, train.input_shape, CompiledEngine(bfloat16=rounds), seed)
        rate = cl.schedules.LinearDecay(0.002, 3 * train.batch_count(256))
        trainer = cl.Trainer(network, cl.SoftmaxCrossEntropy(), cl.Adam(rate))
        trainer.fit(train, 3, 256, progress=False)
        return trainer.evaluate(test).accuracy

    forms = {"float32": False, "bfloat16": True} if HAS_BFLOAT16 else {}
    return {name: [accuracy(rounds, seed) for seed in range(3)] for name, rounds in forms.items()}


def avx2(rivals: Sequence[str]) -> Rows:
    """On a processor with wider vectors, race again with both sides held to AVX2."""
    # With a cache from wider vectors, torch.compile gives wrong answers.
    with tempfile.TemporaryDirectory() as cache:
        variables = AVX2 | {"BENCHMARK_SEED": str(SEED), "TORCHINDUCTOR_CACHE_DIR": cache}
        wider = VECTOR_BYTES > 32
        return alone.run("races", *rivals, environment=os.environ | variables) if wider else {}


def profile(rivals: Sequence[str]) -> Rows:
    cases = {case.name: case for case in (LENET, *MODERN, *UNSEEN[1:3])} | draw(SEED)
    return {name: profile_step(case) for name, case in cases.items()}


def inference_profile(rivals: Sequence[str]) -> Rows:
    networks = {case.name: case.network("numba") for case in NAMED}
    networks["ResNet-18"] = resnet18(engine="numba")
    return {name: profile_prediction(network) for name, network in networks.items()}


def _race_loss(loss: cl.Loss, outputs: Array, targets: Array) -> dict[str, Any]:
    given = loss, outputs, loss.accept(targets, outputs.shape)
    works = {n: functools.partial(get_engine(n).compute_loss, *given) for n in ("numba", "numpy")}
    for ours, plain in zip(*(work() for work in works.values())):
        np.testing.assert_allclose(ours, plain, rtol=1e-4, atol=1e-4 / outputs.size)
    return {"batch": len(outputs), "seconds": race(works, rounds=3)}


def losses(rivals: Sequence[str]) -> Rows:
    rng = np.random.default_rng(0)
    outputs = rng.standard_normal((16, 10, 64, 64), np.float32)
    labels, masks = rng.integers(10, size=(16, 64, 64)), rng.integers(2, size=outputs.shape)
    cases: list[tuple[cl.Loss, Array]] = [(cl.SoftmaxCrossEntropy(), labels), (cl.Dice(), labels)]
    cases += [(loss, masks) for loss in (cl.BinaryCrossEntropy(), cl.Focal(), cl.AbsoluteError())]
    return {type(loss).__name__: _race_loss(loss, outputs, targets) for loss, targets in cases}


def large(rivals: Sequence[str]) -> Rows:
    return {case.name: race_training(case, ["numba", *rivals], rounds=5) for case in LARGE}


def modern(rivals: Sequence[str]) -> Rows:
    return {case.name: race_training(case, ["numba", *rivals], rounds=5) for case in MODERN}


def _predictors(network: cl.Network, images: Array) -> dict[str, Callable[[], Any]]:
    import onnxruntime
    import torch

    plain, last = in_pytorch(network).eval(), in_pytorch(network).eval()
    last.to(memory_format=torch.channels_last)
    tensor = torch.tensor(images)
    tensor_last = tensor.to(memory_format=torch.channels_last)
    exported = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(plain, (tensor,), exported, input_names=["image"], dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(exported.getvalue(), options)
    return {
        "numba": functools.partial(network.predict, images),
        "PyTorch": functools.partial(plain, tensor),
        "PyTorch, channels_last": functools.partial(last, tensor_last),
        "ONNX Runtime": lambda: session.run(None, {"image": images})[0],
    }


def _race_inference(works: dict[str, Callable[[], Any]], rounds: int = 7) -> dict[str, Any]:
    """Check that all give PyTorch's answer, and then time them."""
    import torch

    with torch.inference_mode():
        wanted = works["PyTorch"]().numpy()
        for name, work in works.items():
            np.testing.assert_allclose(np.asarray(work()), wanted, atol=1e-4, err_msg=name)
        return {"batch": len(wanted), "seconds": race(works, rounds, burst=0.05)}


def inference(rivals: Sequence[str]) -> Rows:
    rows = {}
    for case in NAMED:
        network = case.network("numba")
        network.forward(case.examples()[0])  # so that a BatchNorm has statistics worth checking
        rows[case.name] = _race_inference(_predictors(network, case.examples(1)[0]))
    return rows


def _frozen(
    network: cl.Network, images: Array, rivals: Sequence[str]
) -> dict[str, Callable[[], Any]]:
    """Make the form of PyTorch that treats the weights as constants, and folds and repacks them."""
    import torch

    if "PyTorch, compiled" not in rivals:
        return {}
    model = in_pytorch(network).eval().to(memory_format=torch.channels_last)
    tensor = torch.tensor(images).to(memory_format=torch.channels_last)
    torch.compiler.reset()
    compiled = torch.compile(model, dynamic=False, options={"freezing": True})
    return {"PyTorch, compiled": functools.partial(compiled, tensor)}


def resnet(rivals: Sequence[str]) -> Rows:
    network, rows = resnet18(engine="numba"), {}
    slower = network.copy(engine="numpy")
    for name, batch in (("ResNet-18, one image", 1), ("ResNet-18, a batch", 32)):
        images = np.random.default_rng(0).random((batch, *network.input_shape), np.float32)
        works = _predictors(network, images) | _frozen(network, images, rivals)
        works["numpy"] = functools.partial(slower.predict, images)
        rows[name] = _race_inference(works, rounds=15 if batch == 1 else 5)
    rows[SMALL_RESIDUAL.name] = race_training(SMALL_RESIDUAL, ["numba", *rivals, "numpy"], rounds=5)
    return rows


def _time_fit(case: Case, dataset: cl.data.Dataset) -> dict[str, Any]:
    """Time whole runs, and the steps inside each, so that both meet the same machine."""
    trainer, seconds = make_trainer(case, "numba"), {"fit": list[float](), "steps": list[float]()}
    step = trainer.step

    def clocked(*batch: Array) -> float:
        start = time.perf_counter()
        loss = step(*batch)
        seconds["steps"][-1] += time.perf_counter() - start
        return loss

    vars(trainer)["step"] = clocked
    for _ in range(6):
        seconds["steps"].append(0)
        with redirect_stderr(io.StringIO()):
            seconds["fit"].append(timeit(lambda: trainer.fit(dataset, 1, case.batch), number=1))
    warm = {name: summary(each[1:]) for name, each in seconds.items()}
    return {"batch": case.batch, "steps": dataset.batch_count(case.batch), "seconds": warm}


def fit(rivals: Sequence[str]) -> Rows:
    digits = cl.data.mnist()[0][:19200]
    return {case.name: _time_fit(case, digits) for case in NAMED[:2]}


def _race_ways(case: Case) -> dict[str, Any]:
    trainer, rng = make_trainer(case, "numba"), np.random.default_rng(0)
    dataset = cl.data.Dataset(*case.examples(8 * case.batch))
    batches = list(dataset.batches(case.batch))
    shift = Warp(0.1, flip=True)
    strong = Chain(Warp(0.1, (1, 1.3), degrees=15, flip=True), Recolour(0.2, 0.2))
    works: dict[str, Callable[[], object]] = {
        "step": lambda: [trainer.step(*batch) for batch in batches],
        "predict": lambda: trainer.network.predict(dataset),
        "evaluate": lambda: trainer.evaluate(dataset),
        "shifts and flips": lambda: [shift(images, rng) for images, _ in batches],
        "turns, zooms and light": lambda: [strong(images, rng) for images, _ in batches],
    }
    return {"examples": len(dataset), "seconds": race(works, rounds=3)}


def ways(rivals: Sequence[str]) -> Rows:
    return {case.name: _race_ways(case) for case in (*NAMED, SMALL_RESIDUAL, LARGE[0])}


def memory(rivals: Sequence[str]) -> Rows:
    names = ["numba", *rivals[:2]]
    return {case.name: {n: alone.run("steps", case.name, n) for n in names} for case in NAMED}


def startup(rivals: Sequence[str]) -> Rows:
    seconds = []
    with tempfile.TemporaryDirectory() as cache:
        caching = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
        for _ in range(4):
            start = time.perf_counter()
            alone.run("start", environment=caching)
            seconds.append(time.perf_counter() - start)
    return {"LeNet": {"seconds": {"cold": summary(seconds[:1]), "warm": summary(seconds[1:])}}}


def numpy(rivals: Sequence[str]) -> Rows:
    row = race_training(LENET, ["numpy", "PyTorch"])
    return {"LeNet": row | {"epoch_megabytes": alone.run("epoch", "numpy")["peak"]}}


def ladder(rivals: Sequence[str]) -> Rows:
    raced = race_training(LENET, ["numpy", "numba", *rivals])["seconds"]
    # A whole batch would take plain Python most of a minute.
    slow = make_learner(replace(LENET, batch=2), "python")
    rungs = {"python": (2, race({"python": slow.step}, rounds=3)["python"])}
    rungs |= {name: (LENET.batch, seconds) for name, seconds in raced.items()}
    return {
        name: {"batch": batch, "seconds": seconds, "per_image": seconds["median"] / batch}
        for name, (batch, seconds) in rungs.items()
    }


def roofline(rivals: Sequence[str]) -> Rows:
    import torch

    square, long = np.ones((1536, 1536), np.float32), torch.ones(2, 2**25)
    works = {
        "product": functools.partial(np.matmul, square, square),
        "copy": functools.partial(long[0].copy_, long[1]),
    }
    raced, amounts = race(works, rounds=3), {"product": 2 * 1536**3, "copy": long.nbytes}
    return {
        name: {"seconds": seconds, "per_second": amounts[name] / seconds["median"]}
        for name, seconds in raced.items()
    }


PARTS = {
    part.__name__: part
    for part in (
        *(training, unseen, drawn, modern, losses, large, avx2, profile, bfloat16, rounding),
        *(inference, resnet, inference_profile),
        *(fit, ways, memory, startup, numpy, ladder, roofline),
    )
}
