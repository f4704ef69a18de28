"""However a fold is computed, its score is that of a fit which never saw its rows."""

import numpy as np
import pytest

from tests.fitting.calls import cross_validate, evaluate, fit, interaction, term
from tests.fitting.samples import folded_sample, take

# With every value in every fold, a fit on fewer rows has the same knots as one on all of them.
DATA = folded_sample(0, rows=800)
DATA |= {"x": np.minimum(np.round(DATA["x"] * 12), 10) / 12}
LINE, GROUP = term("linear"), term("factor", "group")
TERMS = {
    "a spline": [term("spline", knots=[0.3, 0.6]), GROUP],
    "an interaction": [LINE, GROUP, interaction(LINE, GROUP)],
    "a smooth": [term("smooth", k=8), GROUP],
    "a smoothing spline": [term("smooth", df=3), GROUP],
}


def refit_score(terms, learn, test, data=DATA, **options):
    return evaluate(fit(take(data, learn), *terms, **options), take(data, test)).mean_deviance


@pytest.mark.parametrize("response", ["y", "event", "kind"])
@pytest.mark.parametrize("name", TERMS)
def test_a_folds_score_is_that_of_a_direct_refit(name, response):
    model = fit(DATA, *TERMS[name], response=response)
    found = cross_validate(model, DATA, fold_column="fold")
    held = [DATA["fold"] == fold.fold for fold in found.by_fold]
    direct = [refit_score(TERMS[name], ~rows, rows, response=response) for rows in held]
    closeness = 1e-4 if name == "a smooth" else 1e-6
    assert [fold.mean_deviance for fold in found.by_fold] == pytest.approx(direct, rel=closeness)
    pooled = np.average(direct, weights=np.sum(held, axis=1))
    assert found.mean_deviance == pytest.approx(pooled, rel=closeness)


def test_a_huge_outlier_in_one_fold_does_not_spoil_the_fit_on_the_others():
    data = DATA | {"y": np.append(1e9, DATA["y"][1:])}
    terms, held = TERMS["a spline"], data["fold"] == data["fold"][0]
    found = cross_validate(fit(data, *terms), data, fold_column="fold").by_fold[data["fold"][0]]
    direct = evaluate(fit(take(data, ~held), *terms), take(data, held))
    assert found.mae == pytest.approx(direct.mae, abs=1e-4)


@pytest.mark.parametrize("response", ["y", "event"])
def test_each_fold_makes_the_choice_anew_without_its_own_rows(response):
    # Only the first fold is curved, so it alone wants a parabola, and must not get one.
    curved = DATA["fold"] == 0
    y = 60 * curved * (DATA["x"] - 0.4) ** 2 + np.random.default_rng(1).normal(size=800)
    data = DATA | {"y": y, "event": y > 1, "inner": np.arange(800) % 5}
    terms = [term("polynomial", degree=[1, 2])]
    options = {"response": response, "cv": {"fold_column": "inner"}}
    model = fit(data, *terms, **options)
    assert model.summary.spec.terms[0].degree == 2
    assert fit(take(data, ~curved), *terms, **options).summary.spec.terms[0].degree == 1
    for fold in cross_validate(model, data, fold_column="fold").by_fold:
        held = data["fold"] == fold.fold
        direct = refit_score(terms, ~held, held, data, **options)
        assert fold.mean_deviance == pytest.approx(direct, rel=1e-6)


def test_leaving_one_out_is_a_fold_for_each_row():
    data = take(DATA, slice(60)) | {"row": np.arange(60)}
    model = fit(data, *TERMS["a spline"])
    expected = cross_validate(model, data, fold_column="row").mse
    assert cross_validate(model, data, folds="loo").mse == pytest.approx(expected, rel=1e-9)


def test_forward_folds_learn_from_earlier_times_alone():
    terms = [term("polynomial", "time", degree=3), term("natural_spline", "z", df=3)]
    found = cross_validate(fit(DATA, *terms), DATA, folds=4, time_column="time")
    times, end = np.sort(DATA["time"]), 800 - found.rows
    for fold in found.by_fold:
        start, end = end, end + fold.rows
        assert times[start - 1] < times[start]
        earlier = DATA["time"] < times[start]
        direct = refit_score(terms, earlier, ~earlier & (DATA["time"] <= times[end - 1]))
        assert fold.mean_deviance == pytest.approx(direct, rel=1e-9)


def test_the_seed_settles_the_folds():
    model = fit(DATA, LINE)
    first, again, other = (cross_validate(model, DATA, folds=7, seed=seed) for seed in (3, 3, 4))
    assert first == again
    assert first.mse != other.mse
    assert {fold.rows for fold in first.by_fold} == {114, 115}


@pytest.mark.parametrize("seed", range(3))
def test_each_fold_gets_its_share_of_a_rare_class(seed):
    data = DATA | {"event": np.arange(800) < 10}
    found = cross_validate(fit(data, LINE, response="event"), data, folds=10, seed=seed)
    assert [fold.accuracy for fold in found.by_fold] == pytest.approx([79 / 80] * 10)
