"""Choosing among candidates."""

import numpy as np
import pytest

from tests.fitting.calls import cross_validate, fit, term, warning_codes
from tests.fitting.samples import folded_sample

DATA = folded_sample(1)
OPEN = {
    "natural spline": ("natural_spline", "df", [1, 4], {}),
    "spline": ("spline", "n_knots", [0, 3], {}),
    "polynomial": ("polynomial", "degree", [1, 3], {}),
    "step": ("step", "bins", [2, 6], {}),
    "fourier": ("fourier", "harmonics", [1, 3], {"period": 2}),
    "smoothing spline": ("smooth", "df", [1, 4], {}),
    "local": ("local", "span", [0.9, 0.4], {}),
}


@pytest.mark.parametrize("response", ["y", "event"])
@pytest.mark.parametrize(("kind", "field", "values", "rest"), OPEN.values(), ids=OPEN)
def test_a_candidates_score_is_its_cross_validated_deviance(kind, field, values, rest, response):
    folds = {"folds": 3, "seed": 5}
    model = fit(DATA, term(kind, **{field: values}, **rest), response=response, cv=folds)
    singles = [fit(DATA, term(kind, **{field: v}, **rest), response=response) for v in values]
    scores = [cross_validate(single, DATA, **folds).mean_deviance for single in singles]
    selection, best = model.summary.terms[0].selection, int(np.argmin(scores))
    assert selection.scores == pytest.approx(scores, rel=1e-7)
    assert selection.chosen == values[best]
    assert model.summary.spec == singles[best].summary.spec


def test_a_scores_standard_error_is_that_of_the_mean_of_equal_folds():
    selection = fit(DATA, term("polynomial", degree=[3])).summary.terms[0].selection
    folds = cross_validate(fit(DATA, term("polynomial", degree=3)), DATA).by_fold
    assert selection.se == pytest.approx([np.std([f.mse for f in folds], ddof=1) / np.sqrt(10)])


def test_each_open_term_is_best_with_the_others_at_their_choices():
    x, z = DATA["x"], DATA["z"]
    data = DATA | {"y": DATA["y"] + z**3 + 5 * x**2}
    open_terms = [term("natural_spline", df="auto"), term("polynomial", "z", degree="auto")]
    summary = fit(data, *open_terms).summary
    fixed = [term.model_dump() for term in summary.spec.terms]
    assert summary.spec.terms[1].degree >= 3
    for index, together in enumerate(summary.terms):
        alone = fit(data, *fixed[:index], open_terms[index], *fixed[index + 1 :])
        assert alone.summary.terms[index].selection == together.selection


def test_a_candidate_that_the_data_cannot_carry_has_no_score():
    data = DATA | {"x": np.round(DATA["x"] * 4)}
    summary = fit(data, term("smooth", df=[2, 9])).summary
    assert summary.terms[0].selection.scores[1] is None
    assert summary.terms[0].selection.chosen == 2
    assert "candidate_skipped" in warning_codes(summary)


def test_a_candidate_that_is_cut_down_never_beats_the_one_it_equals():
    x = np.round(DATA["x"] * 3)
    data = DATA | {"x": x, "y": DATA["y"] + 5 * (x == 1)}
    assert fit(data, term("polynomial", degree=[6, 3])).summary.terms[0].selection.chosen == 3
