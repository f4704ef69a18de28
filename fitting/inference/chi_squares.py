"""The tail of a weighted sum of independent χ² variables."""

import numpy as np

from fitting.arrays import Floats
from fitting.kernels.tails import tail_integral


def upper_tail(statistic: float, weights: Floats, residual_df: float | None) -> float:
    """P(Σ weights χ²₁ > statistic), where the statistic was divided by any estimated scale."""
    largest = float(weights.max())
    if not statistic > 1e-12 * largest:
        return 1.0
    weights, repeats = np.unique(weights / largest, return_counts=True)
    area = tail_integral(weights, repeats.astype(float), statistic / largest, residual_df or np.inf)
    return min(max(area, 0.0), 1.0)
