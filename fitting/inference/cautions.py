"""Warnings that a model's standard errors are too small."""

import numpy as np
from scipy.special import chdtrc

from fitting.data.training import Training
from fitting.estimate import Estimate
from fitting.inference.residuals import (
    autocorrelation,
    is_autocorrelated,
    pearson_residuals,
    time_order,
)
from fitting.posterior import pearson
from schemas.base import Notice
from schemas.spec import Spec

_REMEDIES = {
    "poisson": "Use the negative_binomial or quasipoisson family",
    "binomial": "Add a random_effect for whatever the trials in a row share",
}


def cautions(estimate: Estimate, spec: Spec, training: Training) -> list[Notice]:
    return [*_overdispersion(estimate, spec), *_autocorrelation(estimate, spec, training)]


def _overdispersion(estimate: Estimate, spec: Spec) -> list[Notice]:
    df = estimate.posterior.residual_df
    if not (spec.family == "poisson" or spec.outcome.trials) or df < 1:
        return []
    dispersion = pearson(estimate.problem, estimate.coefficients) / df
    if dispersion < 1.2 or chdtrc(df, dispersion * df) > 1e-3:
        return []
    detail = (
        f"The responses vary {dispersion:.3g} times as much as the {spec.family} family allows, so "
        f"standard errors should be about {np.sqrt(dispersion):.2g} times as large. "
        f"{_REMEDIES[spec.family or '']}."
    )
    return [Notice(code="overdispersed", column=spec.outcome.column, detail=detail)]


def _autocorrelation(estimate: Estimate, spec: Spec, training: Training) -> list[Notice]:
    if (
        spec.ar1
        or spec.family == "multinomial"
        or not estimate.posterior.deviance > 1e-12 * estimate.problem.null.deviance
    ):
        return []
    if (
        found := time_order(estimate.problem.rows, training.axes.values(), spec.outcome.column)
    ) is None:
        return []
    name, rows, order = found
    correlation = autocorrelation(
        pearson_residuals(estimate.problem, estimate.coefficients, rows)[order]
    )
    if not is_autocorrelated(correlation, len(rows)):
        return []
    remedy = (
        f'Add "ar1": {{"order_by": "{name}"}}, with a group if there are several series'
        if estimate.problem.family.is_least_squares
        else "Add the previous response as a term, or a random_effect for each period"
    )
    detail = (
        f"In the order of {name!r}, each residual has a correlation of {correlation:.2f} with the "
        f"one before, so standard errors are too small. {remedy}; or add a missing trend."
    )
    return [Notice(code="autocorrelated", column=name, detail=detail)]
