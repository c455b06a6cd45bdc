"""Property tests draw the same examples on every run, and keep nothing on disk."""

import os

from hypothesis import settings

# Tests run in several processes at once, where each one's spare threads would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("repeatable", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("repeatable")
