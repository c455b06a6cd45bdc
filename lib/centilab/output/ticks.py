"""Round numbers for the rows of a table and the grid of a chart."""

import math

import numpy as np

from centilab.numerics.arrays import Floats

_CALENDAR_STEPS = {
    "days": (1, 7, 14, 28),
    "weeks": (1, 2, 4, 8),
    "months": (0.25, 0.5, 1, 2, 3, 6, 12, 24),
    "years": (0.25, 0.5, 1),
}


def round_step(span: float, most: int, age_unit: str | None = None) -> float:
    """The finest round step that divides `span` into at most `most` parts."""
    finest = span / most * (1 - 1e-9)
    for step in _CALENDAR_STEPS.get(age_unit or "", ()):
        if step / 2.5 < finest <= step:
            return step
    decade = 10.0 ** math.floor(math.log10(finest))
    return next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= finest)


def multiples(step: float, lower: float, upper: float) -> Floats:
    """The multiples of `step` from `lower` to `upper`, free of rounding noise."""
    counts = np.arange(math.ceil(lower / step - 1e-9), math.floor(upper / step + 1e-9) + 1)
    return significant(counts.astype(np.float64) * step, 15)


def significant(values: Floats, digits: int) -> Floats:
    rounded = [float(f"{value:.{digits}g}") for value in values.ravel().tolist()]
    return np.reshape(rounded, values.shape) + 0.0  # Adding zero turns −0 into 0.
