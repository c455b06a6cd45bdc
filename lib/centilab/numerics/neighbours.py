"""Means and quantiles of y, weighted by the rank of each row's distance from a point."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from centilab.numerics.arrays import Floats, Ints, blocks
from centilab.numerics.rank_weights import RankLaw, uniform_law
from centilab.numerics.scaling import RESOLUTION, run_edges

SAME_DISTANCE = 16 * RESOLUTION
# Work arrays this many times smaller than usual stay in the processor's cache.
CACHE_FACTOR = 32


@dataclass(frozen=True, eq=False)
class Cloud:
    """Weighted values of y at distinct sites, which must be rising if they lie on a line."""

    sites: Floats
    edges: Ints
    """The rows of site j are `edges[j]:edges[j + 1]`."""
    y: Floats
    weights: Floats

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.edges)

    @cached_property
    def largest_site(self) -> int:
        return int(self.sizes.max())

    def means(self, points: Floats, law: RankLaw) -> Floats:
        result = np.empty(len(points))
        for which, near, weights in self._neighbours(points, law):
            result[which] = np.einsum("ij,ij->i", weights, self._site_means[near])
        return result

    def quantiles(self, points: Floats, law: RankLaw, levels: Floats) -> Floats:
        """Shape (m, k). A row stands at the middle of its own weight; between rows, a line."""
        result = np.empty((len(points), len(levels)))
        for which, near, site_weights in self._neighbours(points, law):
            counts = self.sizes[near] * (site_weights > 0)
            totals = counts.sum(axis=1)
            for part in blocks(len(which), CACHE_FACTOR * int(totals.max())):
                values, weights = self._sorted_rows(near[part], site_weights[part], counts[part])
                middles = np.cumsum(weights, axis=1) - weights / 2
                for i, n, middle, value in zip(
                    which[part].tolist(), totals[part].tolist(), middles, values, strict=True
                ):
                    result[i] = np.interp(levels, middle[:n], value[:n])
        return np.maximum.accumulate(result, axis=1)

    def row_weights(self, point: Floats, law: RankLaw) -> Floats:
        """Each row's weight at one point (d,). Rows at the same distance share their ranks'."""
        _, near, weights = next(self._neighbours(point[None], law))
        by_site = np.bincount(near[0], weights[0], len(self.sites))
        return np.repeat(by_site, self.sizes) * self._share_of_site

    @cached_property
    def _site_totals(self) -> Floats:
        return np.add.reduceat(self.weights, self.edges[:-1])

    @cached_property
    def _site_shares(self) -> Floats:
        return self._site_totals / self._site_totals.sum()

    @cached_property
    def _is_even(self) -> bool:
        return bool(np.ptp(self._site_totals) == 0)

    @cached_property
    def _share_of_site(self) -> Floats:
        return self.weights / np.repeat(self._site_totals, self.sizes)

    @cached_property
    def _site_means(self) -> Floats:
        return np.add.reduceat(self._share_of_site * self.y, self.edges[:-1])

    @cached_property
    def _ranking(self) -> tuple[Ints, Floats]:
        """Each row's rank by y, and the values in that order."""
        order = np.argsort(self.y, kind="stable")
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        return ranks, self.y[order]

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree  # Slow to import, and one covariate never needs it.

        return KDTree(self.sites, balanced_tree=False)

    def _sorted_rows(self, near: Ints, site_weights: Floats, counts: Ints) -> tuple[Floats, Floats]:
        """The values and weights of each point's rows by rising value, padded with junk."""
        totals, counts = counts.sum(axis=1), counts.ravel()
        shifts = self.edges[near].ravel() - (np.cumsum(counts) - counts)
        slots = np.arange(totals.sum())
        rows = np.repeat(shifts, counts) + slots
        weights = np.repeat(site_weights.ravel(), counts) * self._share_of_site[rows]
        # Sorting rank and slot packed into one integer is several times faster than an argsort.
        ranks, values = self._ranking
        keys = np.full((len(totals), totals.max()), (len(ranks) - 1) << 32 | len(slots) - 1)
        keys[np.arange(keys.shape[1]) < totals[:, None]] = ranks[rows] << 32 | slots
        keys.sort(axis=1)
        return values[keys >> 32], weights[keys & 0xFFFFFFFF]

    def _neighbours(self, points: Floats, law: RankLaw) -> Iterator[tuple[Ints, Ints, Floats]]:
        """In blocks: the positions of some points, their nearest sites, and the sites' weights."""
        n_sites = len(self.sites)
        pending, count = np.arange(len(points)), int(law.reach * n_sites) + 3
        while len(pending):
            count, unfinished = min(count, n_sites), []
            for rows in blocks(len(pending), CACHE_FACTOR * count):
                which = pending[rows]
                distances, near = self._nearest(points[which], count)
                # Sites of equal weight give every point the same weights by rank.
                shares = self._site_shares[near[:1] if self._is_even else near]
                weights = _share_out(distances, shares, law)
                # While the farthest site found has weight, more may lie beyond it or tie with it.
                done = (weights[:, -1] == 0) & (law.beyond(shares.sum(axis=1)) == 0)
                done |= count == n_sites
                if done.all():
                    yield which, near, weights
                elif done.any():
                    yield which[done], near[done], weights[done]
                unfinished.append(which[~done])
            pending, count = np.concatenate(unfinished), count * 3 // 2

    def _nearest(self, points: Floats, count: int) -> tuple[Floats, Ints]:
        """The distances and positions of each point's `count` nearest sites, nearest first."""
        if self.sites.shape[1] == 1:
            line = self.sites[:, 0]
            first = _window_starts(line, points[:, 0], count)[:, None]
            distances = np.abs(sliding_window_view(line, count)[first[:, 0]] - points)
            # The distances are two sorted runs, which the stable sort merges in one pass.
            near = first + np.argsort(distances, axis=1, kind="stable")
            return np.abs(line[near] - points), near
        distances, near = self._tree.query(points, count)
        return distances.reshape(-1, count), near.reshape(-1, count)


def nearest_means(x: Floats, y: Floats, points: Floats) -> Floats:
    """The mean y of the rows nearest each point, for rows sorted by x."""
    edges = run_edges(x)
    sites = x[edges[:-1]]
    if x.shape[1] > 1:
        return Cloud(sites, edges, y, np.ones(len(y))).means(points, uniform_law(1 / len(y)))
    # On a line, only a point midway between two sites has more than one.
    pairs, sums, sizes = (
        sites[1:, 0] + sites[:-1, 0],
        np.add.reduceat(y, edges[:-1]),
        np.diff(edges),
    )
    left, right = (pairs.searchsorted(2 * points[:, 0] + s * SAME_DISTANCE) for s in (-1, 1))
    return (sums[left] + sums[right]) / (sizes[left] + sizes[right])


def _window_starts(line: Floats, x: Floats, count: int) -> Ints:
    """Where the run of the `count` sites nearest each x begins."""
    place = line.searchsorted(x)
    low, high = max(place.min() - count, 0), min(place.max(), len(line) - count)
    if high - low <= len(x) * count:
        return low + (line[low:high] + line[low + count : high + count]).searchsorted(2 * x)
    # Few points among very many sites: look only around each point.
    starts = np.clip(place - count, 0, len(line) - count)[:, None] + np.arange(count)
    ends = np.minimum(starts + count, len(line) - 1)
    moves_on = (starts + count < len(line)) & (line[starts] + line[ends] < 2 * x[:, None])
    return starts[:, 0] + moves_on.sum(axis=1)


def _share_out(distances: Floats, shares: Floats, law: RankLaw) -> Floats:
    """Each site's weight. Sites at one distance pool their ranks' weight, and split it by share."""
    reached = np.cumulative_sum(shares, axis=1, include_initial=True)
    left = law.beyond(reached)
    weights = np.broadcast_to(left[:, :-1] - left[:, 1:], distances.shape)
    apart = np.diff(distances, axis=1) > SAME_DISTANCE
    tied = np.flatnonzero(~apart.all(axis=1))
    if len(tied):
        group = np.cumsum(np.column_stack([np.ones(len(tied), bool), apart[tied]])) - 1
        own, weights = np.broadcast_to(shares, distances.shape)[tied].ravel(), weights.copy()
        rate = np.bincount(group, weights[tied].ravel()) / np.bincount(group, own)
        weights[tied] = (rate[group] * own).reshape(len(tied), -1)
    return weights
