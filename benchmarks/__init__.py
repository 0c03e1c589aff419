"""Check the answer, then time it. Run `python -m benchmarks --help`."""

import os
import sys

# These hold OpenBLAS to an older processor's code. It reads them when NumPy is first imported,
# which is after this file for any `python -m benchmarks...`. A mere import leaves them alone.
if sys.argv[0] == "-m":
    for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(_name, None)
