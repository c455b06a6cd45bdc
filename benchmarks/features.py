"""Every feature's time and peak memory, in Python and on the command line, as the rows grow.

Each cell is one run in a fresh process, on a simulated survey with tied ages and uneven weights.
"""

import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import centilab
from benchmarks.timing import print_table, seconds
from centilab.analysis import studies
from centilab.analysis.comparison import compare
from centilab.analysis.diagnostics import diagnose
from centilab.estimators.registry import METHODS

SIZES = (300, 10_000, 100_000, 1_000_000)
LEVELS = [0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97]
STUDIES = ("consistency", "rate", "quantization_rate", "fixed_grid_convergence", "comparison")
FIT = "fit survey.csv --x age --y value --by sex --weights weight"
COMMANDS = {
    "fit": FIT,
    "fit, 2 covariates": f"{FIT} --x x1",
    "fit, with bands, and save": f"{FIT} --intervals --bands --save saved.json",
    "fit, with Excel, PDF and report": f"{FIT} --excel t.xlsx --chart c.pdf --report r.html",
    "score": "score saved.json survey.csv",
    "export a PDF": "export saved.json --chart c.pdf",
}


def survey(n: int, dimension: int) -> pd.DataFrame:
    rng = np.random.default_rng(n)
    age, others = rng.integers(12, 960, n) / 12, rng.normal(size=(n, dimension - 1))
    log_median = 2 + np.log(age) / 3 - (age / 70) ** 2 + np.tanh(others).sum(axis=1) / 8
    value = np.exp(log_median + (0.15 + age / 800) * rng.standard_t(10, n))
    columns = {"age": age, **{f"x{j + 1}": column for j, column in enumerate(others.T)}}
    rest = {"value": value, "weight": rng.lognormal(0, 0.5, n), "sex": rng.choice(["f", "m"], n)}
    return pd.DataFrame(columns | rest).round(3)


def measure(feature: str, method: str, n: int, dimension: int) -> tuple[float, float]:
    """Seconds and peak megabytes. A feature that starts from a fit is timed without it."""
    table = survey(n, dimension)
    x, y = table.iloc[:, :dimension].to_numpy(), table["value"].to_numpy()
    fit = partial(centilab.fit_curves, x, y, method, weights=table["weight"])
    curves = None if feature == "fit" else fit()
    jobs: dict[str, Callable[[], object]] = {
        "fit": lambda: fit().quantiles(x[:200], LEVELS),
        "bands": lambda: curves.bands(x[:100], LEVELS),
        "score every row": lambda: curves.z_score(x, y),
        "check": lambda: diagnose(curves),
        "compare three": lambda: compare(
            curves.sample, {name: {"method": name} for name in ("guided", "lms", "quantization")}
        ),
    }
    taken = seconds(jobs[feature], 1)
    megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return taken, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / megabyte


def steepest(values: list[float]) -> float:
    """The most that ten times the rows cost, from 10,000 up."""
    return float(np.max(np.divide(values[2:], values[1:-1])))


def in_python() -> Iterator[list[object]]:
    cases = [("fit", method, d) for d in (1, 2, 5) for method in METHODS]
    cases += [("bands", method, 1) for method in METHODS] + [("bands", "guided", 2)]
    cases += [
        (job, "guided", d) for job in ("score every row", "check", "compare three") for d in (1, 2)
    ]
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for feature, method, d in cases:
            runs = [pool.submit(measure, feature, method, n, d).result() for n in SIZES]
            times, sizes = map(list, zip(*runs, strict=True))
            yield [feature, method, d, *times, steepest(times), sizes[-1], steepest(sizes)]


def on_the_command_line() -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        for n in SIZES:
            Path(folder, str(n)).mkdir()
            survey(n, 2).to_csv(Path(folder, str(n), "survey.csv"), index=False)
        for name, words in COMMANDS.items():
            command = [sys.executable, "-m", "centilab", *words.split()]
            run = partial(subprocess.run, command, check=True, capture_output=True)
            times = [seconds(partial(run, cwd=Path(folder, str(n))), 1) for n in SIZES]
            yield [name, *times, steepest(times)]


def main() -> None:
    sizes = [f"{n:,}" for n in SIZES]
    growth = ["10x rows: time", f"MB at {sizes[-1]}", "10x rows: memory"]
    print_table(
        "Python, seconds", ["Feature", "Method", "Covariates", *sizes, *growth], in_python()
    )
    print_table("Command line, seconds", ["Command", *sizes, growth[0]], on_the_command_line())
    defaults = [seconds(getattr(studies, name), 1) for name in STUDIES]
    print_table("Default studies, seconds", STUDIES, [defaults])


if __name__ == "__main__":
    main()
