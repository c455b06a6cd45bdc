"""Simulated populations with known centiles, on which no setting of any estimator was chosen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.special import expit, ndtr, ndtri

from centilab.numerics.arrays import Floats

LEVELS = np.array([0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97])


@dataclass(frozen=True)
class Population:
    x_at: Callable[[Floats], Floats]
    """The quantile function of x."""
    y_at: Callable[[Floats, Floats], Floats]
    """The quantile function of y, given x."""
    from_birth: bool = False
    """Whether a statistician would also try gamlss on the square root of age."""

    def draw(self, n: int, seed: int) -> tuple[Floats, Floats]:
        rng = np.random.default_rng(seed)
        x = self.x_at(rng.random(n))
        return x, self.y_at(x, rng.random(n))

    @property
    def grid(self) -> Floats:
        return self.x_at((np.arange(100) + 0.5) / 100)

    def truth(self, levels: Floats = LEVELS) -> Floats:
        return np.column_stack([self.y_at(self.grid, np.full(100, level)) for level in levels])

    def error(self, estimate: Floats) -> float:
        """Mean squared distance from the true centiles, in local SDs (the IQR over 1.349)."""
        spread = np.diff(self.truth(np.array([0.25, 0.75]))) / 1.349
        return float(np.mean(((estimate - self.truth()) / spread) ** 2))


def _peak(x: Floats, centre: float, width: float) -> Floats:
    return np.exp(-(((x - centre) / width) ** 2))


def _box_cox(power: Floats | float, median: Floats, cv: Floats | float, z: Floats) -> Floats:
    return median * np.maximum(1 + power * cv * z, 0.01) ** (1 / power)


def _creatinine(age: Floats, u: Floats) -> Floats:
    """Falls within weeks of birth, then climbs with muscle."""
    median = 21 + 48 * np.exp(-age / 0.12) + 2.1 * age + 16 * expit((age - 14) / 1.1)
    return _box_cox(0.4, median, 0.15 + 0.1 * np.exp(-age / 1.5), ndtri(u))


def _blood_pressure(age: Floats, u: Floats) -> Floats:
    """A gentle trend, a widening spread and heavy tails."""
    median = 112 + 0.08 * (age - 18) + 0.0055 * (age - 18) ** 2
    return _box_cox(-0.5, median, 0.075 + 0.0007 * (age - 18), stats.t.ppf(u, 9))


def _hormone_in_pregnancy(week: Floats, u: Floats) -> Floats:
    """An early peak, with a strong skew."""
    median = 14 + 85 * _peak(np.log(week), np.log(10), 0.42)
    return median * stats.gamma.ppf(u, 3.5) / 3.2


def _grip(age: Floats, u: Floats) -> Floats:
    """Rises, levels off and declines; skewed to the left, with light tails."""
    scale = 7 + 44 * expit((age - 14.5) / 2.4) - 24 * expit((age - 76) / 11)
    return scale * stats.weibull_min.ppf(u, 4 + 2 * _peak(age, 35, 25))


def _waiting_time(hour: Floats, u: Floats) -> Floats:
    """A sharp floor that moves, under a long tail."""
    return 12 + 4 * np.cos(hour / 2.5) + (5 + 3 * _peak(hour, 15, 5)) * stats.gamma.ppf(u, 1.4)


def _menopause(age: Floats, u: Floats) -> Floats:
    """Two log-normal groups; women pass from the first to the second."""
    log_y = np.linspace(-1, 7, 2001)
    later = expit((age - 50) / 2.6)[:, None]
    cdf = (1 - later) * ndtr((log_y - 1.9) / 0.55) + later * ndtr((log_y - 3.7) / 0.4)
    return np.exp([np.interp(level, row, log_y) for level, row in zip(u, cdf, strict=True)])


def _velocity(age: Floats, u: Floats) -> Floats:
    """Goes negative, and its skew changes sign after a spurt."""
    median = 7.5 * np.exp(-(age - 3) / 12) * expit((15.5 - age) / 0.9) + 4 * _peak(age, 13.3, 1.3)
    spread = 0.7 + 1.2 * _peak(age, 13.5, 2.2)
    return median + spread * np.sinh(np.arcsinh(ndtri(u)) + 0.35 * np.tanh((age - 13.5) / 2))


def _seasonal(day: Floats, u: Floats) -> Floats:
    """Two years of a seasonal swing, with logistic noise."""
    return 3 * np.sin(2 * np.pi * day / 365) + day / 500 + 0.6 * stats.logistic.ppf(u)


def _vocabulary(month: Floats, u: Floats) -> Floats:
    """A count out of 680, at whole months: a floor at first, and a ceiling at last."""
    return 680 * expit((month - 24) / 3.8 + 0.95 * ndtri(u))


POPULATIONS = {
    "creatinine": Population(lambda v: 18 * v**1.7, _creatinine, from_birth=True),
    "blood pressure": Population(lambda v: 18 + 70 * stats.beta.ppf(v, 1.4, 1.9), _blood_pressure),
    "pregnancy hormone": Population(lambda v: 5 + 35 * v**1.3, _hormone_in_pregnancy),
    "grip strength": Population(lambda v: 5 + 85 * v, _grip, from_birth=True),
    "waiting time": Population(lambda v: 24 * v, _waiting_time),
    "menopause": Population(lambda v: 35 + 30 * v, _menopause),
    "growth velocity": Population(lambda v: 3 + 16 * v, _velocity),
    "seasonal": Population(lambda v: 730 * v, _seasonal),
    "vocabulary": Population(lambda v: np.floor(14 + 19 * v), _vocabulary),
}
