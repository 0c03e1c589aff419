"""Measure the webgpu engine on whichever adapter there is, a software one included."""

import argparse
import time
from dataclasses import replace
from importlib.metadata import version
from typing import Any, cast

import cnnlib as cl
from benchmarks.gpu import digits_trainer
from benchmarks.networks import LENET, Case
from benchmarks.racing import make_trainer
from benchmarks.recording import median_seconds, record
from cnnlib.engines.webgpu import WebGpuEngine
from cnnlib.engines.webgpu.adapter import Dispatch
from cnnlib.training.queued import QueuedSteps


def python_time(
    engine: WebGpuEngine, case: Case, steps: int = 40, rounds: int = 5
) -> dict[str, Any]:
    """Time the calling thread over `fit`'s steps: Python, wgpu and the driver, but no shader.

    A software adapter's shaders compete with that thread for the processor, as a card's do not.
    So the same commands are timed again, each on a grid of no workgroups.
    """
    dataset = cl.data.Dataset(*case.examples())
    take_steps = QueuedSteps(make_trainer(case, engine), dataset, dataset.labels)
    batches = dataset.batch_indices(case.batch) * steps
    list(take_steps(batches[:1]))  # which records the step

    def seconds() -> float:
        taken = median_seconds(lambda: list(take_steps(batches)), rounds, time.thread_time)
        return float(f"{taken / steps:.3g}")

    before = engine.adapter.counts.copy()
    row = {"batch": case.batch, "seconds": seconds()}
    row["dispatches"] = (engine.adapter.counts - before)["dispatches"] // (rounds * steps)
    recording = cast(Any, take_steps.usual).recording
    recording.commands = [
        each._replace(workgroups=(0,)) if isinstance(each, Dispatch) else each
        for each in recording.commands
    ]
    return row | {"seconds_on_empty_grids": seconds()}


def learn_digits(
    engine: WebGpuEngine, train: cl.data.Dataset, test: cl.data.Dataset
) -> dict[str, Any]:
    """Train LeNet for one epoch by chapter 16's recipe, and score it once."""
    trainer, start = digits_trainer(engine, train), time.process_time()
    trainer.fit(train)
    seconds = round(time.process_time() - start)
    return {"cpu_seconds": seconds, "accuracy": trainer.evaluate(test).accuracy}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.webgpu", description=__doc__)
    parser.add_argument("part", choices=["step", "digits"])
    part, engine = parser.parse_args().part, WebGpuEngine()
    if part == "digits":
        rows = learn_digits(engine, *cl.data.mnist())
    else:
        # Python's work is the same for any batch, and software would take minutes over 64.
        rows = python_time(engine, replace(LENET, batch=2) if engine.adapter.is_software else LENET)
    record(f"webgpu_{part}", {"adapter": str(engine.adapter), "wgpu": version("wgpu")} | rows)


if __name__ == "__main__":
    main()
