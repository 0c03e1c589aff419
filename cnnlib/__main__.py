"""`python -m cnnlib` is the `cnnlib` command."""

import sys

from cnnlib.apps.cli import main

sys.exit(main())
