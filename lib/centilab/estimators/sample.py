"""The checked, ordered rows that every estimator is fitted to."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from centilab.numerics.arrays import Bools, Floats, Ints, as_floats

MAX_COVARIATES = 10
LARGEST_VALUE = 1e100

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows sorted by x, then y, so that no fit depends on the order they came in."""

    x: Floats
    """Shape (n, d)."""
    y: Floats
    """A value below a detection limit stands here as half its limit, which ranks it correctly."""
    weights: Floats
    """Positive, with mean 1; exactly 1 when they were all equal."""
    subjects: Ints | None
    """Codes from 0 up, or None when nobody was measured twice."""
    limits: Floats | None
    """The detection limit of a row known only to lie below it, else NaN; None without such rows."""
    rows: Ints
    """Each row's position in the input."""
    _memory: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def dimension(self) -> int:
        return self.x.shape[1]

    @cached_property
    def is_weighted(self) -> bool:
        return bool(np.any(self.weights != 1))

    @cached_property
    def units(self) -> Ints:
        """Each row's independent unit: its subject, or the row itself."""
        return np.arange(len(self)) if self.subjects is None else self.subjects

    @cached_property
    def n_units(self) -> int:
        return int(self.units.max()) + 1

    @cached_property
    def effective_size(self) -> float:
        """Kish's count of equally weighted rows that would be as informative."""
        return len(self) / float(np.mean(self.weights**2))

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute once for this sample: indexes and tuning then outlive a change of settings."""
        if key not in self._memory:
            self._memory[key] = compute()
        return self._memory[key]

    def take(self, keep: Bools | Ints) -> "Sample":
        """The rows picked by a mask, or by rising positions."""
        limits = None if self.limits is None else self.limits[keep]
        return Sample(
            self.x[keep],
            self.y[keep],
            _normalised(self.weights[keep]),
            None if self.subjects is None else _repeat_codes(self.subjects[keep]),
            None if limits is None or np.isnan(limits).all() else limits,
            self.rows[keep],
        )

    def folds(self, n_folds: int, rng: np.random.Generator) -> Ints:
        """Each row's fold. A subject stays in one fold, and every fold spans the range of x."""
        n_runs = -(-self.n_units // n_folds)
        shuffled = rng.permuted(np.tile(np.arange(n_folds), (n_runs, 1)), axis=1)
        # Tied x are sorted by y. Left so, every fold would mirror the others, and flatter a fit.
        first_x = self.x[np.unique(self.units, return_index=True)[1], 0]
        place = np.argsort(np.lexsort([rng.random(self.n_units), first_x]))
        return shuffled.ravel()[place][self.units]

    def bootstrap_counts(self, rng: np.random.Generator) -> Ints:
        """How often each row is drawn when whole subjects are resampled with replacement."""
        drawn = rng.integers(self.n_units, size=self.n_units)
        return np.bincount(drawn, minlength=self.n_units)[self.units]

    def thinned(self, most_rows: int, rng: np.random.Generator) -> "Sample":
        """About `most_rows` rows, as whole subjects drawn at random; itself if no larger."""
        if len(self) <= most_rows:
            return self
        n_kept = max(1, self.n_units * most_rows // len(self))
        kept = np.zeros(self.n_units, dtype=bool)
        kept[rng.choice(self.n_units, n_kept, replace=False)] = True
        return self.take(kept[self.units])


def make_sample(
    x: ArrayLike,
    y: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    subjects: ArrayLike | None = None,
    below_limit: ArrayLike | None = None,
    rows: Ints | None = None,
) -> Sample:
    """Check a caller's arrays, drop rows of weight 0, and sort the rest.

    Where `below_limit` is true, y holds the detection limit that the value lies below.
    """
    points = as_floats(x, "x")
    points = points[:, None] if points.ndim == 1 else points
    if points.ndim != 2 or not 1 <= points.shape[1] <= MAX_COVARIATES:
        raise ValueError(
            f"x must have shape (n,) or (n, d) with d up to {MAX_COVARIATES}, not {points.shape}."
        )
    n = len(points)
    values = _column(as_floats(y, "y"), "y", n)
    shares = np.ones(n) if weights is None else _column(as_floats(weights, "weights"), "weights", n)
    if not np.all(np.isfinite(shares) & (shares >= 0)):
        raise ValueError("weights must be finite and not negative.")
    kept = np.flatnonzero(shares > 0)
    if len(kept) < 2:
        raise ValueError(f"At least 2 rows with a positive weight are needed, not {len(kept)}.")
    points, values, shares = points[kept], values[kept], shares[kept]
    _require_finite(points, "x")
    _require_finite(values, "y")

    limits = None
    if below_limit is not None:
        flags = _column(np.asarray(below_limit), "below_limit", n)[kept]
        if not np.isin(flags, (0, 1)).all():
            raise ValueError("below_limit must hold True or False for each row.")
        if flags.any():
            limits = np.where(flags, values, np.nan)
            values = np.where(flags, np.nextafter(values - np.abs(values) / 2, -np.inf), values)
    codes = None
    if subjects is not None:
        codes = _subject_codes(_column(np.asarray(subjects), "subjects", n)[kept])

    unordered = Sample(points, values, shares, codes, limits, kept if rows is None else rows[kept])
    return unordered.take(_canonical_order(unordered))


def _column(values: np.ndarray, name: str, n: int) -> np.ndarray:
    if values.shape not in ((n,), (n, 1)):
        raise ValueError(
            f"{name} must have one value for each of x's {n} rows, not {values.shape}."
        )
    return values.ravel()


def _require_finite(values: Floats, name: str) -> None:
    if bad := np.count_nonzero(~np.isfinite(values)):
        raise ValueError(f"{name} has {bad:,} missing (NaN) or infinite values: drop those rows.")
    if np.abs(values).max() > LARGEST_VALUE:
        raise ValueError(f"{name} has values beyond ±{LARGEST_VALUE:g}: change its units.")


def _subject_codes(labels: np.ndarray) -> Ints:
    if labels.dtype.kind not in "iuf":
        labels = labels.astype(str)
        missing = np.isin(labels, ("None", "nan", "<NA>", ""))
    else:
        missing = np.isnan(labels)
    if missing.any():
        raise ValueError(f"subjects has {np.count_nonzero(missing):,} missing values.")
    return np.unique(labels, return_inverse=True)[1]


def _repeat_codes(codes: Ints) -> Ints | None:
    """Subjects numbered by their first row, so that their labels do not matter."""
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return None if len(first) == len(codes) else np.argsort(np.argsort(first))[inverse]


def _normalised(weights: Floats) -> Floats:
    relative = weights / weights.max(initial=0)
    return relative / relative.mean()


def _canonical_order(sample: Sample) -> Ints:
    order = np.argsort(sample.x[:, 0])
    if np.all(np.diff(sample.x[order, 0]) > 0):
        return order
    weights = sample.weights if np.ptp(sample.weights) else None
    keys = [*sample.x.T, sample.y, sample.limits, weights, sample.subjects]
    return np.lexsort([key for key in reversed(keys) if key is not None])
