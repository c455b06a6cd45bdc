"""Quantiles of any run of rows, in a time that does not depend on the run's length."""

import numpy as np

from centilab.numerics.arrays import Floats, Ints
from centilab.numerics.quantiles import SHARE_TOLERANCE

# Running sums over a million weights carry more rounding than one cell's sum would.
WEIGHT_TOLERANCE = 1e-9
QUERIES_AT_ONCE = 16_384


class RangeQuantiles:
    """A wavelet matrix over the ranks of the values.

    Layer by layer, from the ranks' highest bit, the rows are stably parted into those with a 0 and
    those with a 1. A run stays a run on each side, so a query follows its level's side.
    """

    def __init__(self, values: Floats, weights: Floats | None = None) -> None:
        n = len(values)
        order = np.argsort(values)
        ranks = np.empty(n, dtype=np.int32)
        ranks[order] = np.arange(n, dtype=np.int32)
        self._total = None if weights is None else _running(weights, np.float64)
        self._zeros: list[np.ndarray] = []
        self._zero_weights: list[Floats] = []
        for bit in reversed(range((n - 1).bit_length())):
            is_zero = (ranks & (1 << bit)) == 0
            self._zeros.append(_running(is_zero, np.int32))
            parted = np.concatenate([np.flatnonzero(is_zero), np.flatnonzero(~is_zero)])
            ranks = ranks[parted]
            if weights is not None:
                self._zero_weights.append(_running(weights * is_zero, np.float64))
                weights = weights[parted]
        self._values = values[order[ranks]]

    def quantiles(self, starts: Ints, stops: Ints, levels: Floats) -> Floats:
        """Inverted-CDF quantiles of the runs `starts:stops`, none empty; arguments broadcast."""
        shape = np.broadcast_shapes(starts.shape, stops.shape, levels.shape)
        ends = np.empty((2, *shape), dtype=np.int32)
        ends[0], ends[1] = starts, stops
        ends, levels = ends.reshape(2, -1), np.broadcast_to(levels, shape).ravel()
        found = np.empty(len(levels))
        for first in range(0, len(levels), QUERIES_AT_ONCE):
            part = slice(first, first + QUERIES_AT_ONCE)
            if self._total is None:
                found[part] = self._by_count(ends[:, part], levels[part])
            else:
                found[part] = self._by_weight(ends[:, part], levels[part], self._total)
        return found.reshape(shape)

    def _by_count(self, ends: np.ndarray, levels: Floats) -> Floats:
        wanted = np.ceil(levels * (ends[1] - ends[0]) * (1 - SHARE_TOLERANCE)).astype(np.int32)
        for zeros in self._zeros:
            before = zeros.take(ends)
            n_zeros = before[1] - before[0]
            to_ones = wanted > n_zeros
            wanted -= n_zeros * to_ones
            ends = before + to_ones * (zeros[-1] + ends - 2 * before)
        return self._values[ends[0]]

    def _by_weight(self, ends: np.ndarray, levels: Floats, total: Floats) -> Floats:
        wanted = levels * (total[ends[1]] - total[ends[0]]) * (1 - WEIGHT_TOLERANCE)
        for zeros, zero_weights in zip(self._zeros, self._zero_weights, strict=True):
            before, weight_before = zeros.take(ends), zero_weights.take(ends)
            n_zeros, weight = before[1] - before[0], weight_before[1] - weight_before[0]
            # Whatever rounding says, never follow a side that has no rows.
            to_ones = ((wanted > weight) & (n_zeros < ends[1] - ends[0])) | (n_zeros == 0)
            wanted -= weight * to_ones
            ends = before + to_ones * (zeros[-1] + ends - 2 * before)
        return self._values[ends[0]]


def _running(values: np.ndarray, dtype: type) -> np.ndarray:
    return np.cumulative_sum(values, dtype=dtype, include_initial=True)
