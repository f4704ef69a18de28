"""A polynomial in each region, joined as smoothly as asked."""

import numpy as np

from fitting.bases.bsplines import bsplines
from fitting.data.training import Training
from fitting.terms.knots import place_knots
from fitting.terms.powers import in_powers
from fitting.terms.term import Term
from schemas.limits import require_within
from schemas.terms import Piecewise, chosen


def piecewise(spec: Piecewise, training: Training) -> Term:
    covariate, limits, degree = training.number(spec.column), training.limits, chosen(spec.degree)
    wanted = chosen(spec.n_knots or 0) if spec.knots is None else spec.knots
    knots = place_knots(covariate, wanted, spec.placement)
    jumps = range(0 if spec.continuity is None else spec.continuity + 1, degree + 1)
    size = degree + len(jumps) * len(knots.interior)
    require_within(limits.max_coefficients, size, f"The number of coefficients on {spec.column!r}")
    basis = bsplines(spec.column, knots.edges, degree, multiplicity=len(jumps))
    map = np.eye(basis.size)[:, 1:]
    return Term(
        spec.model_copy(update={"placement": knots.placement}),
        basis.closed(spec.closed),
        map,
        in_powers(covariate.axis, basis, map, jumps),
        landmarks={"knots": covariate.axis.positions(knots.interior)},
        notices=knots.notices,
    )
