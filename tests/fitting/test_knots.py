import numpy as np
import pytest

from tests.fitting.calls import fit, predict, term, warning_codes

ROWS = 100_000
COLUMNS = {
    "distinct": lambda random: random.normal(size=ROWS),
    "long-tailed": lambda random: random.lognormal(0, 4, ROWS),
    "one far outlier": lambda random: np.append(random.random(ROWS - 1), 1e9),
    "sorted": lambda random: np.sort(random.random(ROWS)),
    "near 1e12": lambda random: 1e12 + 1e3 * random.random(ROWS),
    "heavily tied": lambda random: random.geometric(0.3, ROWS).astype(float),
    "half zeros": lambda random: np.maximum(random.normal(size=ROWS), 0),
}


def table(kind):
    random = np.random.default_rng(0)
    return {"x": COLUMNS[kind](random), "y": random.normal(size=ROWS)}


@pytest.mark.parametrize("kind", COLUMNS)
def test_knots_are_exact_quantiles_with_ties_merged(kind):
    data = table(kind)
    x = data["x"]
    quantiles = np.unique(np.quantile(x, np.arange(1, 7) / 7))
    expected = quantiles[(quantiles > x.min()) & (quantiles < x.max())]
    summary = fit(data, term("spline", n_knots=6, degree=1), threads=2).summary
    np.testing.assert_allclose(summary.terms[0].knots, expected, rtol=1e-14)
    assert ("basis_reduced" in warning_codes(summary)) == (len(expected) < 6)


@pytest.mark.parametrize("distinct", [12, 5_000, 65_536])
def test_a_smooths_knots_are_quantiles_of_the_distinct_values(distinct):
    random = np.random.default_rng(1)
    values = random.gamma(2, size=distinct)
    x = random.permutation(np.append(values, random.choice(values[:5], 30_000)))
    model = fit({"x": x, "y": np.sin(x) + random.normal(size=x.size)}, term("smooth", k=9))
    expected = np.quantile(values, np.linspace(0, 1, 9))
    np.testing.assert_allclose(model.summary.terms[0].knots, expected, rtol=1e-13)


def test_knots_from_a_sample_of_values_keep_the_ends_and_ignore_row_order():
    data = table("distinct")
    order = np.argsort(data["x"])
    knots, again = (
        fit(rows, term("smooth", k=9)).summary.terms[0].knots
        for rows in (data, {name: values[order] for name, values in data.items()})
    )
    assert knots == again
    assert (knots[0], knots[-1]) == (data["x"].min(), data["x"].max())
    shares = np.searchsorted(data["x"][order], knots) / ROWS
    np.testing.assert_allclose(shares, np.linspace(0, 1, 9), atol=0.01)


@pytest.mark.parametrize(
    "curve",
    [
        term("natural_spline", df=5),
        term("spline", df=7),
        term("piecewise", n_knots=3, degree=1),
        term("step", bins=4),
        term("step", bins=4, closed="right"),
        term("smooth"),
    ],
    ids=str,
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_column_of_nearly_all_zeros_keeps_its_term(curve, sign):
    random = np.random.default_rng(2)
    x = sign * np.append(np.zeros(970), random.uniform(1, 2, 30))
    summary = fit({"x": x, "y": 3 * x + random.normal(0, 0.1, 1000)}, curve).summary
    assert summary.statistics.r_squared > 0.85


@pytest.mark.parametrize(("rows", "cycles"), [(200, 1), (1_000, 3), (10_000, 6)])
def test_the_default_k_fits_as_well_as_a_generous_one(rows, cycles):
    random = np.random.default_rng(3)
    x = random.random(rows)
    truth = np.sin(2 * np.pi * cycles * x)
    data = {"x": x, "y": truth + random.normal(0, 0.3, rows)}
    default, generous = (
        np.mean((predict(fit(data, curve), data).prediction - truth) ** 2)
        for curve in (term("smooth"), term("smooth", k=80))
    )
    assert default < 1.3 * generous
