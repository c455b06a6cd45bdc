"""Numbers such as 999 and −99 that stand for "not measured"."""

import numpy as np

from centilab.numerics.arrays import Floats

_NINES = (9, 99, 999, 9999, 99999, 999999, 99.9, 99.99, 999.9, 999.99, 9999.9)
_REFUSED_OR_UNKNOWN = (77, 88, 98, 777, 888, 997, 998, 7777, 8888, 9997, 9998)
_USUAL_CODES = np.array(
    [sign * code for code in (*_NINES, *_REFUSED_OR_UNKNOWN) for sign in (1, -1)] + [-1, -7, -8]
)


def likely_codes(values: Floats) -> dict[float, int]:
    """The usual codes that stand apart from the other values, each with its count."""
    values = np.sort(values[~np.isnan(values)])
    starts, ends = (np.searchsorted(values, _USUAL_CODES, side) for side in ("left", "right"))
    counts = {float(c): int(n) for c, n in zip(_USUAL_CODES, ends - starts, strict=True) if n}
    others = values[~np.isin(values, list(counts))]
    if len(others) < 3:
        return {}
    # One slipped decimal point must not hide a code, so the range leaves out the extremes.
    low, high = others[len(others) // 200], others[-1 - len(others) // 200]

    def near(code: float, reach: float) -> Floats:
        return others[np.searchsorted(others, code - reach) : np.searchsorted(others, code + reach)]

    found = {}
    for code, count in sorted(counts.items()):
        isolated = not near(code, (high - low) / 4).size
        # Unlike a real value in a long tail, a code is far commoner than the values around it.
        around = np.unique(near(code, abs(code) / 10), return_counts=True)[1]
        heaped = abs(code) > 99 and count >= 3 * around.max(initial=1)
        impossible = code < 0 <= others[0] and (code < -1 or others[0] > 0)
        if impossible or heaped or (abs(code) > 9 and isolated and not low <= code <= high):
            found[code] = count
    return found
