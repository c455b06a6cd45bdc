"""How a neighbour estimator spreads its weight over the ranks of distance."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from centilab.numerics.arrays import Floats

NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class RankLaw:
    beyond: Callable[[Floats], Floats]
    """The weight left for the rows beyond the nearest share s of the sample: 1 at 0, 0 at 1."""
    reach: float
    """The share beyond which no weight is left."""


def bagging_law(n: int, k: int, replace: bool, tail: float = NEGLIGIBLE) -> RankLaw:
    """The chance that a subsample of size k misses the i = s·n nearest rows.

    That is (1 − s)^k with replacement, and C(n − i, k) / C(n, k) without. Once less than `tail` is
    left, it goes to the last rank reached.
    """
    reach = float(-np.expm1(np.log(tail) / k))
    if replace:
        return RankLaw(partial(_power, k, reach), reach)
    # The binomials overflow, but each is a simple multiple of the one before.
    ranks = np.arange(min(int(reach * n) + 2, n), dtype=float)
    missed = np.cumprod(np.append(1.0, np.maximum(1 - k / (n - ranks), 0)))
    missed = np.append(missed[missed > tail], 0)
    return _tabulated(np.arange(len(missed)) / n, missed)


def uniform_law(share: float) -> RankLaw:
    """Equal weights on the nearest `share` of the sample."""
    return _tabulated(np.array([0, share]), np.array([1.0, 0.0]))


def rank_weights(n: int, k: int, replace: bool = True) -> Floats:
    """V_1 … V_n: the chance that the i-th nearest row is the nearest in a subsample of size k."""
    return -np.diff(bagging_law(n, k, replace, tail=1e-300).beyond(np.arange(n + 1) / n)) + 0.0


def _power(k: int, reach: float, share: Floats) -> Floats:
    return np.where(share < reach, np.maximum(1 - share, 0) ** k, 0)


def _tabulated(shares: Floats, left: Floats) -> RankLaw:
    return RankLaw(partial(_look_up, shares, left), float(shares[-1]))


def _look_up(shares: Floats, left: Floats, share: Floats) -> Floats:
    # Rounding in the share must not leave a crumb of weight for one more row.
    return np.where(share < shares[-1] * (1 - 1e-9), np.interp(share, shares, left), 0)
