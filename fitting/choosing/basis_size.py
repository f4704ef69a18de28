"""Whether a smooth's basis limits the fit, and a larger `k` where none was given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from fitting.arrays import Batch, Floats
from fitting.block import spans
from fitting.data.observations import Observations
from fitting.data.ordering import stretches
from fitting.data.profile import Profile
from fitting.data.rows import Rows
from fitting.data.training import Training
from fitting.estimate import Estimate
from fitting.inference.residuals import autocorrelation, is_autocorrelated, pearson_residuals
from fitting.kernels.columns import add_by_bin
from fitting.kernels.pieces import locate
from fitting.pairs import on_diagonal
from fitting.terms.smooth import largest_k
from fitting.terms.term import Term
from schemas import terms
from schemas.diagnostics import BasisCheck

_BINS = 1024
_ROWS_PER_KNOT = 4
_CROWDED = 0.8
"""A smooth that spends this share of its basis is held back by it."""
_SURPRISE = 5e-4
_GLANCE = 1 << 15
"""The rows that show whether residuals are autocorrelated."""


@dataclass(frozen=True)
class _Bins:
    """Narrow stretches of a smooth's column, in which a larger basis could follow the residuals."""

    column: str
    edges: Floats
    by: str | None
    """A number that multiplies the smooth, and so anything that the smooth could add."""

    @staticmethod
    def of(term: Term, training: Training) -> "_Bins":
        spec = term.spec
        assert isinstance(spec, terms.Smooth)
        profile = training.covariates[spec.column].profile
        edges = profile.spread(min(_BINS, 1 << len(profile.distinct).bit_length()) + 1)[1:-1]
        return _Bins(spec.column, edges, None if spec.by in term.factors else spec.by)

    def add(self, batch: Batch, scores: Floats, weights: Floats, sums: Floats) -> None:
        """Add (m, rows) of each to `sums` (m, bins, 3)."""
        if self.by is not None:
            scores, weights = scores * batch[self.by], weights * batch[self.by] ** 2
        places = locate(batch[self.column], self.edges)
        for each in zip(scores, weights, sums, strict=True):
            add_by_bin(places, *each)


def enlarge(asked: Sequence[terms.Term], estimate: Estimate, training: Training) -> dict[int, int]:
    """A larger `k`, by the term's index, for each smooth without one whose basis limits the fit."""
    most = min(training.limits.max_basis_size, len(estimate.problem.rows) // _ROWS_PER_KNOT)
    larger: dict[int, int] = {}
    for index, (spec, term) in enumerate(zip(asked, estimate.terms, strict=True)):
        if isinstance(spec, terms.Smooth) and spec.k is None and spec.df is None:
            k = _k(term.spec)
            room = min(2 * k, most, largest_k(spec, training.covariates[spec.column]))
            larger |= {index: room} if room > k else {}
    checks = check_bases(estimate, training, list(larger))
    return {index: k for index, k in larger.items() if checks[index].is_limited}


def check_bases(
    estimate: Estimate, training: Training, indices: list[int]
) -> dict[int, BasisCheck]:
    """For the smooths at these indices, judged before any shape is imposed."""
    fit, places = estimate.fit, spans(estimate.blocks)
    binnings = [_Bins.of(estimate.terms[index], training) for index in indices]
    binned = _binned_residuals(estimate, binnings) if indices else ()
    edf = 1 - fit.penalty * fit.minimum.inverse.diagonal() if indices else np.empty(0)
    rho = max(fit.problem.series.rho, 0) if fit.problem.series else 0
    checks = {}
    for index, bins, sums in zip(indices, binnings, binned, strict=True):
        k, profile = _k(estimate.terms[index].spec), training.covariates[bins.column].profile
        own = np.concatenate([each[1:] for each in fit.problem.places(places[index])])
        spent = [edf[curve].mean() for curve in fit.problem.penalties > 0 if curve[own].sum() > 2]
        spare = float(edf[places[index]].sum()) if estimate.terms[index].is_centred else 0
        p_value = min(_pattern(each, k, spare, fit.scale * (1 + rho) / (1 - rho)) for each in sums)
        is_limited = max(spent, default=0) > _CROWDED or p_value < _SURPRISE
        if is_limited and (whitened := _whitened_pattern(estimate, bins, profile, k)) is not None:
            p_value, is_limited = whitened, whitened < _SURPRISE
        has_room = k < len(profile.distinct)
        checks[index] = BasisCheck(k=k, p_value=p_value, is_limited=bool(is_limited and has_room))
    return checks


def _k(spec: terms.Term) -> int:
    assert isinstance(spec, terms.Smooth)
    return spec.k or 0


def _binned_residuals(estimate: Estimate, binnings: Sequence[_Bins]) -> list[Floats]:
    """For each binning (m, bins, 3): the sums of the scores, their squares and the weights."""
    problem, family = estimate.problem, estimate.problem.family.fisher
    raw = problem.raw(estimate.fit.minimum.coefficients)
    own = np.flatnonzero(on_diagonal(len(raw)))
    design = problem.design

    def over(part: Rows) -> Floats:
        sums = np.zeros((len(binnings), len(raw), _BINS, 3))
        for runs, batch in design.batches(part):
            _, scores, weights = family.working(Observations.of(batch), runs.times(raw))
            for bins, totals in zip(binnings, sums, strict=True):
                bins.add(batch, scores, weights[own], totals)
        return sums

    totals = zip(problem.rows.total(over), binnings, strict=True)
    return [sums[:, : len(bins.edges) + 1] for sums, bins in totals]


def _pattern(sums: Floats, k: int, edf: float, scale: float) -> float:
    """The p-value for the residuals' means being alike among bins, at each width finer than the
    knots', with Bonferroni's allowance for the number of widths.

    A bin's variance is the larger of the model's and its own, so that uneven noise is no pattern.
    """
    p_values = []
    while len(sums) > k:
        score, squares, weight = sums[sums[:, 2] > 0].T
        if len(score) > edf + 1:
            p_values.append(
                chdtrc(len(score) - edf, np.sum(score**2 / np.maximum(squares, scale * weight)))
            )
        sums = sums[::2] + sums[1::2]
    return min(float(np.nan_to_num(min(p_values, default=1), nan=1)) * max(len(p_values), 1), 1.0)


def _whitened_pattern(estimate: Estimate, bins: _Bins, profile: Profile, k: int) -> float | None:
    """Where the residuals are autocorrelated along the column, the test after whitening them.

    A missed curve also makes neighbours alike, but hardly shows in their differences, whose own
    correlation is -(1 - rho) / 2 for AR(1) noise. So rho is taken no higher than that allows.
    """
    if profile.tally and len(profile.distinct) < len(profile.rows) / 2:
        return None
    problem, rho, sums = estimate.problem, None, np.zeros((1, len(bins.edges) + 1, 3))
    for rows, order in stretches(problem.rows, profile, _GLANCE):
        residuals = pearson_residuals(problem, estimate.fit.minimum.coefficients, rows)[order]
        if rho is None:
            by_differences = 1 + 2 * autocorrelation(np.diff(residuals))
            if not is_autocorrelated(by_differences / 1.5, len(rows)):
                return None
            rho = min(autocorrelation(residuals), by_differences + 4 / np.sqrt(len(rows)))
        fresh = (residuals[1:] - rho * residuals[:-1])[None]
        bins.add(rows.at(rows.numbers(order[1:])).whole(), fresh, np.ones_like(fresh), sums)
    total, squares, count = sums[0].sum(axis=0)
    return _pattern(sums[0], k, 0, squares / count - (total / count) ** 2)
