"""Random tables and terms for property tests. A new kind of term is one line in `CURVES`."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from scipy.special import expit

from tests.fitting.calls import term

quick = settings(max_examples=5, deadline=None, derandomize=True, database=None)

CURVES = {
    "linear": term("linear"),
    "polynomial": term("polynomial", degree=5),
    "step": term("step", bins=4),
    "piecewise": term("piecewise", n_knots=2, degree=2),
    "continuous piecewise": term("piecewise", n_knots=2, continuity=1),
    "spline": term("spline", df=6),
    "truncated power": term("spline", n_knots=2, placement="uniform", basis="truncated_power"),
    "natural spline": term("natural_spline", df=4),
    "smooth": term("smooth", k=10),
    "smooth of default size": term("smooth"),
    "smoothing spline": term("smooth", df=4),
    "local": term("local", span=0.6),
    "Haar": term("wavelet", levels=2),
    "Daubechies": term("wavelet", levels=2, wavelet="db3"),
}
OTHERS = [term("natural_spline", "z", df=3), term("factor", "group")]

responses = st.sampled_from(["y", "event"])
seeds = st.integers(0, 2**32 - 1)


def sample(seed, rows=600):
    """`x` is a multiple of 1/1024, so that adding a whole number to it rounds nothing."""
    random = np.random.default_rng(seed)
    x = np.round(random.beta(1.2, 1.6, rows) * 1024) / 1024
    z = x + random.normal(0, 0.5, rows)
    group = random.choice(["a", "b", "c"], rows)
    mean = np.sin(6 * x) + 0.5 * np.tanh(z) + 0.4 * (group == "b") - 0.4
    y = mean + random.normal(0, 0.5, rows)
    return {"x": x, "z": z, "group": group, "y": y, "event": random.random(rows) < expit(mean)}


def folded_sample(seed, rows=600):
    """With three classes in `kind`, four folds in `fold`, and a `time` that has ties."""
    data, random = sample(seed, rows), np.random.default_rng([seed, 1])
    ranks = np.digitize(data["y"] + random.normal(0, 1, rows), [-0.3, 0.7])
    kind = np.array(["low", "middle", "top"])[ranks]
    fold, time = random.integers(0, 4, rows), random.integers(0, 50, rows)
    return data | {"kind": kind, "fold": fold, "time": time}


def take(columns, rows):
    return {name: values[rows] for name, values in columns.items()}


def assert_same_band(ours, theirs, model):
    """To a millionth of a standard error, or a hundredth where a search chose the smoothness."""
    searched = any(
        term.type in ("smooth", "tensor", "random_effect") for term in model.summary.terms
    )
    tolerance = 1e-2 if searched else 1e-6
    assert np.max(abs(ours.prediction - theirs.prediction) / theirs.se) < tolerance
    np.testing.assert_allclose(ours.se, theirs.se, rtol=tolerance)
