"""Interpolation: cubic splines written by their values at nodes, and straight lines."""

import numpy as np

from centilab.numerics.arrays import Floats


class CardinalSpline:
    """The not-a-knot cubic spline through given values at four or more rising nodes."""

    def __init__(self, nodes: Floats) -> None:
        self.nodes = nodes
        size, width = len(nodes), np.diff(nodes)
        inner = np.arange(1, size - 1)
        continuity, slopes = np.zeros((2, size, size))
        continuity[inner, inner - 1], continuity[inner, inner + 1] = width[:-1], width[1:]
        continuity[inner, inner] = 2 * (width[:-1] + width[1:])
        continuity[0, :3] = width[1], -width[0] - width[1], width[0]
        continuity[-1, -3:] = width[-1], -width[-1] - width[-2], width[-2]
        slopes[1:-1] = 6 * np.diff(np.diff(np.eye(size), axis=0) / width[:, None], axis=0)
        self._to_curvature = np.linalg.solve(continuity, slopes)

    def evaluate(self, x: Floats, values: Floats) -> Floats:
        """The spline of each column of `values` at x; level beyond the outer nodes."""
        x = np.clip(x, self.nodes[0], self.nodes[-1])
        left = np.minimum(np.searchsorted(self.nodes, x, side="right"), len(self.nodes) - 1) - 1
        width = (self.nodes[left + 1] - self.nodes[left])[:, None]
        after = (x - self.nodes[left])[:, None] / width
        before = 1 - after
        curvature = self._to_curvature @ values
        bend = (1 + before) * curvature[left] + (1 + after) * curvature[left + 1]
        return (
            before * values[left] + after * values[left + 1] - before * after * width**2 / 6 * bend
        )

    def basis(self, x: Floats) -> Floats:
        """The matrix that takes values at the nodes to values at x."""
        return self.evaluate(x, np.eye(len(self.nodes)))


def interpolate_rows(at: Floats, knots: Floats, table: Floats) -> Floats:
    """`np.interp` for every column of a table with a row for each knot."""
    place = np.interp(at, knots, np.arange(len(knots)))
    left = place.astype(np.intp)
    start = table[left]
    return start + (place - left)[:, None] * (table[np.minimum(left + 1, len(knots) - 1)] - start)
