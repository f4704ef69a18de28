"""Folds, candidates and filters that cannot give a sound score are refused, with the cause."""

import numpy as np
import pytest

from schemas.errors import InputError
from tests.fitting.calls import cross_validate, evaluate, fit, term
from tests.fitting.samples import folded_sample

DATA = folded_sample(0, rows=80)
IN_ONE_FOLD = DATA["fold"] == 2
DATA |= {
    "shop": np.where(IN_ONE_FOLD & (DATA["z"] > 0), "kiosk", DATA["group"]),
    "late": np.where(DATA["time"] > 45, "kiosk", DATA["group"]),
    "single": np.where(np.arange(80) == 33, "kiosk", DATA["group"]),
    "rare": IN_ONE_FOLD & (DATA["z"] > 0),
    "class": np.where(IN_ONE_FOLD & (DATA["z"] > 0), "odd", DATA["kind"]),
    "spike": np.where(IN_ONE_FOLD, DATA["z"], 0),
    "few": np.round(DATA["x"] * 3),
    "same": np.zeros(80),
    "gap": np.array([*DATA["fold"][:79].tolist(), None]),
}
BY_COLUMN = {"fold_column": "fold"}
NOTHING = [{"column": "x", "op": ">", "value": 7}]

FOLDS = {
    "more folds than rows": ([], "y", {"folds": 81}, "81 folds.*80 rows"),
    "a level in one fold": ([term("factor", "shop")], "y", BY_COLUMN, "fold 2.*'shop'.*kiosk"),
    "a level of one row": ([term("factor", "single")], "y", {"folds": "loo"}, "Row 33"),
    "a level that comes late": (
        [term("factor", "late")],
        "y",
        {"folds": 3, "time_column": "time"},
        "kiosk",
    ),
    "all events in one fold": ([], "rare", BY_COLUMN, "fold 2.*'rare'"),
    "a class in one fold": ([], "class", BY_COLUMN, "fold 2.*odd"),
    "a column that varies in one fold": ([term("linear", "spike")], "y", BY_COLUMN, "'spike'"),
    "one fold": ([], "y", {"fold_column": "same"}, "'same'"),
    "a row with no fold": ([], "y", {"fold_column": "gap"}, "'gap'.*row 79"),
    "too few times": ([], "y", {"folds": 5, "time_column": "few"}, "'few'"),
}
each_fault = pytest.mark.parametrize(
    ("terms", "response", "folds", "cause"), FOLDS.values(), ids=FOLDS
)

FITS = {
    "no candidate that fits": (term("smooth", "few", df=[6, 9]), {}, "'few'"),
    "a span within one tied value": (term("local", "few", span=0.1), {}, "span.*'few'"),
    "a span of too few values": (term("local", "few", span=0.6, degree=2), {}, "span.*'few'"),
    "a span of one row": (term("local", span=0.01), {}, "span.*'x'"),
    "a filter that leaves nothing": (term("linear"), {"where": NOTHING}, "where"),
    "folds with nothing to choose": (term("linear"), {"cv": {"folds": 5}}, "cv"),
}


@each_fault
def test_cross_validation_is_refused_for(terms, response, folds, cause):
    model = fit(DATA, term("linear"), *terms, response=response)
    with pytest.raises(InputError, match=cause):
        cross_validate(model, DATA, **folds)


@each_fault
def test_a_search_is_refused_for(terms, response, folds, cause):
    with pytest.raises(InputError, match=cause):
        fit(DATA, term("polynomial", degree=[1, 2]), *terms, response=response, cv=folds)


@pytest.mark.parametrize(("curve", "options", "cause"), FITS.values(), ids=FITS)
def test_a_fit_is_refused_for(curve, options, cause):
    with pytest.raises(InputError, match=cause):
        fit(DATA, curve, **options)


def test_no_rows_are_not_scored():
    with pytest.raises(InputError, match="where"):
        evaluate(fit(DATA, term("linear")), DATA, where=NOTHING)


def test_one_class_has_no_auc_and_one_value_no_r_squared():
    classifier, line = (fit(DATA, term("linear"), response=name) for name in ("event", "y"))
    assert evaluate(classifier, DATA | {"event": np.ones(80, bool)}).auc is None
    assert evaluate(line, DATA | {"y": DATA["same"]}).r_squared is None
