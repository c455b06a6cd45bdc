"""Values so far from the rest that they were probably recorded wrongly."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from centilab.estimators.sample import Sample
from centilab.numerics.arrays import Floats, blocks
from centilab.reference.curves import Curves
from centilab.reference.fitted import fit_sample

LOWEST_CUT_OFF = 3.5
USUAL_CUT_OFF = 5.0
_CODES = [-9999, -999, -99, -9, -1, 0, 77, 88, 99, 99.9, 777, 888, 999, 999.9, 9999, 99999]


def likely_errors(sample: Sample, cut_off: float = USUAL_CUT_OFF) -> pd.DataFrame:
    """Every row beyond ±`cut_off` SD, worst first, indexed by its position in the sample.

    The columns are `row` (its position in the input), `y`, `z` and `hint`. The default method
    scores them, whichever is being checked: an error bends a stepwise curve and hides under it.
    """
    if not cut_off >= LOWEST_CUT_OFF:
        raise ValueError(f"cut_off must be at least {LOWEST_CUT_OFF} SD, not {cut_off!r}.")
    far = sample.remember("far values", lambda: _far_values(sample))
    return far[far["z"].abs() > cut_off]


def _far_values(sample: Sample) -> pd.DataFrame:
    curves = fit_sample(sample)
    # Two curves at every row cost far less than every row's z-score.
    outer = np.empty(len(sample), dtype=bool)
    for rows in blocks(len(sample), 10):
        low, high = curves.quantiles(sample.x[rows], ndtr([-3.0, 3.0])).T
        outer[rows] = (sample.y[rows] < low) | (sample.y[rows] > high)
    if sample.limits is not None:
        outer &= np.isnan(sample.limits)
    positions = np.flatnonzero(outer)
    z = curves.z_score(sample.x[positions], sample.y[positions])
    worst_first = np.argsort(-np.abs(z))[: np.count_nonzero(np.abs(z) > LOWEST_CUT_OFF)]
    positions, z = positions[worst_first], z[worst_first]
    y = sample.y[positions]
    hints = _hints(curves, sample.x[positions], y, z)
    return pd.DataFrame({"row": sample.rows[positions], "y": y, "z": z, "hint": hints}, positions)


def _hints(curves: Curves, x: Floats, y: Floats, z: Floats) -> list[str]:
    low, high = curves.quantiles(x, [0.01, 0.99]).T
    slips = y * 10.0 ** np.array([-3, -2, -1, 1, 2, 3])[:, None]
    # Where the usual values span a power of ten, moving the point would explain anything.
    slipped = ((slips >= low) & (slips <= high)).any(axis=0) & (high < 10 * low)
    return np.select(
        [np.isin(y, _CODES), slipped, z > 0],
        ["A code for a missing value?", "A slipped decimal point or unit?", "Very high"],
        "Very low",
    ).tolist()
