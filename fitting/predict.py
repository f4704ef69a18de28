"""Predictions for new rows."""

import numpy as np

from fitting.arrays import Floats
from fitting.band import band, refuse_overflow
from fitting.families.links import LINKS
from fitting.model import Model
from fitting.screening import screen
from schemas.base import Level
from schemas.errors import InputError
from schemas.prediction import Predictions, PredictOptions
from schemas.table import Table


def predict(model: Model, table: Table, options: PredictOptions, count: int = 1) -> Predictions:
    """`count` is the number of rows for a model without terms, whose table has no columns."""
    classes, posterior, tails = model.summary.classes, model.posterior, options.extrapolation
    if options.interval == "prediction" and classes:
        raise InputError(
            "unsupported", 'A class has no prediction interval. Use "interval": "confidence".'
        )
    rows = screen(table, model.variables.values(), tails, options.on_missing, options.on_unseen)
    count = next(map(len, rows.columns.values()), count)

    def answer(values: Floats) -> Floats:
        refuse_overflow(values, rows.columns)
        if len(rows.null):
            values = values.copy()
            values[rows.null] = np.nan
        return values

    curve = model.curve(tails)
    eta = answer(curve.value(count, rows.columns)[0])
    link = model.family.link if options.scale == "response" else LINKS["identity"]
    se = lower = upper = baseline = contributions = None
    if options.interval:
        variance = curve.variance(count, rows.columns)[0]
        noise = posterior.scale if options.interval == "prediction" else 0
        variance = variance if np.isnan(posterior.scale) else answer(variance)
        _, se, lower, upper = band(eta, variance, link, posterior.reference, options.level, noise)
    if options.contributions:
        baseline = float(posterior.coefficients[0])
        contributions = {
            block.name: answer(model.curve(tails, block.name).value(count, rows.columns)[0])
            for block in model.blocks
        }
    return Predictions(
        prediction=link.mean(eta),
        extrapolated=rows.extrapolated,
        warnings=rows.notices,
        se=se,
        lower=lower,
        upper=upper,
        classes=_most_likely(eta, classes) if classes else None,
        baseline=baseline,
        contributions=contributions,
    )


def _most_likely(eta: Floats, classes: list[Level]) -> list[Level | None]:
    labels = np.array([*classes, None], object)
    return list(labels[np.where(np.isnan(eta), -1, eta > 0)].tolist())
