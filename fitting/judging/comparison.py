"""Testing each model against the one before, as R's `anova` does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter

import numpy as np

from fitting.arrays import Batch, Floats
from fitting.choosing.sample import Sample
from fitting.crew import Crew, computing
from fitting.data.observations import Observations, Role
from fitting.data.rows import Rows
from fitting.fit import take_sample
from fitting.inference.summary import defined
from fitting.judging.nesting import are_nested
from fitting.model import Model
from fitting.posterior import Reference
from schemas.base import Notice
from schemas.errors import InputError
from schemas.judging import Comparison, ComparisonRow
from schemas.limits import Limits
from schemas.table import LazyTable


@dataclass(frozen=True)
class Entrant:
    id: str
    model: Model
    table: LazyTable
    """Its training data: the columns of `model.summary.spec.reads`."""


def compare(entrants: Sequence[Entrant], limits: Limits, crew: Crew) -> Comparison:
    with computing():
        samples = [
            take_sample(each.model.summary.spec, each.table, limits, crew) for each in entrants
        ]
        pairs = list(pairwise(zip(entrants, samples, strict=True)))
        for (a, a_sample), (b, b_sample) in pairs:
            if difference := _difference(a_sample, b_sample):
                raise InputError(
                    "not_comparable", f"The models {a.id!r} and {b.id!r} {difference}."
                )
        nesting = [
            _have_like_links(one, other) and are_nested(a.model, one.rows, b.model, other.rows)
            for (a, one), (b, other) in pairs
        ]

    largest = min((each.model for each in entrants), key=lambda model: model.comparison_df)
    scale = largest.posterior.scale
    reference = Reference(None if largest.family.known_scale else largest.comparison_df)
    rows, notices = [_row(entrants[0])], []
    for (a, b), nested in zip(pairwise(entrants), nesting, strict=True):
        df = a.model.comparison_df - b.model.comparison_df
        gain = (_misfit(a.model, scale) - _misfit(b.model, scale)) * np.sign(df)
        statistic = p_value = np.nan
        if nested and abs(df) > 1e-3 and gain >= 0 and scale > 0:
            statistic, p_value = reference.wald(gain / scale, abs(df))
        if not nested:
            detail = f"Neither of {a.id!r} and {b.id!r} spans the other. Compare their AIC."
            notices.append(Notice(code="not_nested", detail=detail))
        test = {
            "df": df,
            "nested": nested,
            "statistic": defined(statistic),
            "p_value": defined(p_value),
        }
        rows.append(_row(b).model_copy(update=test))
    return Comparison(rows=rows, warnings=notices)


def _misfit(model: Model, scale: float) -> float:
    """Deviances at different values of theta or power do not compare, but likelihoods do."""
    found = model.summary.statistics
    if model.family.estimates and found.log_likelihood is not None:
        return -2 * found.log_likelihood * scale
    return found.deviance


def _row(entrant: Entrant) -> ComparisonRow:
    found = entrant.model.summary.statistics
    return ComparisonRow(
        model=entrant.id,
        residual_df=entrant.model.comparison_df,
        deviance=found.deviance,
        aic=found.aic,
        df=None,
        nested=None,
        statistic=None,
        p_value=None,
    )


def _difference(a: Sample, b: Sample) -> str | None:
    """How two models' data differ, if they do."""
    if a.outcome.spec.family != b.outcome.spec.family:
        return f"have different families: {a.outcome.spec.family} and {b.outcome.spec.family}"
    if len(a.rows) != len(b.rows):
        return (
            f"used different rows: {len(a.rows):,} and {len(b.rows):,}. Fit both on the same rows, "
            "those that lack none of either's values"
        )
    if _gaps(a, b, itemgetter(Role.RESPONSE)).any():
        names = (sample.outcome.spec.outcome.column for sample in (a, b))
        return "used different responses or rows: the values of {!r} and {!r} differ".format(*names)
    if a.outcome.series or b.outcome.series:
        return "include one with ar1, which has no test of deviances. Compare their AIC"
    if _gaps(a, b, lambda batch: Observations.of(batch).weights).any():
        return "have different weights"
    features = {*(a.outcome.spec.features or ()), *(b.outcome.spec.features or ())}
    for name in sorted(a.training.covariates.keys() & b.training.covariates.keys() - features):
        if _gaps(a, b, itemgetter(name)).any():
            return f"used different rows: their values of {name!r} differ"
    return None


def _have_like_links(a: Sample, b: Sample) -> bool:
    """Whether they have one link, and offsets that differ by at most a constant."""
    gaps = _gaps(a, b, lambda batch: Observations.of(batch).shifted(np.zeros(1)))
    return a.outcome.spec.link == b.outcome.spec.link and bool(np.ptp(gaps) < 1e-9)


def _gaps(a: Sample, b: Sample, read: Callable[[Batch], Floats]) -> Floats:
    """The least and greatest differences in a column, row by row, in each part."""
    other = b.rows.by_place().sources

    def gaps(part: Rows) -> tuple[float, float]:
        differences = read(part.whole()) - read(Rows(other, part.index).whole())
        return differences.min(), differences.max()

    return np.array(list(a.rows.by_place().map(gaps)))
