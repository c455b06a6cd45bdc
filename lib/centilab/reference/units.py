"""Units of age."""

from centilab.numerics.arrays import Floats

DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}


def convert_age(age: Floats, unit: str, to: str) -> Floats:
    for name in (unit, to):
        if name not in DAYS_IN:
            raise ValueError(f"Unknown age unit {name!r}. Choose from: {', '.join(DAYS_IN)}.")
    return age * (DAYS_IN[unit] / DAYS_IN[to])
