"""Starting points for a two-group mixture, which has more than one local optimum."""

from collections.abc import Iterator

import numpy as np
from scipy.special import logit

from centilab.estimators.guide.families import Mixture, spread_of
from centilab.estimators.guide.fitting import Fitting
from centilab.estimators.guide.likelihood import Likelihood
from centilab.numerics.arrays import Floats

STRETCHES = 24


def split_sign(normal: Fitting) -> float:
    """How clearly the residuals of a normal fit fall into two groups somewhere, in SEs."""
    return _most_split(*_residuals(normal)[2:])[1]


def skewness(normal: Fitting) -> float:
    _, _, residual, weights = _residuals(normal)
    return float(weights @ residual**3 / weights.sum())


def _residuals(normal: Fitting) -> tuple[Floats, Floats, Floats, Floats]:
    """Each row's mean, SD, standardised residual and weight; gross errors weigh nothing."""
    data = normal.likelihood.data
    theta = normal.likelihood.theta(normal.beta)
    mean, sd = (np.broadcast_to(value, data.t.shape) for value in (theta[0], spread_of(theta)))
    residual = np.clip((data.t - mean) / sd, -4, 4)
    return (
        mean,
        sd,
        residual,
        data.design.rows.weights * normal.likelihood.worth * (np.abs(residual) < 4),
    )


def mixture_starts(normal: Fitting) -> Iterator[Fitting]:
    data = normal.likelihood.data
    mean, sd, residual, weights = _residuals(normal)
    centre, _ = _most_split(residual, weights)
    distance = 1.75 * sd[centre]
    # Either people cross from one group to the other along x, or two groups run side by side.
    crossing = np.clip(0.5 + (mean - mean[centre]) / distance, 0.03, 0.97)
    skew = skewness(normal)
    steady = np.full(len(sd), 0.5 - 0.5 * skew / np.hypot(2, skew))
    for share, gap in ((crossing, np.full(len(sd), distance)), (steady, 1.7 * sd)):
        within = np.maximum(sd**2 - share * (1 - share) * gap**2, 0.25 * sd**2)
        targets = (mean - share * gap, np.log(within) / 2, gap, logit(share), np.zeros(1))
        likelihood = Likelihood(Mixture(), data, normal.likelihood.worth)
        beta = np.concatenate(list(map(_nearest_curve, likelihood.at_rows, targets)))
        location = {block: average for block, average in normal.averages.items() if block[0] == 0}
        yield Fitting(likelihood, beta, location, normal.caution)


def _most_split(residual: Floats, weights: Floats) -> tuple[int, float]:
    """The row around which kurtosis − skewness² is lowest, and by how many SEs it is under 3."""
    cumulative = np.cumsum(weights * residual ** np.arange(5)[:, None], axis=1)
    marks = np.searchsorted(
        cumulative[0], np.linspace(0, 1 - 1e-9, STRETCHES + 1) * cumulative[0, -1]
    )
    first, last = np.array(
        [(i, i + w) for w in (4, 8, STRETCHES) for i in range(STRETCHES + 1 - w)]
    ).T
    sums = cumulative[:, marks[last]] - cumulative[:, marks[first]]
    m1, m2, m3, m4 = sums[1:] / sums[0]
    variance = m2 - m1**2
    skew = (m3 - 3 * m1 * m2 + 2 * m1**3) / variance**1.5
    kurtosis = (m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4) / variance**2
    # Less one, this measure runs from 0 for two points to 2 for a normal; its log is near normal.
    sign = np.nan_to_num(-np.log((kurtosis - skew**2 - 1) / 2) * np.sqrt(sums[0] / 6))
    best = np.argmax(sign)
    return int(marks[(first[best] + last[best]) // 2]), float(sign[best])


def _nearest_curve(basis: Floats, target: Floats) -> Floats:
    splines = basis[:, 1:]
    steps = np.diff(np.eye(splines.shape[1]), axis=0)
    system = splines.T @ splines + 0.01 * steps.T @ steps + 1e-6 * np.eye(splines.shape[1])
    level = target.mean()
    return np.append(level, np.linalg.solve(system, splines.T @ (target - level)[: len(splines)]))
