"""Where a solver ended."""

from dataclasses import dataclass

from fitting.arrays import Floats
from fitting.solver.quadratic import Quadratic
from fitting.solver.reml import Criterion


@dataclass(frozen=True)
class Solution:
    quadratic: Quadratic
    """About the estimated coefficients."""
    covariance: Floats
    """For a scale of 1."""
    edf: Floats

    @staticmethod
    def of(fit: Criterion) -> "Solution":
        inverse, prior = fit.minimum.inverse, fit.problem.prior
        edf = 1 - fit.penalty * inverse.diagonal()
        if prior is not None:
            edf -= (inverse * prior).sum(axis=1)
        return Solution(fit.quadratic.moved(fit.minimum.coefficients), inverse, edf)
