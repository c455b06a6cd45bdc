"""`python -m centilab` is the `centilab` command."""

import sys

from centilab.cli import main

sys.exit(main())
