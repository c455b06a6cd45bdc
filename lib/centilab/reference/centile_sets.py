"""The sets of centiles that charts and tables usually show, and their labels."""

import re
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from centilab.numerics.arrays import Floats

MAX_CENTILES = 21


@dataclass(frozen=True)
class CentileSet:
    levels: tuple[float, ...]
    """Rising, strictly between 0 and 1."""
    labels: tuple[str, ...]

    @property
    def array(self) -> Floats:
        return np.array(self.levels)


def centile_label(level: float) -> str:
    return f"P{100 * level:.10g}"


def from_centiles(*centiles: float) -> CentileSet:
    levels = tuple(centile / 100 for centile in sorted(set(centiles)))
    return CentileSet(levels, tuple(map(centile_label, levels)))


def parse_centiles(text: str) -> CentileSet:
    """A typed list such as "3, 50, 97" or "P3 P50 P97", or a preset's short name, such as "who"."""
    if preset := SHORT_NAMES.get(text.strip().lower()):
        return preset
    words = [word for word in re.split(r"[\s,;/]+", text) if word]
    if not 1 <= len(words) <= MAX_CENTILES:
        raise ValueError(f"Give from 1 to {MAX_CENTILES} centiles, such as 3, 50, 97.")
    try:
        centiles = [float(word.lstrip("Pp")) for word in words]
    except ValueError:
        raise ValueError("Centiles must be numbers, such as 2.5, 50, 97.5.") from None
    if not all(0.001 <= centile <= 99.999 for centile in centiles):
        raise ValueError("Centiles must lie between 0.001 and 99.999, such as 3, 50, 97.")
    return from_centiles(*centiles)


PAPER = from_centiles(5, 25, 50, 75, 95)
WHO = from_centiles(3, 15, 50, 85, 97)
CDC = from_centiles(3, 5, 10, 25, 50, 75, 90, 95, 97)
UK_WHO = CentileSet(
    tuple(ndtr(np.arange(-4, 5) * 2 / 3).tolist()),
    from_centiles(0.4, 2, 9, 25, 50, 75, 91, 98, 99.6).labels,
)
LABORATORY = from_centiles(2.5, 50, 97.5)
SD_LINES = CentileSet(
    tuple(ndtr(np.arange(-3, 4)).tolist()),
    ("−3 SD", "−2 SD", "−1 SD", "Median", "+1 SD", "+2 SD", "+3 SD"),
)
DEFAULT = from_centiles(3, 10, 25, 50, 75, 90, 97)

PRESETS = {
    "Standard": DEFAULT,
    "The paper": PAPER,
    "WHO": WHO,
    "CDC": CDC,
    "UK-WHO": UK_WHO,
    "Laboratory": LABORATORY,
    "SD lines": SD_LINES,
}
SHORT_NAMES = {name.lower().removeprefix("the ").split()[0]: each for name, each in PRESETS.items()}
