"""What `/basis` gives is enough to rebuild a term's effect."""

import numpy as np
import pytest
from numpy.polynomial.polynomial import polyval

from tests.fitting.calls import basis, fit, interaction, partial_effect, term
from tests.fitting.samples import CURVES, OTHERS, folded_sample

DATA = folded_sample(0)
LINE, GROUP = term("linear"), term("factor", "group")
MODELS = {name: ([curve, *OTHERS], "x") for name, curve in CURVES.items()} | {
    "fourier": ([term("fourier", period=1, harmonics=2)], "x"),
    "factor": ([LINE, GROUP], "group"),
    "a complete interaction": ([LINE, GROUP, interaction(LINE, GROUP)], "x:group"),
    "a line beside its interaction": ([LINE, GROUP, interaction(LINE, GROUP)], "x"),
    "an interaction alone": ([interaction(term("natural_spline", df=2), GROUP)], "x:group"),
    "a partly aliased polynomial": ([LINE, term("polynomial", degree=3)], "x_2"),
}


@pytest.mark.parametrize(("terms", "name"), MODELS.values(), ids=MODELS)
def test_the_functions_times_their_coefficients_are_the_effect(terms, name):
    model = fit(DATA, *terms)
    parts = basis(model, name)
    total = parts.constant + sum(f.coefficient * np.array(f.values) for f in parts.functions)
    np.testing.assert_allclose(total, partial_effect(model, name).effect, atol=1e-9)


def test_each_class_has_its_own_coefficients():
    model = fit(DATA, term("spline", df=5), response="kind")
    parts, effects = basis(model, "x"), partial_effect(model, "x").effect
    assert list(effects) == ["low", "middle", "top"]
    for kind, effect in effects.items():
        total = sum(f.coefficient[kind] * np.array(f.values) for f in parts.functions)
        np.testing.assert_allclose(parts.constant[kind] + total, effect, atol=1e-9)


@pytest.mark.parametrize("curve", [name for name in CURVES if name != "Daubechies"])
def test_the_regions_tile_the_range_and_their_polynomials_are_the_effect(curve):
    model = fit(DATA, CURVES[curve], *OTHERS)
    regions = basis(model, "x").regions
    starts, ends = [r.start for r in regions], [r.end for r in regions]
    assert [*starts, DATA["x"].max()] == [DATA["x"].min(), *ends]
    x = np.linspace(starts, ends, 7, axis=1)[:, 1:-1]
    effect = np.reshape(partial_effect(model, "x", at={"x": x.ravel().tolist()}).effect, x.shape)
    for region, inside, expected in zip(regions, x, effect, strict=True):
        local = polyval(inside - region.start, region.local_coefficients)
        np.testing.assert_allclose(local, expected, atol=1e-9)
        np.testing.assert_allclose(polyval(inside, region.coefficients), expected, atol=1e-8)
