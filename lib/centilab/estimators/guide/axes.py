"""Positions from 0 to 1 along each covariate, which a few far-off x cannot squeeze."""

from dataclasses import dataclass

import numpy as np

from centilab.numerics.arrays import Floats

TAIL_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Axis:
    """Linear in x, but rows far beyond the rest (an age coded 999) are drawn in close to them."""

    x: Floats
    position: Floats

    def to_position(self, x: Floats) -> Floats:
        return np.interp(x, self.x, self.position)

    def to_x(self, position: Floats) -> Floats:
        return np.interp(position, self.position, self.x)


def axis_of(column: Floats) -> Axis:
    x = np.sort(column)
    if x[0] == x[-1]:
        return Axis(x[:1], np.zeros(1))
    tail = max(1, int(TAIL_SHARE * len(x)))
    gaps = np.flatnonzero(np.diff(x) > 0.5 * (x[-1 - tail] - x[tail]))
    first = gaps[gaps < tail].max(initial=-1) + 1
    last = gaps[gaps >= len(x) - 1 - tail].min(initial=len(x) - 1)
    if len(x) < 20 or x[first] == x[last]:
        first, last = 0, len(x) - 1
    knots = np.array([x[0], x[first - 1], x[first], x[last], x[(last + 1) % len(x)], x[-1]])
    places = np.array([-0.3, -0.25, 0, 1, 1.25, 1.3])
    kept = np.array([first > 0] * 2 + [True] * 2 + [last < len(x) - 1] * 2)
    # Reach a few rows' spacing past each end, as the population does.
    near = min(3, (last - first) // 4)
    knots[2] -= (x[first + near] - x[first]) * (first == 0)
    knots[3] += (x[last] - x[last - near]) * (last == len(x) - 1)
    kept[[0, 5]] &= knots[[0, 5]] != knots[[1, 4]]
    return Axis(knots[kept], (places[kept] - places[kept][0]) / np.ptp(places[kept]))


def positions(axes: tuple[Axis, ...], x: Floats) -> Floats:
    return np.column_stack([axis.to_position(v) for axis, v in zip(axes, x.T, strict=True)])
