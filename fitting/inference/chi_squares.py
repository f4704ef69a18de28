"""The tail of a weighted sum of independent χ² variables."""

import numpy as np

from fitting.arrays import Floats

_RAY = np.exp(0.4j * np.pi)
_SPACING = 0.05


def upper_tail(statistic: float, weights: Floats, residual_df: float | None) -> float:
    """P(Σ weights χ²₁ > statistic), where the statistic was divided by any estimated scale.

    With K the cumulant generating function of the sum less the statistic, this is the integral of
    exp(K(s)) / (2πi s) up the complex plane. The path crosses the real axis at the saddlepoint and
    leans to the right, so the integrand neither cancels nor oscillates, even far out in the tail.
    """
    if not statistic > 1e-12 * weights.max():
        return 1.0
    statistic, weights = statistic / weights.max(), weights / weights.max()

    def log_integrand(s: Floats) -> Floats:
        cumulant = -np.log(1 - 2 * np.multiply.outer(s, weights)).sum(axis=1) / 2 - np.log(s)
        if residual_df is None:
            return np.asarray(cumulant - s * statistic)
        return np.asarray(cumulant - residual_df / 2 * np.log(1 + 2 * s * statistic / residual_df))

    places = 0.5 / (1 + np.exp(np.linspace(-14, 9, 116)))
    saddle = places[log_integrand(places).argmin()]
    path = min(saddle, 0.5 - saddle) * np.exp(np.arange(-24, 36, _SPACING)) * _RAY
    area = (np.exp(log_integrand(saddle + path)) * path).imag.sum() * _SPACING / np.pi
    return float(np.clip(area, 0, 1))
