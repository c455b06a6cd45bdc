"""Running a reader in a process of its own, where a crash takes nobody's session with it."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


def isolated(function: Callable[..., T], *arguments: Any, on_crash: ValueError) -> T:
    """`function(*arguments)`, whose ValueError is raised here. Data pass by pipe, not by file."""
    # Unlike multiprocessing, this does not run the caller's own script a second time.
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((function, arguments)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
    )
    outcome = on_crash if child.returncode else pickle.loads(child.stdout)
    if isinstance(outcome, ValueError):
        raise outcome
    return outcome


def _serve() -> None:
    function, arguments = pickle.load(sys.stdin.buffer)
    try:
        outcome = function(*arguments)
    except ValueError as error:
        outcome = error
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
