"""How often 90% bands hold the true centiles: `python -m benchmarks.coverage [METHOD ...]`."""

import sys
from collections.abc import Iterator

import numpy as np

import centilab
from benchmarks.populations import POPULATIONS
from benchmarks.timing import print_table
from centilab.estimators.registry import METHODS

LEVELS = np.array([0.004, 0.03, 0.1, 0.5, 0.9, 0.97, 0.996])
SIZES = (300, 1000, 3000)


def coverage(method: str) -> list[object]:
    """Percentages over every population and size: pointwise by centile, then simultaneous."""
    repeats = 1 if METHODS[method].stepwise else 4
    held, held_everywhere = [], []
    for index, population in enumerate(POPULATIONS.values()):
        truth = population.truth(LEVELS)
        for seed, n in enumerate(SIZES * repeats, start=1000 * (index + 1)):
            curves = centilab.fit_curves(*population.draw(n, seed), method)
            inside = curves.has_data(population.grid)
            for simultaneous, results in ((False, held), (True, held_everywhere)):
                lower, upper = curves.bands(population.grid, LEVELS, simultaneous=simultaneous)
                covered = ((lower <= truth) & (truth <= upper))[inside]
                results.append(covered.all(axis=0) if simultaneous else covered.mean(axis=0))
    return [method, len(held), *100 * np.mean(held, axis=0), 100 * np.mean(held_everywhere)]


def rows() -> Iterator[list[object]]:
    return map(coverage, sys.argv[1:] or METHODS)


def main() -> None:
    centiles = [f"P{100 * level:g}" for level in LEVELS]
    print_table(
        "Coverage of 90% bands, %", ["Method", "Samples", *centiles, "Simultaneous"], rows()
    )


if __name__ == "__main__":
    main()
