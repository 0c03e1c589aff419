"""Checkers for chapter 20."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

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


EXERCISES = {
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
