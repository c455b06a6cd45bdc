"""Section 5 of Charlier, Paindaveine and Saracco: quantization against its rivals."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from centilab.analysis.studies.running import Row, Study, Watch, drawn, run
from centilab.data.simulation import Simulation
from centilab.estimators.registry import method_named
from centilab.numerics.arrays import as_levels
from centilab.reference.fitted import fit_sample

PAPERS_METHODS = ("quantization", "knn", "local_linear")


def comparison(
    *,
    models: Sequence[str] = ("cubic", "skewed"),
    sizes: Sequence[int] = (200, 500),
    levels: Sequence[float] = (0.05, 0.5, 0.95),
    methods: Sequence[str] = PAPERS_METHODS,
    repeats: int = 8,
    seed: int = 0,
    watch: Watch | None = None,
) -> Study:
    """The mean squared error of each method's curves, on the same samples.

    Every method tunes itself on each sample; the paper's three by the same cross-validation.
    """
    alpha = np.unique(as_levels(levels))
    names = [method_named(method).name for method in dict.fromkeys(methods)]
    if not names:
        raise ValueError("Choose at least one method.")

    def trial(seed: int, model: str, n: int) -> Iterator[Row]:
        simulation = Simulation(model, n, seed=seed)
        sample, points = drawn(simulation)
        truth = simulation.quantiles(points, alpha)
        for method in names:
            found = fit_sample(sample, method).quantiles(points, alpha, extrapolate=True)
            for level, error in zip(alpha, np.mean((found - truth) ** 2, axis=0), strict=True):
                yield {"alpha": float(level), "method": method, "error": float(error)}

    return run(trial, {"model": models, "n": sizes}, _medians, repeats, seed, watch)


def _medians(runs: pd.DataFrame) -> pd.DataFrame:
    """Each method's median error, in a column of its own."""
    table = runs.pivot_table("error", ["model", "n", "alpha"], "method", "median", sort=False)
    return table.rename_axis(columns=None).reset_index()
