"""A first sketch of location and spread from medians, which gross errors cannot move."""

import numpy as np

from centilab.estimators.guide.design import Design
from centilab.numerics.arrays import Floats

MAD_TO_SD = 1.4826


def _median_line(position: Floats, values: Floats, smallest: int, at: Floats) -> Floats:
    """Through the medians of runs of rows, which are short at both ends, where curves are steep."""
    n = len(values)
    # Tied rows come sorted by y: shuffle them, or a run would hold only their low or high values.
    order = np.lexsort([np.random.default_rng(0).random(n), position])
    longest = max(2 * smallest + 1, n // 30)
    edges, length = [0], float(smallest)
    while edges[-1] + 1.5 * int(length) <= n / 2:
        edges.append(edges[-1] + int(length))
        length = min(1.4 * length, longest)
    bounds = np.array(edges + [n - edge for edge in reversed(edges)])
    run = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    low, high = (bounds[:-1] + bounds[1:] - 1) // 2, (bounds[:-1] + bounds[1:]) // 2
    position, ranked = position[order], values[order][np.lexsort([values[order], run])]
    centres, group = np.unique((position[low] + position[high]) / 2, return_inverse=True)
    medians = np.bincount(group, (ranked[low] + ranked[high]) / 2) / np.bincount(group)
    return np.interp(at, centres, medians)


def _additive(design: Design, terms, values: Floats, smallest: int) -> tuple[Floats, Floats]:
    level = float(np.median(values))
    parts = [np.zeros(len(term.spline.nodes)) for term in terms]
    residual = values - level
    for _ in range(1 if len(terms) == 1 else 6):
        for index, term in enumerate(terms):
            residual = residual + design.at_rows[term] @ parts[index]
            parts[index] = _median_line(design.position[:, term.covariate], residual, smallest, term.spline.nodes)
            residual = residual - design.at_rows[term] @ parts[index]
    return np.concatenate([[level], *parts]), residual


def sketch(design: Design, values: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Coefficients of the location and of the log spread, and each row's residual and spread."""
    location, residual = _additive(design, design.fine, values, 3)
    size = np.abs(residual)
    floor = max(0.05 * np.median(size), 1e-3 * np.quantile(size, 0.8), 1e-6 * np.std(values))
    log_size = np.log(1.2 * MAD_TO_SD * np.maximum(size, floor))
    spread, rest = _additive(design, design.coarse, log_size, 20)
    return location, spread, residual, np.exp(log_size - rest)
