"""How much arithmetic a network does, and which engine will finish it soonest."""

from importlib.util import find_spec

from cnnlib.network import Network

WORTH_COMPILING = 4e10
"""The multiply-adds on which NumPy loses about the second that Numba takes to start."""


def multiply_adds(network: Network) -> int:
    """Count them for one example going forward. A training step does three times as many."""
    return sum(layer.cost().multiply_adds for _, layer in network.body.walk())


def quickest_engine(work: float) -> str:
    """Name the installed CPU engine that will do this many multiply-adds soonest."""
    return "numba" if work > WORTH_COMPILING and find_spec("numba") else "numpy"
