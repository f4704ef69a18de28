"""Without `k`, a basis grows for a curve but not for noise."""

import numpy as np
import pytest

from tests.fitting.calls import diagnose, fit, predict, term, warning_codes
from tests.fitting.responses import ar1_noise, drawn, wave


@pytest.mark.parametrize(("noise", "order"), [(0.05, np.sort), (0.5, np.asarray), (2, np.sort)])
def test_thirty_cycles_come_out_right_with_no_setting(noise, order):
    random = np.random.default_rng(0)
    x = order(random.random(10_000))
    model = fit({"x": x, "y": wave(30 * x) + random.normal(0, noise, len(x))}, term("smooth"))
    error = predict(model, {"x": x}).prediction - wave(30 * x)
    assert np.sqrt(np.mean(error**2)) < 0.2 * noise
    assert not model.summary.warnings


@pytest.mark.parametrize("rho", [0.5, 0.8, 0.95])
def test_autocorrelated_noise_is_not_chased(rho):
    x = np.linspace(0, 1, 3000)
    data = {"x": x, "y": wave(x) + ar1_noise(np.random.default_rng(1), rho, len(x))}
    model = fit(data, term("smooth"))
    assert model.summary.spec.terms[0].k == 20
    assert warning_codes(model.summary) == {"autocorrelated"}
    remedied = fit(data, term("smooth"), ar1={"order_by": "x"}).summary
    assert remedied.statistics.rho == pytest.approx(rho, abs=0.04)
    assert remedied.terms[0].edf < 10
    assert not remedied.warnings


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
@pytest.mark.parametrize(("k", "is_limited"), [(5, True), (40, False)])
def test_diagnostics_tell_whether_k_limits_the_fit(family, k, is_limited):
    data = drawn(family, lambda x: wave(4 * x), rows=2000)
    found = diagnose(fit(data, term("smooth", k=k), family=family), data)
    assert found.terms[0].basis.is_limited == is_limited
    assert ("basis_too_small" in warning_codes(found)) == is_limited


@pytest.mark.parametrize(("cycles", "grows"), [(1, False), (30, True)])
def test_a_smooth_by_a_number_grows_only_for_what_it_could_follow(cycles, grows):
    random = np.random.default_rng(0)
    x, z, noise = random.random(10_000), *random.normal(size=(2, 10_000))
    data = {"x": x, "z": z, "y": z * wave(cycles * x) + wave(2 * x) + noise}
    assert (fit(data, term("smooth", by="z")).summary.spec.terms[0].k > 20) == grows
