"""A penalized cubic spline, whose smoothness REML chooses or a df fixes."""

import math

import numpy as np

from fitting.arrays import Floats
from fitting.terms.cubic import Cubic
from fitting.terms.term import Term, reduced
from fitting.training import Training
from schemas.errors import InputError
from schemas.limits import require_within
from schemas.terms import Smooth, chosen

FIRST_K = 20
"""Where the search for a large enough basis starts."""
_FEW_VALUES = 10
"""A default `k` is cut without a word unless the column has fewer values than this."""
_SPLINE_KNOTS, _KNOTS_PER_DF = 50, 6
"""With this many knots, a smoothing spline is as good as one with a knot at every value."""


def smooth(spec: Smooth, training: Training) -> Term:
    covariate, limit = training.number(spec.column), training.limits.max_basis_size
    df = None if spec.df is None else chosen(spec.df)
    require_within(limit, max(spec.k or 0, df or 0), f"The k or df on {spec.column!r}")
    distinct = len(covariate.profile.distinct)
    default = FIRST_K if df is None else max(_SPLINE_KNOTS, math.ceil(_KNOTS_PER_DF * df))
    count, profile = min(spec.k or default, distinct, limit), covariate.profile
    knots = profile.spread(count) if df is None else _thinned(profile.distinct, count)
    if df is not None and df > len(knots) - 1:
        raise InputError(
            "too_few_values",
            f"A df of {df:g} on {spec.column!r} needs more than the {len(knots)} knots that its k "
            f"and its {distinct:,} distinct values allow. Lower the df.",
        )
    cubic = Cubic.on(spec.column, knots)
    size = 1 if df == 1 else len(knots) - 1
    notices = reduced(
        spec.column,
        f"{spec.column!r} has only {distinct} distinct values, so its smooth has that many knots.",
    )
    return Term(
        spec.model_copy(update={"k": max(len(knots), 3)}),
        cubic.basis,
        cubic.from_values @ cubic.shapes[:, :size],
        penalties=(cubic.roughness,) if size > 1 else (),
        df=df,
        landmarks={"knots": covariate.axis.positions(knots)},
        notices=notices if distinct < (spec.k or (0 if df else _FEW_VALUES)) else (),
    )


def _thinned(values: Floats, count: int) -> Floats:
    """A smoothing spline's bandwidth goes as the density to the power -1/4, and so does the space
    between these values. Quantiles would leave a long tail too stiff."""
    shares = np.diff(values) ** 0.75
    for _ in range(10):  # No gap, however wide, has use for more than one knot.
        shares = np.minimum(shares, shares.sum() / (count - 1))
    covered, steps = np.append(0, np.cumsum(shares)), np.arange(count)
    places = np.interp(np.linspace(0, covered[-1], count), covered, np.arange(len(values)))
    skipped = np.maximum.accumulate((places + 0.499).astype(np.intp) - steps)
    return values[np.minimum(skipped, len(values) - count) + steps]
