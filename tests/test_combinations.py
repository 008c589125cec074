"""Sums, products, conditions and several observables."""

import itertools

import numpy as np
import pytest
from checks import assert_derivatives_match_differences
from scipy import integrate, special, stats

import hessia as hs
from hessia import pdf

X, Y = hs.Observable("x", -1, 2), hs.Observable("y", 0.5, 2)
DATA = {"x": np.array([-0.8, 0.1, 0.6, 1.9]), "y": np.array([0.6, 1.8, 1.1, 1.4])}
A, B = hs.Parameter("a", 0.3), hs.Parameter("b", 0.8)


def bell(x, mean, sigma):
    return stats.truncnorm.pdf(x, (-1 - mean) / sigma, (2 - mean) / sigma, mean, sigma)


def check(model, expected, rel=1e-9):
    assert model.density(DATA) == pytest.approx(expected, rel=rel)
    assert_derivatives_match_differences(hs.UnbinnedNLL(model, DATA))


def test_sums_weigh_normalised_components():
    shapes = [pdf.Gaussian(X, A, 0.5), pdf.Gaussian(X, 1, B), pdf.Uniform(X)]
    parts = np.array([bell(DATA["x"], 0.3, 0.5), bell(DATA["x"], 1, 0.8), np.full(4, 1 / 3)])
    check(pdf.Sum(shapes, fractions=[A, 0.5]), [0.3, 0.5, 0.2] @ parts)
    check(pdf.Sum(shapes, fractions=[A, B], recursive=True), [0.3, 0.56, 0.14] @ parts)
    check(pdf.Sum(shapes, yields=[10 * A, 10 * B, 9]), [0.15, 0.4, 0.45] @ parts)
    own = [pdf.Extended(shape, n) for shape, n in zip(shapes, [10 * A, 10 * B, 9], strict=True)]
    cost = hs.UnbinnedNLL(pdf.Sum(own), DATA)
    assert cost(cost.start) == pytest.approx(20 - np.log([3, 8, 9] @ parts).sum())


def test_a_condition_is_normalised_for_each_event():
    x, y = DATA.values()
    check(pdf.Gaussian(X, A * Y, B * Y), bell(x, 0.3 * y, 0.8 * y))
    check(pdf.Formula(X, np.exp(-0.5 * ((X - A * Y) / (B * Y)) ** 2)), bell(x, 0.3 * y, 0.8 * y))
    norms = [integrate.quad(special.voigt_profile, -1.3, 1.7, (0.8 * e, 0.2))[0] for e in y]
    check(pdf.Voigt(X, A, B * Y, 0.4), special.voigt_profile(x - 0.3, 0.8 * y, 0.2) / norms)


def test_a_product_may_be_conditional_on_its_own_observable():
    model = pdf.Product([pdf.Gaussian(X, A * Y, B), pdf.Polynomial(Y, [0, 1])])
    check(model, bell(DATA["x"], 0.3 * DATA["y"], 0.8) * DATA["y"] / 1.875)
    share = integrate.dblquad(
        lambda x, y: bell(x, 0.3 * y, 0.8) * y / 1.875, 1, 2, 0, 1, epsabs=1e-6
    )
    assert model.probability({"x": (0, 1), "y": (1, 2)}) == pytest.approx(share[0], rel=1e-7)


@pytest.mark.parametrize(
    "shape",
    [
        lambda x, y, a, b: 2 + a * x * y + b * np.cos(x) * y**2,
        lambda x, y, a, b: np.exp(-a * x - b * y) + a * np.exp(-((x - b) ** 2)),
        lambda x, y, a, b: 1 / (1 + a * x**2 + b * (x - y) ** 2),
        lambda x, y, a, b: (a * x + b * y + np.sin(x * y)) ** 2 + 0.1,
    ],
)
def test_a_formula_of_two_observables_integrates_to_one(shape):
    norm = integrate.dblquad(lambda y, x: shape(x, y, 0.3, 0.8), -1, 2, 0.5, 2, epsabs=1e-11)[0]
    check(pdf.Formula([X, Y], shape(X, Y, A, B)), shape(*DATA.values(), 0.3, 0.8) / norm)


def test_a_polynomial_of_two_observables_has_the_first_run_fastest():
    def shape(y, x):
        u, v = x - 0.3, y - 1
        return 5 + 0.1 * u + 0.2 * u**2 + 0.8 * v + 0.4 * u * v + 0.5 * v**2

    model = pdf.Polynomial([X, Y], [5, 0.1, 0.2, B, 0.4, 0.5], degree=2, offset=[A, 1])
    check(model, shape(DATA["y"], DATA["x"]) / integrate.dblquad(shape, -1, 2, 0.5, 2)[0])


def test_a_negative_corner_is_invalid_where_no_event_lies():
    for model in (
        pdf.Polynomial([X, Y], [1, A, 0.1], degree=1),
        pdf.Formula([X, Y], 1 + A * X + Y / 10),
    ):
        cost = hs.UnbinnedNLL(model, {"x": [1.5, 1.9, 2.0], "y": [1, 1, 1]})
        assert np.isfinite(cost([1.049]))
        assert cost([1.051]) == np.inf
        result = hs.fit(cost)
        assert (result.valid, result.values["a"]) == (True, pytest.approx(1.05, abs=1e-6))


def test_a_negative_yield_is_allowed_while_the_total_is_positive():
    x = hs.Observable("x", 0, 1000)
    needle = pdf.Gaussian(x, 314.159, 1e-3)
    cost = hs.UnbinnedNLL(pdf.Sum([needle, pdf.Uniform(x)], yields=[A, 1e6]), [1.0, 2.0])
    limit = -1e3 * 1e-3 * np.sqrt(2 * np.pi)
    assert np.isfinite(cost([0.999 * limit]))
    assert cost([1.001 * limit]) == np.inf


def test_forty_gaussians_fit():
    x, rng = hs.Observable("x", 0, 41), np.random.default_rng(3)
    truth, shapes, yields = {}, [], []
    for k in range(1, 41):
        truth |= {f"mean{k}": k + rng.normal(0, 0.05), f"sigma{k}": rng.uniform(0.15, 0.25)}
        truth[f"n{k}"] = rng.uniform(800, 1200)
        sigma = hs.Parameter(f"sigma{k}", 0.2, limits=(0.01, 2))
        shapes.append(pdf.Gaussian(x, hs.Parameter(f"mean{k}", k), sigma))
        yields.append(hs.Parameter(f"n{k}", 1000, limits=(0, None)))
    model = pdf.Sum(shapes, yields=yields)
    result = hs.fit(hs.UnbinnedNLL(model, model.sample(None, seed=1, values=truth)))
    assert (result.valid, len(result.names)) == (True, 120)
    pulls = [(result.values[name] - value) / result.errors[name] for name, value in truth.items()]
    assert stats.kstest(pulls, "norm").pvalue > 1e-3


def test_sorted_or_periodic_events_fit_like_shuffled_ones():
    model = pdf.Sum([pdf.Gaussian(X, A, B / 4), pdf.Uniform(X)], fractions=[0.4])
    x = model.sample(2**17, seed=2)["x"]
    orders = [x, np.sort(x), np.sort(x).reshape(16, -1).T.ravel()]
    results = [hs.fit(hs.UnbinnedNLL(model, events), start={"a": 0.2}) for events in orders]
    for first, second in itertools.pairwise(results):
        assert first.values["a"] == pytest.approx(second.values["a"], abs=0.01 * first.errors["a"])
