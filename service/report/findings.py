"""What a term's curve and the diagnostics show, in plain words."""

import numpy as np

import fitting
from fitting import Model
from fitting.inference.residuals import is_autocorrelated
from fitting.viewing.sheet import Dimension, Sheet
from schemas.base import Position
from schemas.diagnostics import Diagnostics
from schemas.shape import ShapeQuery
from schemas.summary import TermSummary
from service.plots import words

_MOST_STRETCHES = 4
_COOKS_LIMIT = 0.5
_QUANTILE_GAP = 0.5
_BULK = 2.33
"""98% of a normal sample lies within this of zero."""


def of_term(curve: Sheet, term: TermSummary) -> list[str]:
    values = curve.band[0]
    if not np.ptp(values):
        return ["Its effect is zero everywhere."]
    if len(values) > 1 or len(curve.dimensions) > 1:
        return [
            f"Its effect runs from {words.figure(values.min())} to {words.figure(values.max())}."
        ]
    (along,), y = curve.dimensions, values[0]
    if term.type == "linear" and along.is_number:
        slope = (y[-1] - y[0]) / np.ptp(along.values)
        unit = "day" if along.axis.type == "datetime" else "unit"
        verb = "adds" if slope > 0 else "takes away"
        return [f"Each further {unit} of {along.name} {verb} {words.figure(abs(slope))}."]
    high, low = (_place(along, along.values[index]) for index in (y.argmax(), y.argmin()))
    spread = words.figure(np.ptp(y))
    if term.type in ("step", "wavelet"):
        return [f"Its highest and lowest values differ by {spread}."]
    ends = f"It is highest at {high} and lowest at {low}, a difference of {spread}."
    return [ends, *_trends(curve, along)] if along.is_number else [ends]


def _trends(curve: Sheet, along: Dimension) -> list[str]:
    shape = fitting.curve_shape(curve.model, ShapeQuery(term=curve.request.term))

    def at(position: Position) -> str:
        return _place(along, along.axis.read(position))

    sentences = []
    for verb, stretches in (("rises", shape.rising), ("falls", shape.falling)):
        if len(stretches) > _MOST_STRETCHES:
            sentences.append(f"With 95% confidence it {verb} in {len(stretches)} stretches.")
        elif stretches:
            spans = " and ".join(f"from {at(each.start)} to {at(each.end)}" for each in stretches)
            sentences.append(f"With 95% confidence it {verb} {spans}.")
    return sentences


def _place(along: Dimension, value: float) -> str:
    return words.place(along.axis, value, float(np.ptp(along.values)))


def of_checks(model: Model, checks: Diagnostics) -> list[str]:
    expected, observed = np.array(checks.qq.theoretical), np.array(checks.qq.observed)
    gap = np.abs(observed - expected)[np.abs(expected) < _BULK].max()
    off = sum(abs(b.observed - b.predicted) > 2 * b.se for b in checks.calibration)
    sentences = [
        "Leaving aside the most extreme 2%, the errors are spread about as the family assumes."
        if gap < _QUANTILE_GAP
        else "The errors are not spread as the family assumes, so intervals for single rows may "
        "mislead.",
        f"In {off} of {len(checks.calibration)} groups of rows with like predictions, the mean "
        "response is over two standard errors from the mean prediction. Chance does that to about "
        "1 in 20.",
    ]
    if (distance := (row := checks.influence[0]).cooks_distance) is not None:
        verdict = "Look at that row" if distance > _COOKS_LIMIT else "No one row steers the fit"
        sentences.append(
            f"The greatest Cook's distance is {distance:.2g}, in row {row.row}. {verdict}."
        )
    if (correlation := checks.residuals.autocorrelation) is not None:
        is_high = is_autocorrelated(correlation, model.summary.rows_used)
        verdict = "so the intervals are too narrow" if is_high else "which is harmless"
        sentences.append(f"Successive errors have a correlation of {correlation:.2f}, {verdict}.")
    return sentences
