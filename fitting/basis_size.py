"""Choosing `k` for the smooths that were given none."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from fitting.arrays import Floats
from fitting.block import spans
from fitting.estimate import Estimate
from fitting.kernels.pieces import locate
from fitting.response import Role
from fitting.rows import Rows
from fitting.training import Training
from schemas import terms

_BINS = 1024
_ROWS_PER_KNOT = 4
_CROWDED = 0.8
"""A smooth that spends this share of its basis is held back by it."""
_SURPRISE = 1e-4


def enlarge(asked: Sequence[terms.Term], estimate: Estimate, training: Training) -> dict[int, int]:
    """A larger `k`, by the term's index, for each smooth whose basis limits the fit."""
    posterior, places, room = estimate.posterior, spans(estimate.blocks), {}
    for index, (spec, term) in enumerate(zip(asked, estimate.terms, strict=True)):
        if isinstance(spec, terms.Smooth) and spec.k is None and spec.df is None:
            profile = training.covariates[spec.column].profile
            most = min(
                training.limits.max_basis_size,
                len(profile.distinct),
                len(estimate.problem.rows) // _ROWS_PER_KNOT,
            )
            if (k := len(term.landmarks["knots"])) < most:
                bins = min(_BINS, 1 << (len(profile.distinct) - 1).bit_length())
                room[index] = (spec.column, profile.spread(bins + 1)[1:-1].copy(), k, most)
    if not room:
        return {}

    larger = {}
    residuals = _binned_residuals(
        estimate, [(column, edges) for column, edges, *_ in room.values()]
    )
    for (index, (_, _, k, most)), sums in zip(room.items(), residuals, strict=True):
        edfs = [posterior.edf[own[1:]].sum() for own in estimate.problem.places(places[index])]
        if any(
            edf > _CROWDED * (k - 1) or _has_pattern(binned, k, edf, posterior.scale)
            for edf, binned in zip(edfs, sums, strict=True)
        ):
            larger[index] = min(2 * k, most)
    return larger


def _binned_residuals(estimate: Estimate, binnings: Sequence[tuple[str, Floats]]) -> Floats:
    """(binnings, m, 3, bins): the sums of the scores, of their squares and of the weights."""
    problem = estimate.problem
    raw = problem.raw(estimate.posterior.coefficients)
    own = np.flatnonzero(np.equal(*np.triu_indices(len(raw))))

    def over(part: Rows) -> Floats:
        sums = np.zeros((len(binnings), len(raw), 3, _BINS))
        for runs, batch in problem.design.batches(part):
            _, score, weight = problem.family.working(batch[Role.RESPONSE], runs.times(raw))
            figures = list(zip(score, score**2, weight[own], strict=True))
            for index, (column, edges) in enumerate(binnings):
                bins = locate(batch[column], edges).astype(np.intp) * (_BINS // (len(edges) + 1))
                sums[index] += [
                    [np.bincount(bins, each, _BINS) for each in three] for three in figures
                ]
        return sums

    return problem.rows.total(over)


def _has_pattern(sums: Floats, k: int, edf: float, scale: float) -> bool:
    """Whether the residuals' means differ among bins, at any width finer than the knots'.

    A bin's variance is the larger of the model's and its own, so that uneven noise is no pattern.
    """
    while sums.shape[1] >= k:
        score, squares, weight = sums[:, sums[2] > 0]
        chi_square = np.sum(score**2 / np.maximum(squares, scale * weight))
        if chdtrc(len(score) - edf, chi_square) < _SURPRISE:
            return True
        sums = sums[:, ::2] + sums[:, 1::2]
    return False
