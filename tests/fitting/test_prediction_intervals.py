"""A prediction interval covers new responses at about its level."""

import numpy as np
import pytest

from tests.fitting.calls import fit, predict, term, warning_codes
from tests.fitting.responses import DRAWS, drawn, wave


def misses(model, data):
    """`y` may have many rows of responses, each at the same points."""
    answer = predict(
        model, {name: data[name] for name in data.keys() - {"y"}}, interval="prediction", level=0.9
    )
    return np.mean(data["y"] < answer.lower), np.mean(data["y"] > answer.upper)


def fitted_misses(family, curve):
    x = np.linspace(0.01, 0.99, 40)
    y = DRAWS[family](np.random.default_rng(2), np.exp(curve(np.tile(x, (500, 1)))))
    model = fit(drawn(family, curve, 1, 3000), term("smooth", k=10), family=family)
    return misses(model, {"x": x, "y": y})


@pytest.mark.parametrize("family", [name for name in DRAWS if name != "binomial"])
def test_each_tail_holds_its_share_of_new_responses(family):
    """The means are large, so that a count's steps are small."""
    tails = fitted_misses(family, lambda x: 4 + wave(x) / 2)
    assert tails == pytest.approx((0.05, 0.05), abs=0.015)


@pytest.mark.parametrize("family", ["poisson", "negative_binomial", "tweedie"])
def test_small_means_are_covered_at_least_at_the_level_and_from_zero(family):
    below, above = fitted_misses(family, lambda x: wave(x) - 1)
    assert below == 0
    assert 0.01 < above < 0.06


@pytest.mark.parametrize("family", ["gaussian", "poisson", "gamma"])
def test_an_unseen_group_brings_the_variance_between_groups(family):
    random = np.random.default_rng(5)

    def table(groups):
        eta = 3 + random.normal(0, 0.5, groups.max() + 1)[groups]
        mean = eta if family == "gaussian" else np.exp(eta)
        return {"group": groups, "y": DRAWS[family](random, mean)}

    model = fit(table(np.arange(1500) % 150), term("random_effect", "group"), family=family)
    new = table(150 + np.arange(3000))
    assert model.summary.terms[0].sd == pytest.approx(0.5, rel=0.15)
    assert sum(misses(model, new)) == pytest.approx(0.1, abs=0.04)
    assert warning_codes(predict(model, new)) == {"unseen_level"}
