"""The statistics, term tests and coefficient table of a fit."""

import math

import numpy as np

from fitting.arrays import Floats
from fitting.block import spans
from fitting.estimate import Estimate
from fitting.posterior import Posterior
from fitting.solver.problem import Problem
from fitting.terms.term import Term
from schemas.summary import Coefficient, Statistics, TermSummary

INTERCEPT = "(Intercept)"


def defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def statistics(problem: Problem, posterior: Posterior) -> Statistics:
    family, rows = problem.family, len(problem.rows)
    deviance, null, edf = posterior.deviance, problem.null.deviance, float(posterior.edf.sum())
    log_likelihood = family.log_likelihood(deviance, rows)
    parameters = edf + (not family.known_scale)
    least_squares = {}
    if family.is_least_squares:
        explained = np.float64(max(null - deviance, 0)) / posterior.scale
        f, p = posterior.reference.wald(explained, edf - 1) if edf > 1 else (np.nan, np.nan)
        least_squares = {
            "r_squared": 1 - deviance / null,
            "adjusted_r_squared": defined(1 - posterior.scale * (rows - 1) / null),
            "f_statistic": defined(f),
            "f_p_value": defined(p),
        }
    return Statistics(
        deviance=deviance,
        null_deviance=null,
        deviance_explained=1 - deviance / null,
        edf=edf,
        residual_df=posterior.residual_df,
        scale=defined(posterior.scale),
        log_likelihood=defined(log_likelihood),
        aic=defined(2 * parameters - 2 * log_likelihood),
        bic=defined(math.log(rows) * parameters - 2 * log_likelihood),
        **least_squares,
    )


def term_summaries(estimate: Estimate, posterior: Posterior) -> list[TermSummary]:
    summaries = []
    for term, at in zip(estimate.terms, spans(estimate.blocks), strict=True):
        statistic, p_value = _test(term, at, posterior)
        summary = TermSummary(
            name=term.name,
            type=term.spec.type,
            edf=posterior.edf[at].sum(),
            statistic=defined(statistic),
            p_value=defined(p_value),
            **term.landmarks,
        )
        summaries.append(summary)
    return summaries


def _test(term: Term, at: slice, posterior: Posterior) -> tuple[float, float]:
    beta = posterior.coefficients[at]
    if term.penalties or not len(beta) or not posterior.scale > 0:
        return np.nan, np.nan
    chi_square = float(beta @ np.linalg.solve(posterior.covariance[at, at], beta))
    return posterior.reference.wald(chi_square, len(beta))


def coefficient_table(estimate: Estimate, posterior: Posterior) -> list[Coefficient]:
    """As in R, the intercept is for uncentred unpenalized terms, and centred smooths."""
    intercept = np.zeros((1, len(posterior.coefficients)))
    intercept[0, 0] = 1
    rows = []
    for term, block, at in zip(
        estimate.terms, estimate.blocks, spans(estimate.blocks), strict=True
    ):
        if term.report is not None:
            intercept[0, at] = term.report.constant - block.means
            rows += _rows(term.name, term.report.names, term.report.matrix, at, posterior)
    return _rows(INTERCEPT, [INTERCEPT], intercept, slice(None), posterior) + rows


def _rows(
    term: str, names: list[str], matrix: Floats, at: slice, posterior: Posterior
) -> list[Coefficient]:
    """A row of `matrix` that is all zero is an aliased coefficient, and comes out null."""
    size = np.abs(matrix).max(axis=1, initial=0)
    unit = matrix / size[:, None]
    estimate = unit @ posterior.coefficients[at]
    se = np.sqrt((unit @ posterior.covariance[at, at] * unit).sum(axis=1))
    estimate[size == 0] = se[size == 0] = np.nan
    columns = (
        estimate * size,
        se * size,
        estimate / se,
        posterior.reference.two_sided(estimate / se),
    )
    return [
        Coefficient(term=term, name=name, estimate=b, se=s, statistic=t, p_value=p)
        for name, (b, s, t, p) in zip(
            names, (map(defined, row) for row in np.transpose(columns).tolist()), strict=True
        )
    ]
