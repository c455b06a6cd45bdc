"""Curves fitted to a sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from centilab.estimators.model import DEFAULT_SEED, Model, Seed, as_seed
from centilab.estimators.registry import DEFAULT_METHOD, Method, method_named
from centilab.estimators.sample import Sample, make_sample
from centilab.numerics import lattice
from centilab.numerics.arrays import Floats, blocks
from centilab.reference.curves import Curves
from centilab.reference.support import Support, support_of


@dataclass(frozen=True, eq=False, repr=False)
class FittedCurves(Curves):
    sample: Sample
    method: Method
    model: Model
    seed: int
    standardize: bool
    increasing: bool
    support: Support
    detection_limit: float | None

    def __repr__(self) -> str:
        return f"FittedCurves(n={len(self.sample)}, {self.settings})"

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords with which `fit_curves` gives these curves again."""
        shared = {"rng": self.seed, "standardize": self.standardize, "increasing": self.increasing}
        return {"method": self.method.name, **self.model.settings, **shared}

    @cached_property
    def floor(self) -> float:
        """No curve goes below this: 0 when no measurement is negative, else −inf."""
        return self.sample.remember("floor", lambda: 0.0 if self.sample.y.min() >= 0 else -np.inf)

    @cached_property
    def z_lattice(self) -> Floats:
        """The z-scores at which the model is consulted; beyond them the curves are linear in z."""
        return lattice.Z

    def _table(self, x: Floats) -> Floats:
        return np.maximum(self.model.quantiles(x, ndtr(self.z_lattice)), self.floor)

    def _quantiles(self, x: Floats, levels: Floats) -> Floats:
        z = ndtri(levels)
        inner = np.abs(z) <= self.z_lattice[-1] + 1e-9
        values = np.empty((len(x), len(levels)))
        if inner.any():
            values[:, inner] = np.maximum(self.model.quantiles(x, levels[inner]), self.floor)
        if not inner.all():
            values[:, ~inner] = lattice.values_at(
                self._table(x), self.z_lattice, z[~inner], self.floor
            )
        return values

    def _z_scores(self, x: Floats, y: Floats) -> Floats:
        scores = np.empty(len(y))
        for rows in blocks(len(y), len(self.z_lattice)):
            scores[rows] = lattice.z_scores(
                self._table(x[rows]), self.z_lattice, y[rows], self.floor
            )
        return scores

    def _bands(self, x: Floats, levels: Floats, level: float, simultaneous: bool) -> Floats:
        # Work in progress: the shape is final, the widths are not.
        step = (2 + simultaneous) / np.sqrt(len(self.sample) / 5)
        return np.stack([self._quantiles(x, ndtr(ndtri(levels) + s)) for s in (-step, step)])


def fit_sample(
    sample: Sample,
    method: str = DEFAULT_METHOD,
    *,
    rng: Seed = DEFAULT_SEED,
    standardize: bool = True,
    increasing: bool = False,
    **options: Any,
) -> FittedCurves:
    """`fit_curves` for a prepared sample, which keeps its indexes and tuning between fits."""
    chosen, seed = method_named(method), as_seed(rng)
    options = {name: value for name, value in options.items() if value is not None}
    if unknown := sorted(set(options) - set(chosen.options)):
        raise ValueError(
            f"The method {method!r} has no option {unknown[0]}. It takes: {', '.join(chosen.options)}."
        )
    model = chosen.fit(sample, seed=seed, standardize=standardize, **options)
    support = sample.remember("support", lambda: support_of(sample))
    limit = sample.remember("detection limit", lambda: _usual_limit(sample))
    return FittedCurves(sample, chosen, model, seed, standardize, increasing, support, limit)


def fit_curves(
    x: ArrayLike,
    y: ArrayLike,
    method: str = DEFAULT_METHOD,
    *,
    weights: ArrayLike | None = None,
    subjects: ArrayLike | None = None,
    below_limit: ArrayLike | None = None,
    rng: Seed = DEFAULT_SEED,
    standardize: bool = True,
    increasing: bool = False,
    **options: Any,
) -> FittedCurves:
    """Fit centile curves of y along x."""
    sample = make_sample(x, y, weights=weights, subjects=subjects, below_limit=below_limit)
    return fit_sample(
        sample, method, rng=rng, standardize=standardize, increasing=increasing, **options
    )


def _usual_limit(sample: Sample) -> float | None:
    if sample.limits is None:
        return None
    limits, counts = np.unique(sample.limits[~np.isnan(sample.limits)], return_counts=True)
    return float(limits[np.argmax(counts)])
