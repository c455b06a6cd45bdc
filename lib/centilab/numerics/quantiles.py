"""Quantiles of weighted values."""

import numpy as np

from centilab.numerics.arrays import Floats

# Rounding in a running sum must not carry a level past the value that reaches it exactly.
SHARE_TOLERANCE = 1e-12


def weighted_quantiles(values: Floats, weights: Floats, levels: Floats) -> Floats:
    """Inverted-CDF quantiles: the smallest values whose cumulative weight reaches each level."""
    order = np.argsort(values)
    cumulative = np.cumsum(weights[order])
    position = np.searchsorted(cumulative, levels * cumulative[-1] * (1 - SHARE_TOLERANCE))
    return values[order[position]]
