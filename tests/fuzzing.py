"""What the tests of file readers share: a repeatable search, and a cap on memory."""

import os
import tracemalloc
from contextlib import contextmanager

from hypothesis import settings

EXAMPLES = int(os.environ.get("CNNLIB_FUZZ_EXAMPLES", 120))
# The deadline is for runaway work. A sound case takes a thousandth of it.
fuzzing = settings(max_examples=EXAMPLES, derandomize=True, database=None, deadline=30_000)


@contextmanager
def memory_capped(most):
    """Fail if Python and NumPy ever hold this many more bytes within the block.

    Allow 16 MB for Python's table of interned names, which is built afresh at any moment.
    """
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < most
    finally:
        tracemalloc.stop()
