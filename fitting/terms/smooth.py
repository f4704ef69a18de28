"""A penalized cubic regression spline (Wood 2017, section 5.3.1)."""

import numpy as np

from fitting.arrays import Floats
from fitting.bases.bsplines import bsplines
from fitting.bases.pieces import Pieces
from fitting.terms.term import Term, reduced
from fitting.training import Training
from schemas.limits import require_within
from schemas.terms import Smooth

FIRST_K = 20
"""Where the search for a large enough basis starts."""
_FEW_VALUES = 10
"""A default `k` is cut without a word unless the column has fewer values than this."""


def smooth(spec: Smooth, training: Training) -> Term:
    covariate = training.number(spec.column)
    require_within(training.limits.max_basis_size, spec.k or 0, f"The k on {spec.column!r}")
    distinct = len(covariate.profile.distinct)
    knots = covariate.profile.spread(min(spec.k or FIRST_K, distinct))
    cubics = bsplines(spec.column, knots, 3)
    from_values, root = _natural_interpolant(cubics, knots)

    _, singular, wiggles = np.linalg.svd(root, full_matrices=False)
    line = (knots - knots.mean()) / np.ptp(knots)
    notices = reduced(
        spec.column,
        f"{spec.column!r} has only {distinct} distinct values, so its smooth has that many knots.",
    )
    return Term(
        spec.model_copy(update={"k": max(len(knots), 3)}),
        cubics.continued(knots[0], knots[-1], order=1),
        from_values @ np.column_stack([line, wiggles.T]),
        penalties=(np.r_[0, singular**2],) if len(singular) else (),
        landmarks={"knots": covariate.axis.positions(knots)},
        notices=notices if distinct < (spec.k or _FEW_VALUES) else (),
    )


def _natural_interpolant(cubics: Pieces, knots: Floats) -> tuple[Floats, Floats]:
    """From a natural spline's values v at the knots: its B-spline weights, and R with |Rv|² = ∫f″².

    The integral is over the range rescaled to a length of 1.
    """
    count, span = len(knots), np.ptp(knots)
    value, _, curvature, _ = cubics.derivatives(knots)
    ends = curvature[[0, -1]] / np.abs(curvature[[0, -1]]).max(axis=1, keepdims=True)
    from_values = np.linalg.solve(np.vstack([value, ends]), np.eye(count + 2, count))

    gaps = np.diff(knots) / span
    slopes = np.diff(np.eye(count), axis=0) / gaps[:, None]
    overlap = np.diag((gaps[:-1] + gaps[1:]) / 3)
    overlap[np.arange(1, count - 2), np.arange(count - 3)] = gaps[1:-1] / 6
    return from_values, np.linalg.solve(np.linalg.cholesky(overlap), np.diff(slopes, axis=0))
