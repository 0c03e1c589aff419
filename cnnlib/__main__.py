"""`python -m cnnlib` is the `cnnlib` command."""

import sys

from cnnlib.cli import main

sys.exit(main())
