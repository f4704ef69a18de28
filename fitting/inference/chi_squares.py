"""The tail of a weighted sum of independent χ² variables."""

import numpy as np

from fitting.arrays import Floats

_LEAN, _SPACING = 0.1 * np.pi, 0.08


def upper_tail(statistic: float, weights: Floats, residual_df: float | None) -> float:
    """P(Σ weights χ²₁ > statistic), where the statistic was divided by any estimated scale.

    With K the cumulant generating function of the sum less the statistic, this is the integral of
    exp(K(s)) / (2πi s) up the complex plane. The path crosses the real axis at the saddlepoint and
    leans to the right, so the integrand neither cancels nor oscillates, even far out in the tail.
    """
    if not statistic > 1e-12 * weights.max():
        return 1.0
    statistic /= weights.max()
    weights, repeats = np.unique(weights / weights.max(), return_counts=True)

    def log_integrand(s: Floats) -> Floats:
        cumulant = -_log(1 - 2 * np.multiply.outer(s, weights)) @ repeats / 2 - _log(s)
        if residual_df is None:
            return np.asarray(cumulant - s * statistic)
        return np.asarray(cumulant - residual_df / 2 * _log(1 + 2 * s * statistic / residual_df))

    places = 0.5 / (1 + np.exp(np.linspace(-14, 9, 116)))
    saddle = places[log_integrand(places).real.argmin()]
    # Many weights make a pole of high order, which the path must keep clear of, and resolve.
    sharpness = max(1, np.sqrt(repeats.sum() / 8))
    spacing, angle = _SPACING / sharpness, np.pi / 2 - _LEAN / sharpness
    path = min(saddle, 0.5 - saddle) * np.exp(np.arange(-22, 34, spacing) + 1j * angle)
    area = (np.exp(log_integrand(saddle + path)) * path).imag.sum() * spacing / np.pi
    return float(np.clip(area, 0, 1))


def _log(z: Floats) -> Floats:
    """The complex logarithm from real functions, which NumPy vectorizes."""
    return np.asarray(np.log(z.real**2 + z.imag**2) / 2 + 1j * np.arctan2(z.imag, z.real))
