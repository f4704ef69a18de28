import numpy as np
import pytest

from tests.fitting.calls import fit, predict, term

X = np.linspace(-1, 2, 700)


@pytest.mark.parametrize("moments", range(2, 9))
@pytest.mark.parametrize("levels", [2, 4])
def test_daubechies_wavelets_reproduce_low_polynomials(moments, levels):
    polynomial = np.polynomial.Polynomial([1, -2, 0.5, 0.7][:moments])
    data = {"x": X, "y": polynomial(X)}
    model = fit(data, term("wavelet", levels=levels, wavelet=f"db{moments}"))
    # The lines that join the table miss a curve by up to f'' h² / 8.
    step = np.ptp(X) / 2**levels / 64
    allowed = abs(polynomial.deriv(2)(X)).max() * step**2 / 8 + 1e-8
    np.testing.assert_allclose(predict(model, data).prediction, data["y"], atol=allowed, rtol=0)
    assert model.summary.statistics.edf == pytest.approx(2**levels)


def test_haar_wavelets_give_the_mean_of_each_equal_step():
    y = np.random.default_rng(0).normal(size=len(X))
    step = np.minimum((X + 1) / 3 * 8, 7).astype(int)
    means = np.bincount(step, y) / np.bincount(step)
    model = fit({"x": X, "y": y}, term("wavelet", levels=3))
    np.testing.assert_allclose(predict(model, {"x": X}).prediction, means[step], atol=1e-12)
