from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fitting.calls import fit, link_band, partial_effect, predict, term, warning_codes
from tests.fitting.samples import CURVES, OTHERS, quick, responses, sample, take

DATA = sample(0)
BEYOND = DATA | {"x": 1.4 * DATA["x"] - 0.2}

each_curve = pytest.mark.parametrize("curve", CURVES)


@cache
def fitted(curve, response="y"):
    return fit(DATA, CURVES[curve], *OTHERS, response=response)


@each_curve
@quick
@given(
    responses,
    st.lists(st.integers(0, 599), min_size=1, max_size=9),
    st.sampled_from(["linear", "extend", "clamp"]),
)
def test_a_rows_answer_does_not_depend_on_its_batch(curve, response, rows, extrapolation):
    model = fitted(curve, response)
    options = {"interval": "confidence", "contributions": True, "extrapolation": extrapolation}
    whole, part = predict(model, BEYOND, **options), predict(model, take(BEYOND, rows), **options)
    for field in ("prediction", "se", "lower", "upper"):
        assert np.array_equal(getattr(part, field), getattr(whole, field)[rows]), field
    assert np.array_equal(part.contributions["x"], whole.contributions["x"][rows])


@each_curve
@pytest.mark.parametrize("response", ["y", "event"])
def test_contributions_are_centred_and_sum_to_the_prediction(curve, response):
    model = fitted(curve, response)
    trained = predict(model, DATA, scale="link", contributions=True)
    for effect in trained.contributions.values():
        assert effect.mean() == pytest.approx(0, abs=1e-10)
    answer = predict(model, BEYOND, scale="link", contributions=True)
    total = answer.baseline + sum(answer.contributions.values())
    np.testing.assert_allclose(total, answer.prediction, atol=1e-10)


@each_curve
def test_extrapolated_lists_exactly_the_rows_outside_the_range(curve):
    outside = (BEYOND["x"] < DATA["x"].min()) | (BEYOND["x"] > DATA["x"].max())
    assert predict(fitted(curve), BEYOND).extrapolated.tolist() == np.flatnonzero(outside).tolist()
    assert predict(fitted(curve), DATA, extrapolation="error").extrapolated.size == 0


@pytest.mark.parametrize(
    ("column", "value", "option", "code"),
    [
        ("x", None, "on_missing", "missing_values"),
        ("group", None, "on_missing", "missing_values"),
        ("group", "new", "on_unseen", "unseen_level"),
    ],
)
def test_a_null_answer_leaves_the_other_rows_alone(column, value, option, code):
    model, rows = fitted("smooth", "event"), take(DATA, slice(3))
    spoiled = rows | {column: [rows[column][0].item(), value, rows[column][2].item()]}
    whole, answer = link_band(model, rows), link_band(model, spoiled, **{option: "null"})
    for field in ("prediction", "se", "lower", "upper"):
        expected = getattr(whole, field) * [1, np.nan, 1]
        assert np.array_equal(getattr(answer, field), expected, equal_nan=True), field
    assert answer.classes.tolist()[1] is None
    assert warning_codes(answer) == {code}
    assert answer.warnings[0].rows == [1]


def test_the_class_is_the_likelier_one():
    answer = predict(fitted("spline", "event"), DATA)
    assert answer.classes.tolist() == (answer.prediction > 0.5).tolist()


def test_a_default_grid_spans_the_range_or_the_levels():
    model = fitted("smooth")
    expected = np.linspace(DATA["x"].min(), DATA["x"].max(), 100)
    np.testing.assert_allclose(partial_effect(model, "x").at["x"], expected)
    assert partial_effect(model, "x").extrapolated == []
    assert partial_effect(model, "group").at == {"group": ["a", "b", "c"]}


@pytest.mark.parametrize("curve", [term("linear"), term("spline", df=5), term("smooth")])
def test_data_without_noise_are_reproduced(curve):
    exact = DATA | {"y": 3 - 2 * DATA["x"]}
    np.testing.assert_allclose(predict(fit(exact, curve), exact).prediction, exact["y"], atol=1e-8)
