"""The processes that mpiexec started, and how one that fails takes the others with it."""

import atexit
import functools
import os
import signal
import sys
import time
import traceback
from types import TracebackType
from typing import Any

from cnnlib.arrays import Array

EXIT = "the end of its program"


class RankError(RuntimeError):
    """The ranks disagree, on what they were given or on what to do next."""


def ranks_started() -> str:
    """Read how many ranks mpiexec says that it started, without starting MPI."""
    return os.environ.get("PMI_SIZE") or os.environ.get("OMPI_COMM_WORLD_SIZE") or "1"


def report(who: str, error: BaseException) -> None:
    """Print an error in one piece, so that two ranks' lines do not mix."""
    sys.stderr.write(f"\n{who} failed:\n{''.join(traceback.format_exception(error))}")
    sys.stderr.flush()
    sys.stdout.flush()
    time.sleep(0.5)  # mpiexec may drop what it has not yet passed on when the job ends


def fail_unconnected(kind: Any, error: BaseException, trace: TracebackType | None) -> None:
    """End the job before MPI has started. MPICH's mpiexec heeds a signal then, but not an exit."""
    try:
        report("A rank", error)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)


class Ranks:
    """This process's connection to the others.

    MPI waits for ever for a rank that has gone elsewhere. So each call here names the place that
    it is made from, and the ranks compare places first. Leaving the program is a place too.
    """

    def __init__(self) -> None:
        try:
            from mpi4py import MPI
        except (ImportError, RuntimeError) as error:  # RuntimeError: mpi4py found no MPI to load
            raise ImportError(
                'Training on several ranks needs mpi4py and MPI. Run pip install ".[mpi]" in the '
                f"book's folder; on Windows, install Microsoft MPI too. The import said: {error}"
            ) from error
        self.world = MPI.COMM_WORLD.Dup()  # our own, so that no message mixes with the script's
        self.rank, self.size = self.world.rank, self.world.size
        self._abort = MPI.COMM_WORLD.Abort
        if self.size == 1 and (started := ranks_started()) != "1":
            raise RankError(
                f"mpiexec started {started} ranks, but this one cannot see the others. That "
                "mpiexec belongs to another MPI than mpi4py's: use the one beside this Python."
            )
        if self.size > 1:
            self._finalized = MPI.Is_finalized
            sys.excepthook = self._fail
            atexit.register(self._leave)

    def meet[Value](self, place: str, value: Value) -> list[Value]:
        """Wait for every rank, and return the value that each one brought."""
        arrivals = self.world.allgather((place, value))
        if all(where == place for where, _ in arrivals):
            return [brought for _, brought in arrivals]
        places = "; ".join(f"rank {rank} is at {where}" for rank, (where, _) in enumerate(arrivals))
        raise RankError(
            f"The ranks are out of step: {places}. Every rank must make the same Trainers, and "
            "call fit and step on them in the same order."
        )

    def add_up(self, place: str, mine: Array, total: Array) -> None:
        """Fill `total` with the sum of every rank's array."""
        self.meet(place, None)
        self.world.Allreduce(mine, total)

    def from_first[Value](self, place: str, value: Value) -> Value:
        """Return rank 0's value."""
        self.meet(place, None)
        first: Value = self.world.bcast(value)
        return first

    def _leave(self) -> None:
        try:
            if not self._finalized():
                self.meet(EXIT, None)
        except RankError as error:
            self._fail(RankError, error, None)

    def _fail(self, kind: Any, error: BaseException, trace: TracebackType | None) -> None:
        try:
            report(f"Rank {self.rank} of {self.size}", error)
        finally:
            self._abort(1)


@functools.cache
def connect() -> Ranks:
    """Start MPI, once, and return the connection."""
    return Ranks()


# A script loads its data before it makes a team, and a file may be missing on one machine alone.
if ranks_started() != "1" and sys.excepthook is sys.__excepthook__:
    sys.excepthook = fail_unconnected
