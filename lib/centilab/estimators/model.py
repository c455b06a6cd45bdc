"""What every method's fit gives: a conditional quantile function."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from centilab.estimators.sample import Sample
from centilab.numerics.arrays import Floats, whole_number

DEFAULT_SEED = 0

Seed = int | np.random.Generator | None


class Model(ABC):
    settings: Mapping[str, Any]
    """The method's options with every tuned value filled in, as plain Python values.

    Fitting the same sample with them gives the same model.
    """
    most_rows: ClassVar[float] = np.inf
    """More rows than this make the method no more precise."""

    @abstractmethod
    def quantiles(self, x: Floats, levels: Floats) -> Floats:
        """Shape (m, k) for x of shape (m, d) and k rising levels.

        Finite at every finite x, never falling as the level rises, and the same for a point and
        a level whatever else is asked with them.
        """

    def again(self, simulate: Callable[[], Sample], fit: Callable[..., "Model"]) -> "Model":
        """The same method on a simulated sample, with its tuning held: for confidence bands."""
        return fit(simulate(), **self.settings)


def as_seed(rng: Seed) -> int:
    """One integer that stands for the caller's randomness, so that it can be saved and reused."""
    if isinstance(rng, np.random.Generator):
        return int(rng.integers(2**32))
    return DEFAULT_SEED if rng is None else whole_number(rng, "rng", 0)
