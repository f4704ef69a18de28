"""Whether a smooth's basis limits the fit, and a larger `k` where none was given."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from fitting.arrays import Floats
from fitting.block import spans
from fitting.data.observations import Observations
from fitting.data.ordering import stretches
from fitting.data.rows import Rows
from fitting.data.training import Covariate, Training
from fitting.estimate import Estimate
from fitting.inference.residuals import autocorrelation, is_autocorrelated, pearson_residuals
from fitting.kernels.columns import add_by_bin
from fitting.kernels.pieces import locate
from fitting.pairs import on_diagonal
from fitting.terms.smooth import largest_k
from schemas import terms
from schemas.diagnostics import BasisCheck

_BINS = 1024
_ROWS_PER_KNOT = 4
_CROWDED = 0.8
"""A smooth that spends this share of its basis is held back by it."""
_SURPRISE = 5e-4
_GLANCE = 1 << 15
"""The rows that show whether residuals are autocorrelated."""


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
    covariates = [training.covariates[estimate.terms[index].spec.reads[0]] for index in indices]
    binned = _binned_residuals(estimate, covariates) if indices else ()
    edf = 1 - fit.penalty * fit.minimum.inverse.diagonal() if indices else np.empty(0)
    rho = max(fit.problem.series.rho, 0) if fit.problem.series else 0
    checks = {}
    for index, covariate, sums in zip(indices, covariates, binned, strict=True):
        k = _k(estimate.terms[index].spec)
        own = np.concatenate([each[1:] for each in fit.problem.places(places[index])])
        spent = [edf[curve].mean() for curve in fit.problem.penalties > 0 if curve[own].sum() > 2]
        spare = float(edf[places[index]].sum()) if estimate.terms[index].is_centred else 0
        p_value = min(_pattern(each, k, spare, fit.scale * (1 + rho) / (1 - rho)) for each in sums)
        is_limited = max(spent, default=0) > _CROWDED or p_value < _SURPRISE
        if is_limited and (whitened := _pattern_beyond_memory(estimate, covariate, k)) is not None:
            p_value, is_limited = whitened, whitened < _SURPRISE
        has_room = k < len(covariate.profile.distinct)
        checks[index] = BasisCheck(k=k, p_value=p_value, is_limited=bool(is_limited and has_room))
    return checks


def _k(spec: terms.Term) -> int:
    assert isinstance(spec, terms.Smooth)
    return spec.k or 0


def _bin_edges(covariate: Covariate) -> Floats:
    count = min(_BINS, 1 << len(covariate.profile.distinct).bit_length())
    return covariate.profile.spread(count + 1)[1:-1].copy()


def _binned_residuals(estimate: Estimate, covariates: Sequence[Covariate]) -> list[Floats]:
    """For each covariate (m, bins, 3): the sums of the scores, their squares and the weights."""
    problem, family = estimate.problem, estimate.problem.family.fisher
    raw = problem.raw(estimate.fit.minimum.coefficients)
    own = np.flatnonzero(on_diagonal(len(raw)))
    design, names = problem.design, [covariate.name for covariate in covariates]
    edges = [_bin_edges(covariate) for covariate in covariates]

    def over(part: Rows) -> Floats:
        sums = np.zeros((len(edges), len(raw), _BINS, 3))
        for runs, batch in design.batches(part):
            _, scores, weights = family.working(Observations.of(batch), runs.times(raw))
            for name, borders, totals in zip(names, edges, sums, strict=True):
                bins = locate(batch[name], borders)
                for score, place, total in zip(scores, own, totals, strict=True):
                    add_by_bin(bins, score, weights[place], total)
        return sums

    return [
        sums[:, : len(each) + 1] for sums, each in zip(problem.rows.total(over), edges, strict=True)
    ]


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


def _pattern_beyond_memory(estimate: Estimate, covariate: Covariate, k: int) -> float | None:
    """Where the residuals are autocorrelated along the column, the test after whitening them.

    A missed curve also makes neighbours alike, but hardly shows in their differences, whose own
    correlation is -(1 - rho) / 2 for AR(1) noise. So rho is taken no higher than that allows.
    """
    problem, profile = estimate.problem, covariate.profile
    if profile.tally and len(profile.distinct) < len(profile.rows) / 2:
        return None
    edges, rho = _bin_edges(covariate), None
    sums = np.zeros((len(edges) + 1, 3))
    for rows, order in stretches(problem.rows, profile, _GLANCE):
        residuals = pearson_residuals(problem, estimate.fit.minimum.coefficients, rows)[order]
        if rho is None:
            by_differences = 1 + 2 * autocorrelation(np.diff(residuals))
            if not is_autocorrelated(by_differences / 1.5, len(rows)):
                return None
            rho = min(autocorrelation(residuals), by_differences + 4 / np.sqrt(len(rows)))
        bins = locate(rows.column(covariate.name)[order][1:], edges)
        add_by_bin(bins, residuals[1:] - rho * residuals[:-1], np.ones(len(bins)), sums)
    total, squares, count = sums.sum(axis=0)
    return _pattern(sums, k, 0, squares / count - (total / count) ** 2)
