"""Test and time the GPU engines on a real card, and write benchmarks/gpu.json."""

import argparse
import json
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cnnlib as cl
from benchmarks.networks import LENET, NAMED, Case, in_pytorch
from benchmarks.racing import (
    BATCHES,
    LEARNING_RATE,
    MOMENTUM,
    Learner,
    check_learning,
    make_trainer,
    race,
)
from cnnlib.engines import GPU_ENGINES, get_engine
from cnnlib.engines.cuda import GpuError
from cnnlib.training.queued import QueuedSteps

ROOT = Path(__file__).parents[1]
RESULT = ROOT / "benchmarks" / "gpu.json"
CASES = (LENET, NAMED[2], replace(LENET, name="LeNet, large batch", batch=2048))
EAGER, GRAPHED = "PyTorch", "PyTorch, CUDA graph"
STEPS = 300
"""How many steps are timed at once, with one wait at the end at least."""


def our_learner(case: Case, engine: cl.Engine, steps: int) -> Learner:
    """Take steps as an epoch of `fit` does, the recording of its graph included."""
    trainer = make_trainer(case, engine)
    dataset = cl.data.Dataset(*case.examples(BATCHES * case.batch))
    take_steps = QueuedSteps(trainer, dataset, dataset.labels)
    batches = dataset.batch_indices(case.batch) * (steps // BATCHES)
    return Learner(lambda: list(take_steps(batches)), trainer.network.state_dict)


def their_learner(case: Case, name: str, steps: int, device: str) -> Learner:
    """Take the same steps in PyTorch, with its data on the device, in true float32."""
    import torch

    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    model = in_pytorch(case.network("numpy")).to(device)
    optimizer = torch.optim.SGD(model.parameters(), LEARNING_RATE, MOMENTUM, fused=True)
    examples = (torch.tensor(a, device=device) for a in case.examples(BATCHES * case.batch))
    batches = list(zip(*(tensor.split(case.batch) for tensor in examples)))

    def learn(inputs: Any, labels: Any) -> Any:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimizer.step()
        return loss.detach()

    step = graphed(learn, batches[0], model, optimizer) if name == GRAPHED else learn
    return Learner(
        lambda: float([step(*batch) for batch in batches * (steps // BATCHES)][-1]),
        lambda: {key: p.detach().cpu().numpy().copy() for key, p in model.named_parameters()},
    )


def graphed(
    learn: Callable[..., Any], batch: Sequence[Any], model: Any, optimizer: Any
) -> Callable[..., Any]:
    """Record PyTorch's step, and undo the steps that warmed it up."""
    import torch

    start = {key: tensor.clone() for key, tensor in model.state_dict().items()}
    slots, side, graph = [t.clone() for t in batch], torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            learn(*slots)
    torch.cuda.current_stream().wait_stream(side)
    optimizer.zero_grad()
    with torch.cuda.graph(graph):
        loss = learn(*slots)
    model.load_state_dict(start)
    for state in optimizer.state.values():
        state["momentum_buffer"].zero_()

    def replay(*tensors: Any) -> Any:
        for slot, tensor in zip(slots, tensors):
            slot.copy_(tensor)
        graph.replay()
        return loss

    return replay


def race_steps(
    case: Case, engines: Sequence[cl.Engine], device: str, steps: int = STEPS, rounds: int = 5
) -> dict[str, Any]:
    """Check that all learn alike over a few steps, and then time many."""

    def learners(steps: int) -> dict[str, Learner]:
        rivals = (EAGER, GRAPHED) if device == "cuda" else (EAGER,)
        ours = {engine.name: our_learner(case, engine, steps) for engine in engines}
        return ours | {name: their_learner(case, name, steps, device) for name in rivals}

    error = check_learning(learners(BATCHES))
    raced = race({name: learner.step for name, learner in learners(steps).items()}, rounds)
    return {
        "batch": case.batch,
        "steps": steps,
        "weight_error": error,
        "seconds": raced,
        "per_step": {name: seconds["median"] / steps for name, seconds in raced.items()},
    }


def time_digits(engine: cl.Engine, train: cl.data.Dataset, test: cl.data.Dataset) -> dict[str, Any]:
    """Time one epoch of chapter 16's recipe, upload included, after one that compiles it."""
    steps, seconds = train.batch_count(64), []
    for _ in range(2):
        optimizer = cl.Adam(cl.schedules.LinearDecay(3e-3, steps, warmup=steps // 10))
        trainer = cl.Trainer(cl.models.lenet(engine), cl.SoftmaxCrossEntropy(0.1), optimizer)
        start = time.perf_counter()
        trainer.fit(train, progress=False)
        seconds.append(time.perf_counter() - start)
    accuracy = trainer.evaluate(test).accuracy
    return {"first_seconds": seconds[0], "seconds": seconds[1], "accuracy": accuracy}


def targets(lenet: dict[str, Any], digits: dict[str, Any]) -> dict[str, bool]:
    """Say which targets were met."""
    per_step = lenet["per_step"]
    return {
        "a LeNet step twice as fast as eager PyTorch": per_step[EAGER] >= 2 * per_step["cuda"],
        "MNIST to 99% in one second": digits["accuracy"] >= 0.99 and digits["seconds"] <= 1,
    }


def output_of(*command: str) -> str:
    """Return what a command prints, or why it could not."""
    try:
        return subprocess.check_output(command, cwd=ROOT, text=True).strip()
    except (OSError, subprocess.CalledProcessError) as error:
        return f"unknown: {error}"


def setting(cupy: Any) -> dict[str, Any]:
    """Describe the card, the driver and the code."""
    packages = ("numpy", "numba", "numba-cuda", "torch")
    return {
        "date": date.today().isoformat(),
        "card": cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode(),
        "driver": output_of("nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"),
        "commit": output_of("git", "describe", "--always", "--dirty", "--abbrev=40"),
        "versions": {"Python": platform.python_version(), "cupy": cupy.__version__}
        | {package: version(package) for package in packages},
    }


def suite_command() -> list[str]:
    """Choose every test that takes a GPU engine, and the kernels' own checks."""
    files = ["tests", "-o", "python_files=test_*.py kernel_checks.py"]
    chosen = "(cuda or cupy) and not (test_kernels_simulated or test_compiling)"
    return [sys.executable, "-m", "pytest", "-q", *files, "-k", chosen]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--chapters", action="store_true", help="run chapters 20 and 21 instead")
    options = parser.parse_args(arguments)
    try:
        engines = [get_engine(name) for name in GPU_ENGINES[:2]]
    except GpuError as error:
        sys.exit(str(error))
    if options.chapters:
        sys.exit(subprocess.call([sys.executable, "-m", "booktools.refresh", "20", "21"], cwd=ROOT))
    try:
        import torch
    except ImportError:
        sys.exit('The GPU benchmarks need PyTorch: pip install -e ".[pytorch]"')
    if not torch.cuda.is_available():
        sys.exit("This PyTorch cannot use the GPU. Install a build for CUDA from pytorch.org.")

    start, result = time.perf_counter(), setting(engines[0].xp)
    if subprocess.call(suite_command(), cwd=ROOT, env=os.environ | {"CNNLIB_TEST_GPU": "1"}):
        sys.exit("The tests failed on this GPU, so nothing was timed.")
    result["test_seconds"] = time.perf_counter() - start
    result["training"] = {case.name: race_steps(case, engines, "cuda") for case in CASES}
    result["mnist"] = time_digits(engines[-1], *cl.data.mnist())
    result["targets"] = targets(result["training"][LENET.name], result["mnist"])
    result["total_seconds"] = time.perf_counter() - start
    text = json.dumps(result, indent=1)
    RESULT.write_text(text + "\n", "utf-8")
    print(text)


if __name__ == "__main__":
    main()
