"""What a term's curve and the diagnostics show, in plain words."""

from typing import NamedTuple

import numpy as np

import fitting
from fitting import Model
from fitting.inference.residuals import is_autocorrelated
from fitting.viewing.sheet import Dimension, Sheet
from schemas.base import Position
from schemas.diagnostics import Bin, Diagnostics, QuantilePlot
from schemas.shape import ShapeQuery
from schemas.summary import TermSummary
from service.plots import words

_MOST_STRETCHES = 4
_COOKS_LIMIT = 0.5
_QUANTILE_GAP = 0.5
_BULK = 2.33
"""98% of a normal sample lies within this of zero."""


class Verdict(NamedTuple):
    text: str
    is_concern: bool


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


def of_checks(model: Model, checks: Diagnostics) -> list[Verdict]:
    rows = model.summary.rows_used
    verdicts = [_distribution(checks.qq, rows), _calibration(checks.calibration)]
    if (distance := (row := checks.influence[0]).cooks_distance) is not None:
        is_high = distance > _COOKS_LIMIT
        lead = "One row may steer the fit" if is_high else "No one row steers the fit"
        text = f"{lead}: the greatest Cook's distance is {distance:.2g}, in row {row.row}."
        verdicts.append(Verdict(text, is_high))
    if (correlation := checks.residuals.autocorrelation) is not None:
        is_high = is_autocorrelated(correlation, rows)
        end = ", so the intervals are too narrow" if is_high else ""
        text = f"Successive errors have a correlation of {correlation:.2f}{end}."
        verdicts.append(Verdict(text, is_high))
    return verdicts


def _distribution(qq: QuantilePlot, rows: int) -> Verdict:
    """With few rows, chance alone takes a quantile further from where it is expected."""
    expected, observed = np.array(qq.theoretical), np.array(qq.observed)
    gap = np.abs(observed - expected)[np.abs(expected) < _BULK].max()
    if gap < max(_QUANTILE_GAP, 8 / np.sqrt(rows)):
        return Verdict("The bulk of the errors are spread about as the family assumes.", False)
    text = "The errors are not spread as the family assumes: intervals for single rows may mislead."
    return Verdict(text, True)


def _calibration(bins: list[Bin]) -> Verdict:
    off = sum(abs(each.observed - each.predicted) > 2 * each.se for each in bins)
    text = (
        f"Of {len(bins)} groups of rows with like predictions, {off or 'none'} "
        f"{'have' if off > 1 else 'has'} a mean response over two standard errors from the mean "
        "prediction. Chance does that to about 1 in 20."
    )
    return Verdict(text, off > len(bins) / 4)
