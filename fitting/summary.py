"""The statistics, term tests and coefficient table of a fit."""

import math

import numpy as np

from fitting.block import spans
from fitting.estimate import Estimate
from fitting.term_tests import term_test
from schemas.summary import Selection, Statistics, TermSummary


def defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def statistics(estimate: Estimate) -> Statistics:
    problem, posterior = estimate.problem, estimate.posterior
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


def term_summaries(estimate: Estimate, selections: dict[int, Selection]) -> list[TermSummary]:
    summaries = []
    for index, (term, at) in enumerate(zip(estimate.terms, spans(estimate.blocks), strict=True)):
        own = np.concatenate([places[1:] for places in estimate.problem.places(at)])
        statistic, p_value = term_test(estimate, index, own)
        summary = TermSummary(
            name=term.name,
            type=term.spec.type,
            edf=estimate.posterior.edf[own].sum(),
            statistic=defined(statistic),
            p_value=defined(p_value),
            selection=selections.get(index),
            **term.landmarks,
        )
        summaries.append(summary)
    return summaries
