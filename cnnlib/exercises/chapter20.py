"""Checkers for chapter 20."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines.webgpu import open_adapter
from cnnlib.exercises.checking import Exercise


def some_jobs(rng: np.random.Generator) -> tuple[list[int], int]:
    return rng.integers(1, 9, rng.integers(2, 6)).tolist(), int(rng.integers(2, 6))


def finish_time(jobs: Sequence[float], launch: float) -> float:
    return max((i + 1) * launch + sum(jobs[i:]) for i in range(len(jobs)))


@dataclass(repr=False)
class OnDevice:
    """A number that can be added and divided where it is, and notes each time that it is read."""

    value: float
    waits: list[float]

    def __add__(self, other: Any) -> OnDevice:
        return OnDevice(self.value + getattr(other, "value", other), self.waits)

    __radd__ = __add__

    def __truediv__(self, other: float) -> OnDevice:
        return OnDevice(self.value / other, self.waits)

    def __float__(self) -> float:
        self.waits.append(self.value)
        return self.value

    def __repr__(self) -> str:
        return "a number that is still on the device"


def count_waits(answer: Any, losses: list[float]) -> tuple[Any, str]:
    waits: list[float] = []
    result = answer([OnDevice(loss, waits) for loss in losses])
    return repr(result) if isinstance(result, OnDevice) else result, f"waits: {len(waits)}"


def launches_a_kernel(answer: Any, inputs: tuple[Any, ...]) -> str | None:
    """Ask for an answer that works on the device."""
    counts = open_adapter().counts
    before = counts["dispatches"]
    answer(*inputs)
    return "you launch no kernel. Write it in WGSL." if counts["dispatches"] == before else None


def whole_floats(rng: np.random.Generator, *shape: int) -> Array:
    return rng.integers(-9, 10, shape).astype(np.float32)


def one_of(rng: np.random.Generator, *shapes: tuple[int, ...]) -> tuple[int, ...]:
    """Draw from a few hard shapes, since a kernel is compiled anew for each."""
    return shapes[rng.integers(len(shapes))]


def a_ragged_batch(rng: np.random.Generator) -> tuple[Array, Array]:
    batch, neurons = one_of(rng, (1, 257), (3, 100), (17, 19), (9, 61))  # none fills its workgroups
    return whole_floats(rng, batch, neurons), whole_floats(rng, neurons)


def bias_and_relu(totals: Array, biases: Array) -> Array:
    return (totals + biases).clip(min=0)


def whole_workgroups_only(totals: Array, biases: Array) -> Array:
    outputs = bias_and_relu(totals, biases)
    outputs.flat[outputs.size // 256 * 256 :] = 0
    return outputs


EXERCISES = {
    "bias_and_relu": Exercise(
        solution=bias_and_relu,
        make_inputs=a_ragged_batch,
        rules=(launches_a_kernel,),
        mistakes={
            "the last numbers got no thread. Round the count of workgroups up.": (
                whole_workgroups_only
            ),
            "you choose the bias by the row, i / neurons. The column is i % neurons.": (
                lambda totals, biases: bias_and_relu(totals, biases[: len(totals), None])
            ),
            "the biases are right, but the ReLU is missing.": np.add,
        },
    ),
    "finish_time": Exercise(
        solution=finish_time,
        make_inputs=some_jobs,
        mistakes={
            "your host waits for each job. It launches the next while the device works.": (
                lambda jobs, launch: sum(jobs) + launch * len(jobs)
            ),
            "that is when the host has launched them all. The device is still working.": (
                lambda jobs, launch: launch * len(jobs)
            ),
            "your device is never idle, but no job can start before its launch has ended.": (
                lambda jobs, launch: launch + sum(jobs)
            ),
        },
    ),
    "mean_loss": Exercise(
        solution=lambda losses: float(sum(losses)) / len(losses),
        make_inputs=lambda rng: ((rng.integers(1, 20, rng.integers(2, 6)) / 4).tolist(),),
        run=count_waits,
        mistakes={
            "the mean is right, but each float() is a wait. Add up first.": (
                lambda losses: sum(map(float, losses)) / len(losses)
            ),
            "the mean is still on the device. Fetch it with float().": (
                lambda losses: sum(losses) / len(losses)
            ),
        },
    ),
}
