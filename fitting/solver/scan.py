"""The REML criterion along the whole range of one log λ, with the others held.

In the eigenvectors of S^½ A⁻¹ S^½, adding `extra` times the penalty S changes the determinant, the
deviance and the coefficients term by term. So one decomposition gives every value of that λ.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fitting.arrays import Floats
from fitting.solver.reml import Criterion, Search

_DECISIVE = 0.5
"""What another optimum must gain. Nearer ties stay with Newton's, as mgcv's do."""
_DECISIVE_FROM_FLAT = 2e-3
"""The same from a term that is penalized away, which a long step reaches by passing an optimum."""
_SPACING = 0.25


@dataclass(frozen=True)
class _Scan:
    index: int
    places: Floats
    """Values of log λ."""
    changes: Floats
    """In V, at each."""
    directions: Floats
    """(coefficients, axes): where the changes in β and in A⁻¹ lie."""
    shrinks: Floats
    """(places, axes): what A⁻¹ loses along each direction."""
    pulls: Floats
    """(axes,): β loses these times the `shrinks`."""
    edf: float
    """What is left under the penalty."""

    @property
    def is_better_elsewhere(self) -> bool:
        return bool(self.changes.min() < -(_DECISIVE if self.edf > 0.01 else _DECISIVE_FROM_FLAT))


def look_elsewhere(fit: Criterion, search: Search) -> Criterion | None:
    """A better start than the optimum that Newton's method found, if one log λ alone reaches it."""
    better = (scan for scan in _scans(fit, search) if scan.is_better_elsewhere)
    if (best := min(better, key=lambda scan: scan.changes.min(), default=None)) is None:
        return None
    target = fit.log_lambda.copy()
    target[best.index] = best.places[best.changes.argmin()]
    trial = fit.at(target)
    return trial if trial.value < fit.value + best.changes.min() / 2 else None


def smoothness_error(fit: Criterion) -> Floats:
    """What not knowing λ adds to the coefficients' mean squared error, for a scale of 1.

    Each λ is averaged over its posterior, under a flat prior on the size of the wiggles, λ^-½.
    Unlike a normal approximation, this allows a term that REML made straight to be bent after all.
    """
    error = np.zeros((1, 1))
    for scan in _scans(fit, Search.of(fit.problem)):
        log_chances = -scan.changes - scan.places / 2
        chances = np.exp(log_chances - log_chances.max())
        chances /= chances.sum()
        moves = scan.shrinks * scan.pulls
        spread = np.diag(np.maximum(-chances @ scan.shrinks, 0))
        error = (
            error
            + scan.directions @ (spread + moves.T * chances @ moves / fit.scale) @ scan.directions.T
        )
    return error


def _scans(fit: Criterion, search: Search) -> Iterator[_Scan]:
    for index in np.flatnonzero(np.isfinite(search.low)).tolist():
        mine = np.flatnonzero(fit.weighted[index])
        root = np.sqrt(fit.weighted[index, mine])
        columns = fit.minimum.inverse[:, mine] * root
        shares, axes = np.linalg.eigh(columns[mine] * root[:, None])
        pulls = (root * fit.minimum.coefficients[mine]) @ axes

        here = fit.log_lambda[index]
        places = np.append(np.arange(search.low[index], search.high[index], _SPACING), here)
        extras = np.expm1(places - here)[:, None]
        factors = 1 + extras * shares
        log_ratio = np.log(factors / (1 + extras * root**2 / fit.penalty[mine])).sum(axis=1)
        least = fit.least + extras / factors @ pulls**2
        changes = fit.misfit(least) - fit.misfit(fit.least) + log_ratio / 2
        # Far below the present λ, what is left of A is lost in rounding.
        sound = np.isfinite(changes) & (factors.min(axis=1) > 1e-11)
        sound[-1] = True
        shrinks = (extras / factors)[sound]
        edf = float((1 - shares).sum())
        yield _Scan(index, places[sound], changes[sound], columns @ axes, shrinks, pulls, edf)
