"""Losses that judge a quantile by the values around it."""

import numpy as np
from scipy.special import ndtri

from centilab.numerics.arrays import Floats


def check_loss(miss: Floats, level: Floats | float) -> Floats:
    """ρ_α(z) = z · (α − 1[z < 0]), where z is the value less its estimate."""
    return miss * (level - (miss < 0))


def normal_density(z: Floats) -> Floats:
    return np.exp(-0.5 * z * z) / np.sqrt(2 * np.pi)


def pinball_loss(y: Floats, quantiles: Floats, levels: Floats) -> Floats:
    """Each row's mean check loss over the levels: y is (m,), and quantiles (..., m, k).

    Dividing by φ(Φ⁻¹(α)) makes an outer centile count as much as the median.
    """
    level_weights = 1 / (normal_density(ndtri(levels)) * len(levels))
    return check_loss(y[:, None] - quantiles, levels) @ level_weights
