"""Work that is measured in a process of its own: `python -m benchmarks.alone JOB ARGUMENT...`."""

import json
import re
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cnnlib as cl
from benchmarks.networks import LENET, NAMED
from benchmarks.racing import PYTORCH, make_learner, make_trainer


def peak_megabytes() -> float:
    """Return the most memory that this process has held."""
    status = Path("/proc/self/status")
    if status.exists():  # Linux's getrusage would count the parent's peak too.
        return int(re.findall(r"VmHWM:\s*(\d+)", status.read_text())[0]) * 1024 / 1e6
    if sys.platform == "win32":
        import psutil

        return float(psutil.Process().memory_info().peak_wset / 1e6)
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def steps(network: str, name: str) -> dict[str, float]:
    """Take some steps, and return the peak memory in all, and its growth after the imports."""
    if name in PYTORCH:
        import torch

        torch.optim.SGD([torch.zeros(1)])  # which imports much more of PyTorch
    else:
        cl.dense_network([1, 1], engine=name).predict([[0]])  # which starts Numba
    before = peak_megabytes()
    learner = make_learner(next(case for case in NAMED if case.name == network), name)
    for _ in range(6):
        learner.step()
    return {"peak": round(peak_megabytes()), "growth": round(peak_megabytes() - before)}


def epoch(engine: str) -> dict[str, float]:
    """Train LeNet on all of MNIST once, and return the peak memory."""
    make_trainer(LENET, engine).fit(cl.data.mnist()[0], progress=False)
    return {"peak": round(peak_megabytes())}


def start() -> dict[str, float]:
    """Take LeNet's first step, and make its first prediction."""
    trainer, (images, labels) = make_trainer(LENET, "numba"), LENET.examples()
    trainer.step(images, labels)
    trainer.network.predict(images[:1])
    return {}


def races(*rivals: str) -> dict[str, Any]:
    """Run the main races of training steps."""
    from benchmarks.__main__ import ready_the_rivals
    from benchmarks.parts import drawn, modern, training

    ready_the_rivals()
    return training(rivals) | modern(rivals) | drawn(rivals)


def run(*job: str, environment: Mapping[str, str] | None = None) -> Any:
    """Do a job in a fresh process, and return its result."""
    command, root = [sys.executable, "-m", "benchmarks.alone", *job], Path(__file__).parents[1]
    done = subprocess.run(command, cwd=root, env=environment, check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout)


if __name__ == "__main__":
    jobs: dict[str, Any] = {"steps": steps, "epoch": epoch, "start": start, "races": races}
    print(json.dumps(jobs[sys.argv[1]](*sys.argv[2:])))
