"""Seeded Monte Carlo studies of what the two papers claim. Each returns a `Study`."""

from centilab.analysis.studies.bagging import consistency, rate
from centilab.analysis.studies.quantization import fixed_grid_convergence, quantization_rate
from centilab.analysis.studies.rivals import comparison
from centilab.analysis.studies.running import Study

__all__ = [
    "Study",
    "comparison",
    "consistency",
    "fixed_grid_convergence",
    "quantization_rate",
    "rate",
]
