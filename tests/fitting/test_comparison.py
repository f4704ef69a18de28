import numpy as np
import pytest

from schemas.errors import InputError
from tests.fitting.calls import compare, fit, interaction, term, warning_codes
from tests.fitting.samples import sample, take

DATA = sample(0) | {"twice": 2 * sample(0)["x"] + 1}
LINE, GROUP = term("linear"), term("factor", "group")
PAIRS = {
    "a cubic in a spline": ([term("polynomial", degree=3)], [term("spline", df=6)], True),
    "a line in a smooth": ([LINE], [term("smooth", k=8)], True),
    "a line in a local term": ([LINE], [term("local")], True),
    "another name for the column": ([term("linear", "twice")], [term("spline", df=4)], True),
    "a median knot in the quartiles": (
        [term("natural_spline", df=2)],
        [term("natural_spline", df=4)],
        True,
    ),
    "Haar's levels": ([term("wavelet", levels=1)], [term("wavelet", levels=3)], True),
    "one slope in several": ([LINE], [interaction(LINE, GROUP)], True),
    "other knots": ([term("natural_spline", df=3)], [term("natural_spline", df=4)], False),
    "a cubic beside straight tails": (
        [term("polynomial", degree=3)],
        [term("natural_spline", df=8)],
        False,
    ),
    "one name for two columns": ([term("linear", "z", name="x")], [LINE, GROUP], False),
}


@pytest.mark.parametrize(("small", "large", "nested"), PAIRS.values(), ids=PAIRS)
def test_nesting_is_judged_from_the_bases(small, large, nested):
    fits = [(fit(DATA, *terms), DATA) for terms in (small, large)]
    for found in (compare(*fits), compare(*fits[::-1])):
        assert found.rows[1].nested == nested
        assert (found.rows[1].p_value is not None) == nested
        assert warning_codes(found) == (set() if nested else {"not_nested"})


def test_features_of_one_name_are_told_apart():
    fits = [
        (fit(DATA, term("linear", "f"), *more, features={"f": {"op": op, "column": "x"}}), DATA)
        for op, more in [("sqrt", []), ("log1p", [GROUP])]
    ]
    assert compare(*fits).rows[1].nested is False


@pytest.mark.parametrize(
    ("data", "response", "word"),
    [
        (take(DATA, slice(1, None)), "y", "rows"),
        (DATA | {"x": np.roll(DATA["x"], 1)}, "y", "'x'"),
        (DATA, "z", "responses"),
        (DATA, "event", "families"),
    ],
    ids=["fewer rows", "other values", "another response", "another family"],
)
def test_models_of_different_data_are_not_compared(data, response, word):
    with pytest.raises(InputError, match=word):
        compare((fit(DATA, LINE), DATA), (fit(data, LINE, GROUP, response=response), data))
