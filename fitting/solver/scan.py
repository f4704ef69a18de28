"""Looking along each log λ for a better optimum of REML than the one Newton's method found."""

import numpy as np

from fitting.arrays import Floats
from fitting.solver.reml import Criterion, Search

_DECISIVE = 0.5
"""What another optimum must gain. Nearer ties stay with Newton's, as mgcv's do."""
_DECISIVE_FROM_FLAT = 2e-3
"""The same from a term that is penalized away, which a long step reaches by passing an optimum."""


def look_elsewhere(fit: Criterion, search: Search) -> Criterion | None:
    best, target = 0.0, None
    for index in np.flatnonzero(np.isfinite(search.low)):
        places = np.arange(search.low[index], search.high[index], 0.5)
        changes, edf = _changes(fit, int(index), np.exp(places - fit.log_lambda[index]) - 1)
        needed = _DECISIVE if edf > 0.01 else _DECISIVE_FROM_FLAT
        if changes.min() < min(best, -needed):
            best, target = changes.min(), fit.log_lambda.copy()
            target[index] = places[changes.argmin()]
    if target is None or not (trial := fit.at(target)).value < fit.value + best / 2:
        return None
    return trial


def _changes(fit: Criterion, index: int, extras: Floats) -> tuple[Floats, float]:
    """The change in V from adding `extras` times one penalty; and the edf left under it.

    In the eigenvectors of S^½ A⁻¹ S^½, both the determinant and the deviance change term by term.
    """
    mine = np.flatnonzero(fit.weighted[index])
    root = np.sqrt(fit.weighted[index, mine])
    shares, axes = np.linalg.eigh(fit.minimum.inverse[np.ix_(mine, mine)] * root * root[:, None])
    pulls = (root * fit.minimum.coefficients[mine]) @ axes
    factors = 1 + extras[:, None] * shares
    least = fit.least + extras * (pulls**2 / factors).sum(axis=1)
    log_ratio = np.log(factors / (1 + extras[:, None] * root**2 / fit.penalty[mine])).sum(axis=1)
    changes = fit.misfit(least) - fit.misfit(fit.least) + log_ratio / 2
    # Far below the present λ, what is left of A is lost in rounding.
    sound = np.isfinite(changes) & (factors.min(axis=1) > 1e-11)
    return np.where(sound, changes, np.inf), float((1 - shares).sum())
