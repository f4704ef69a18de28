"""Where one feature meets another."""

import numpy as np
import pytest

from schemas.errors import InputError
from tests.fitting.calls import basis, compare, fit, partial_effect, shape, term, warning_codes

LOG_X = {"log(x)": {"op": "log", "column": "x"}}


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    x, z, e = random.uniform(0.1, 10, (3, 300))
    g = random.integers(6, size=300)
    return {
        "x": x,
        "twice": 2 * x,
        "z": z,
        "e": e,
        "g": [f"g{level}" for level in g],
        "week": [f"w{number}" for number in range(300)],
        "day": (
            np.datetime64("2024-01-01") + random.integers(10**9, size=300).astype("m8[ms]")
        ).astype(str),
        "y": np.sin(x) + g / 3 + random.normal(size=300),
        "count": random.poisson(e * np.exp(x / 10)),
    }


def test_a_series_is_not_ordered_by_text(data):
    with pytest.raises(InputError, match="'week' is a category"):
        fit(data, term("linear"), ar1={"order_by": "week"})


@pytest.mark.parametrize(("op", "is_nested"), [("log", True), ("sqrt", False)])
def test_offsets_are_compared_by_their_values(data, op, is_nested):
    counts = {"response": "count", "family": "poisson"}
    small = fit(data, term("linear"), exposure="e", **counts)
    features = {"o": {"op": op, "column": "e"}}
    large = fit(data, term("linear"), term("linear", "z"), offset="o", features=features, **counts)
    assert compare((small, data), (large, data)).rows[1].nested is is_nested


def test_regions_of_a_datetime_each_have_their_own_step(data):
    model = fit(data, term("step", "day", bins=7, placement="uniform", closed="right"))
    heights = [region.coefficients[0] for region in basis(model, "day").regions]
    assert heights == pytest.approx(partial_effect(model, "day", grid=15).effect[1::2])


def test_regions_of_a_cycle_cover_one_period(data):
    model = fit(data, term("smooth", basis="cyclic", period=[0, 6], k=7))
    regions = basis(model, "x").regions
    starts = [region.start for region in regions]
    assert starts == pytest.approx(range(6))
    effect = partial_effect(model, "x", at={"x": starts}).effect
    assert [region.local_coefficients[0] for region in regions] == pytest.approx(effect)


def test_a_random_effect_has_no_regions(data):
    assert basis(fit(data, term("random_effect", "g")), "g").regions is None


def test_an_aliased_term_has_no_shape(data):
    with pytest.raises(InputError, match="aliased"):
        shape(fit(data, term("linear"), term("linear", "twice")), "twice")


def test_a_simultaneous_band_takes_no_points(data):
    model = fit(data, term("smooth", "log(x)"), term("linear", "z"), features=LOG_X)
    options = {"kind": "prediction", "band": "simultaneous", "at": {"x": []}}
    assert partial_effect(model, "log(x)", **options).upper == []


def test_a_simultaneous_band_covers_the_range_where_features_follow_the_column(data):
    model = fit(data, term("linear"), term("linear", "log(x)"), features=LOG_X)

    def reach(points):
        found = partial_effect(model, "x", kind="prediction", band="simultaneous", at={"x": points})
        return (found.upper[0] - found.effect[0]) / found.se[0]

    assert reach([5, 5.001]) == pytest.approx(reach([5, 1, 9]), rel=0.01)
    assert reach([5, 5.001]) > 2.5


def test_a_doubtful_origin_is_reported(data):
    model = fit(data, term("linear"), term("random_effect", "g"))
    assert warning_codes(partial_effect(model, "g", relative_to="typo")) == {"unseen_level"}
    assert warning_codes(partial_effect(model, "x", relative_to=50)) == {"extrapolated"}
    with pytest.raises(InputError, match="zz"):
        partial_effect(model, "x", relative_to={"x": 1, "zz": 1})


def test_a_held_column_that_nothing_reads_is_refused(data):
    model = fit(data, term("linear", "log(x)"), term("linear", "z"), features=LOG_X)
    with pytest.raises(InputError, match="Holding 'x' has no effect"):
        partial_effect(model, "z", kind="prediction", hold={"x": 9, "log(x)": 0})
