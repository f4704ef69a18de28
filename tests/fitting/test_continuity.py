"""Each curve is as smooth at its knots as it claims, and no smoother."""

import numpy as np
import pytest
from hypothesis import given
from numpy.polynomial import Polynomial

from tests.fitting.calls import fit, predict, term
from tests.fitting.samples import quick, sample, seeds

KNOTS = [0.25, 0.6]
CLAIMS = [
    *((term("piecewise", knots=KNOTS, degree=d), d, -1) for d in (1, 3)),
    *(
        (term("piecewise", knots=KNOTS, degree=d, continuity=c), d, c)
        for d in (1, 2, 3, 4)
        for c in range(d)
    ),
    *((term("spline", knots=KNOTS, degree=d), d, d - 1) for d in (1, 2, 3, 4)),
    (term("natural_spline", knots=KNOTS), 3, 2),
    (term("smooth", k=5), 3, 2),
]


def derivatives(model, point, reach, degree):
    """The derivatives at `point`, from order 0, of the polynomial piece towards point + reach."""
    offsets = reach * np.linspace(0.05, 1, 12)
    values = predict(model, {"x": point + offsets}, extrapolation="extend").prediction
    piece = Polynomial.fit(offsets, values, degree)
    np.testing.assert_allclose(piece(offsets), values, atol=1e-10)
    return np.array([piece.deriv(order)(0) for order in range(degree + 1)])


@pytest.mark.parametrize(("curve", "degree", "continuity"), CLAIMS)
@quick
@given(seeds)
def test_derivatives_agree_at_knots_up_to_the_claimed_order(curve, degree, continuity, seed):
    data = sample(seed)
    model = fit(data, curve)
    knots = [knot for knot in model.summary.terms[0].knots if 0.1 < knot < 0.9]
    jumps = [
        derivatives(model, knot, 0.08, degree) - derivatives(model, knot, -0.08, degree)
        for knot in knots
    ]
    largest = np.max(np.abs(jumps), axis=0)
    assert (largest[: continuity + 1] < 1e-6).all()
    assert (largest[continuity + 1 :] > 1e-5).all()


@pytest.mark.parametrize("curve", [term("natural_spline", df=4), term("smooth", k=5)])
@quick
@given(seeds)
def test_natural_ends_have_no_curvature_and_go_on_straight(curve, seed):
    data = sample(seed)
    model = fit(data, curve)
    for end, outward in [(data["x"].min(), -0.08), (data["x"].max(), 0.08)]:
        inner, outer = derivatives(model, end, -outward, 3), derivatives(model, end, outward, 3)
        np.testing.assert_allclose(inner[:3], outer[:3], atol=1e-6)
        np.testing.assert_allclose(outer[2:], 0, atol=1e-6)
