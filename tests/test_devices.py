"""Every device, and any number of threads, gives the same fit."""

import numpy as np
import pytest
from catalogue import EXAMPLES
from scipy import stats

import hessia as hs
from hessia import pdf

X = hs.Observable("x", 0, 15)


@pytest.fixture(params=[name for name in hs.devices() if name != "cpu"] or [None])
def device(request):
    return request.param or pytest.skip("there is no device but the CPU")


@pytest.fixture(scope="module")
def three_peaks():
    means = [hs.Parameter(f"mean{k}", mean) for k, mean in enumerate([2.5, 7.5, 12.5])]
    shapes = [pdf.Gaussian(X, mean, hs.Parameter(f"sigma_{mean.name}", 1)) for mean in means]
    model = pdf.Sum(shapes, fractions=[hs.Parameter("f0", 0.3), hs.Parameter("f1", 0.3)])
    return model, model.sample(1_000_003, seed=4, device="cpu", values={"mean0": 2.6, "f1": 0.35})


def test_results_are_identical_for_one_and_two_threads(three_peaks):
    results = []
    for count in 1, 2:
        hs.set_threads(count)
        result = hs.fit(hs.UnbinnedNLL(*three_peaks, device="cpu"))
        sample = three_peaks[0].sample(100_001, device="cpu")["x"]
        results.append(
            (result.nll, dict(result.values), result.covariance.tolist(), sample.tobytes())
        )
    assert results[0] == results[1]


def test_a_large_fit_agrees_with_the_cpu(three_peaks, device):
    expected, found = (hs.fit(hs.UnbinnedNLL(*three_peaks, device=d)) for d in ("cpu", device))
    assert (found.valid, found.device) == (True, device)
    assert found.nll == pytest.approx(expected.nll, rel=1e-13)
    assert dict(found.values) == pytest.approx(dict(expected.values), rel=1e-9)
    assert found.covariance == pytest.approx(expected.covariance, rel=1e-7, abs=1e-16)


@pytest.mark.filterwarnings("ignore:.*Punzi")
def test_special_functions_tables_and_conditions_agree_with_the_cpu(device):
    x, error = hs.Observable("x", -3, 5), hs.Observable("error", 0.1, 1)
    shapes = [pdf.Voigt(x, 0, hs.Parameter("scale", 1.1) * error, 0.3)]
    for name in "CrystalBall", "ExpGaussian", "Histogram", "Formula":
        *held, last = EXAMPLES[name].values
        shapes.append(EXAMPLES[name].build(x, *held, hs.Parameter(name, last)))
    model = pdf.Sum(shapes, yields=range(10, 15))
    data = {"x": np.linspace(-3, 5, 301), "error": np.linspace(0.1, 1, 301)}
    costs = [hs.UnbinnedNLL(model, data, device=d) for d in ("cpu", device)]
    expected, found = (cost.hessian(cost.start) for cost in costs)
    assert found == pytest.approx(expected, rel=1e-9, abs=1e-10)


def test_least_squares_agrees_with_the_cpu(device):
    x = np.linspace(0, 15, 1001)
    y = 3 * np.exp(-x / 4) + np.random.default_rng(1).normal(0, 0.1, x.size)
    curve = hs.Parameter("height", 1) * np.exp(-X / hs.Parameter("length", 1))
    expected, found = (hs.fit(hs.LeastSquares(curve, x, y, device=d)) for d in ("cpu", device))
    assert dict(found.values) == pytest.approx(dict(expected.values), rel=1e-8)


@pytest.mark.parametrize("name", hs.devices())
def test_draws_pass_a_kolmogorov_test(name):
    model = pdf.Sum([pdf.Gaussian(X, 4, 0.01), pdf.Exponential(X, -0.2)], fractions=[0.3])
    x = model.sample(200_003, seed=9, device=name)["x"]
    background = stats.truncexpon(3, scale=5)
    assert (
        stats.kstest(x, lambda x: 0.3 * stats.norm.cdf(x, 4, 0.01) + 0.7 * background.cdf(x)).pvalue
        > 1e-3
    )
    assert np.unique(x).size == x.size
