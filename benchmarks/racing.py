"""Check that contestants do the same work, and then time them in turns."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

import cnnlib as cl
from benchmarks.networks import Case
from benchmarks.twins import in_pytorch
from cnnlib.arrays import Array

LEARNING_RATE, MOMENTUM = 3e-4, 0.9
BATCHES = 3
TOLERANCE = 0.02
"""How far a change of weights may differ from PyTorch's, as a share of its length."""

PYTORCH = ("PyTorch", "PyTorch, channels_last", "PyTorch, compiled")
BFLOAT16, OUR_BFLOAT16 = "PyTorch, bfloat16", "numba, bfloat16"


@dataclass
class Learner:
    """`step` learns from the next of a few batches, and `weights` copies the parameters."""

    step: Callable[[], object]
    weights: Callable[[], dict[str, Array]]


def make_trainer(case: Case, engine: str | cl.Engine) -> cl.Trainer:
    optimizer = cl.SGD(LEARNING_RATE, MOMENTUM)
    return cl.Trainer(case.network(engine), cl.SoftmaxCrossEntropy(), optimizer)


def engine_called(name: str) -> str | cl.Engine:
    if name != OUR_BFLOAT16:
        return name
    from cnnlib.engines.compiled import CompiledEngine

    return CompiledEngine(bfloat16=True)


def make_learner(case: Case, name: str) -> Learner:
    """Set up one of cnnlib's engines, or a form of PyTorch, on the same weights and batches."""
    batches = [case.examples(seed=seed) for seed in range(BATCHES)]
    if name not in (*PYTORCH, BFLOAT16):
        trainer, turns = make_trainer(case, engine_called(name)), cycle(batches)
        return Learner(lambda: trainer.step(*next(turns)), trainer.network.state_dict)

    import torch

    last = name != "PyTorch" and len(case.input_shape) == 3
    layout = torch.channels_last if last else torch.preserve_format
    model = in_pytorch(case.network("numpy")).to(memory_format=layout)
    optimizer = torch.optim.SGD(model.parameters(), LEARNING_RATE, MOMENTUM, fused=True)
    tensors = cycle((torch.tensor(x).to(memory_format=layout), torch.tensor(y)) for x, y in batches)
    run = model
    if name == "PyTorch, compiled":
        torch.compiler.reset()  # or, after a few networks, it would silently stop compiling
        run = torch.compile(model, dynamic=False)
    if name == BFLOAT16:
        run = torch.autocast("cpu", torch.bfloat16)(lambda inputs: model(inputs).float())

    def step() -> float:
        inputs, labels = next(tensors)
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(run(inputs), labels)
        loss.backward()
        optimizer.step()
        return float(loss.item())

    return Learner(
        step, lambda: {k: v.detach().numpy().copy() for k, v in model.named_parameters()}
    )


def changes(learner: Learner) -> dict[str, Array]:
    """Take a step on each batch, and return how far the weights moved."""
    before = learner.weights()
    for _ in range(BATCHES):
        learner.step()
    return {name: after - before[name] for name, after in learner.weights().items()}


def check_learning(learners: Mapping[str, Learner]) -> float:
    """Raise unless all move each array as "PyTorch" does. Return the largest relative error."""
    moved = {name: changes(learner) for name, learner in learners.items()}
    wanted = moved.pop("PyTorch")
    # A bias before a BatchNorm has no gradient, and moves only by rounding.
    floor = 1e-3 * max(float(np.linalg.norm(change)) for change in wanted.values())
    worst = 0.0
    for name, own in moved.items():
        for array, change in wanted.items():
            size = max(float(np.linalg.norm(change)), floor)
            error = float(np.linalg.norm(own[array] - change)) / size
            if not error <= TOLERANCE:
                raise AssertionError(f"{name} moved {array} unlike PyTorch, by {error:.1%}.")
            worst = max(worst, error)
    return worst


def race(
    works: Mapping[str, Callable[[], object]], rounds: int = 7, burst: float = 0.1
) -> dict[str, dict[str, Any]]:
    """Give each work a burst of calls in turn, so that all meet the same changes in the machine."""
    samples: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(rounds):
        for name, work in works.items():
            time.sleep(0.2)  # for the last one's threads to stop spinning
            start = time.perf_counter()
            work()
            first = time.perf_counter() - start
            if first > burst:  # Warming up is no part of so long a time.
                samples[name].append(first)
                continue
            end = time.perf_counter() + burst
            while (start := time.perf_counter()) < end:
                work()
                samples[name].append(time.perf_counter() - start)
    return {name: summary(seconds) for name, seconds in samples.items()}


def summary(seconds: Sequence[float]) -> dict[str, Any]:
    """Reduce times to their median, and their 10th and 90th percentiles."""
    low, median, high = (float(f"{q:.4g}") for q in np.quantile(seconds, [0.1, 0.5, 0.9]))
    return {"median": median, "low": low, "high": high, "calls": len(seconds)}


def race_training(case: Case, names: Sequence[str], rounds: int = 7) -> dict[str, Any]:
    """Check and then time a training step."""
    learners = {name: make_learner(case, name) for name in names}
    error = check_learning(learners)
    seconds = race({name: learner.step for name, learner in learners.items()}, rounds)
    return {"batch": case.batch, "weight_error": float(f"{error:.2g}"), "seconds": seconds}
