"""Predictions for new rows."""

import numpy as np

from fitting.arrays import Floats, Indices
from fitting.band import band, refuse_overflow
from fitting.model import Model
from fitting.screening import screen
from schemas.base import Level
from schemas.errors import InputError
from schemas.prediction import Answers, Predictions, PredictOptions
from schemas.table import Table


def predict(model: Model, table: Table, options: PredictOptions, count: int = 1) -> Predictions:
    """`count` is the number of rows for a model without terms, whose table has no columns."""
    family, classes, posterior = model.family, model.summary.classes, model.posterior
    tails, as_mean = options.extrapolation, options.scale == "response"
    if options.interval == "prediction" and classes:
        raise InputError(
            "unsupported", 'A class has no prediction interval. Use "interval": "confidence".'
        )
    rows = screen(
        table,
        model.variables.values(),
        model.features,
        tails,
        options.on_missing,
        options.on_unseen,
    )
    count = next(map(len, rows.columns.values()), count)

    def checked(values: Floats) -> Floats:
        if len(rows.null):
            values[:, rows.null] = 0
        refuse_overflow(values, rows.columns)
        return values

    def answer(values: Floats) -> Answers:
        if len(rows.null):
            values[:, rows.null] = np.nan
        return model.by_class(values)

    curve = model.curve(tails)
    eta = checked(curve.value(count, rows.columns))
    likeliest = _likeliest(family.per_answer(eta), classes, rows.null) if classes else None
    se = lower = upper = baseline = contributions = None
    if options.interval:
        variance = curve.variance(count, rows.columns)
        variance = variance if np.isnan(posterior.scale) else checked(variance)
        noise = posterior.scale if options.interval == "prediction" else 0
        se, lower, upper = map(
            answer, band(model, eta, variance, as_mean, options.level, noise)[1:]
        )
    if options.contributions:
        baseline = model.by_class(family.per_answer(curve.coefficients[:, 0]).tolist())
        effects = {
            b.name: model.curve(tails, b.name).value(count, rows.columns) for b in model.blocks
        }
        contributions = {name: answer(family.per_answer(checked(e))) for name, e in effects.items()}
    return Predictions(
        prediction=answer(family.mean(eta) if as_mean else family.per_answer(eta)),
        extrapolated=rows.extrapolated,
        warnings=rows.notices + model.scale_notices,
        se=se,
        lower=lower,
        upper=upper,
        classes=likeliest,
        baseline=baseline,
        contributions=contributions,
    )


def _likeliest(log_odds: Floats, classes: list[Level], null: Indices) -> list[Level | None]:
    codes = log_odds.argmax(axis=0) if len(log_odds) > 1 else (log_odds[0] > 0).astype(np.intp)
    codes[null] = -1
    return list(np.array([*classes, None], object)[codes].tolist())
