"""The test that a term is zero."""

import numpy as np
from scipy.linalg import block_diag

from fitting.arrays import Floats, Indices
from fitting.estimate import Estimate


def term_test(estimate: Estimate, index: int, own: Indices) -> tuple[float, float]:
    """Wald's statistic and p-value; `own` has the term's places in every linear predictor."""
    term, posterior = estimate.terms[index], estimate.posterior
    if term.penalties or term.neighbourhoods or not len(own) or not posterior.scale > 0:
        return np.nan, np.nan
    beta, covariance = _as_in_r(estimate, index, own)
    se = np.sqrt(covariance.diagonal())
    chi_square = beta / se @ np.linalg.lstsq(covariance / se / se[:, None], beta / se)[0]
    return posterior.reference.wald(float(chi_square), len(own))


def _as_in_r(estimate: Estimate, index: int, own: Indices) -> tuple[Floats, Floats]:
    """Beside an interaction, R tests a term where the other columns are 0, not at their means."""
    beta, covariance = estimate.posterior.coefficients, estimate.posterior.covariance
    problem = estimate.problem
    starts = np.arange(0, len(beta), problem.lift.shape[1])
    if estimate.terms[index].report:
        matrix, places = estimate.reported(index)
        if len(places) * len(starts) > len(own):
            matrix = block_diag(*[matrix[np.any(matrix, axis=1)]] * len(starts))
            places = (starts[:, None] + places).ravel()
            return matrix @ beta[places], matrix @ covariance[np.ix_(places, places)] @ matrix.T
    return beta[own], covariance[np.ix_(own, own)]
