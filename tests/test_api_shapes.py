"""How shapes are built and asked for values. Their mathematics is tested elsewhere."""

import numpy as np
import pytest
from scipy import stats

import hessia as hs
from hessia import pdf

x, y = hs.Observable("x", -9, 9), hs.Observable("y", 0, 2)
mean, width = hs.Parameter("mean", 0.0), hs.Parameter("width", 1.0)
PEAK, FLAT = pdf.Gaussian(x, mean, width), pdf.Uniform(x)


def test_density_probability_and_quantile_take_values():
    at, peer = {"mean": 0.5}, stats.norm(0.5)
    assert PEAK.density([0, 1, 10], at) == pytest.approx([*peer.pdf([0, 1]), 0])
    assert PEAK.log_density(2.0, {mean: 0.5}) == pytest.approx(peer.logpdf(2))
    assert PEAK.probability({"x": (0, 1)}, at) == pytest.approx(peer.cdf(1) - peer.cdf(0))
    assert PEAK.probability({x: [(None, -1), (2, None)]}, at) == pytest.approx(2 * peer.sf(2))
    assert PEAK.quantile([[0.1, 0.7]], at) == pytest.approx(peer.ppf([[0.1, 0.7]]))


def test_samples_follow_the_seed_and_the_values():
    drawn = PEAK.sample(1e4, 3, values={"mean": 2})
    assert list(drawn) == ["x"]
    assert drawn["x"].mean() == pytest.approx(2, abs=0.05)
    assert np.array_equal(drawn["x"], PEAK.sample(10_000, seed=3, values={"mean": 2})["x"])
    model = pdf.Extended(PEAK, 400)
    assert (model.extended, model.expected()) == (True, 400)
    assert 300 < len(model.sample(None)["x"]) < 500


def test_conditions_are_given():
    model = pdf.Gaussian(x, 0, y)
    assert model.conditions == (y,)
    assert model.density({"x": [0, 1], "y": 0.5}) == pytest.approx(stats.norm(0, 0.5).pdf([0, 1]))
    assert list(model.sample(given={"y": [0.5, 1]})["y"]) == [0.5, 1]
    with pytest.raises(hs.DataError, match="given="):
        model.probability({"x": (0, 1)})
    with pytest.warns(hs.HessiaWarning, match="Punzi"):
        hs.UnbinnedNLL(pdf.Sum([model, FLAT], fractions=[0.5]), {"x": [0], "y": [1]})


def test_options_reach_the_engine():
    assert pdf.Polynomial(y, [5], lowest_degree=1).coefficients() == pytest.approx([0.5])
    plane = pdf.Polynomial([y, x], [10, 1, 0], degree=1, offset=[1, 0])
    assert plane.density({"x": 0, "y": 2}) == pytest.approx(11 / 360)
    parts = [pdf.Histogram(y, np.eye(3)[k], [0, 0.5, 1, 2]) for k in range(3)]
    recursive = pdf.Sum(parts, fractions=[0.5, 0.5], recursive=True)
    assert recursive.probability({"y": (1, 2)}) == pytest.approx(0.25)
    common = pdf.Sum([pdf.Formula(y, 3 * y), pdf.Uniform(y)], fractions=[0.5], common_norm=True)
    assert common.density(0) == pytest.approx(1 / 8)


def test_every_shape_has_a_summary():
    assert all(getattr(pdf, name).__doc__.splitlines()[0].endswith(".") for name in pdf.__all__)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: pdf.Gaussian(mean, x, 1), "must be an Observable"),
        (lambda: pdf.Gaussian(x, "mean", 1), "mean of Gaussian"),
        (lambda: pdf.Chebyshev(x, mean), "must be a list"),
        (lambda: pdf.Polynomial([x, y], [1, 1, 1]), "degree"),
        (lambda: pdf.Polynomial(x, [1], lowest_degree=-1), "whole number"),
        (lambda: pdf.Sum([PEAK, FLAT], yields=[1, 1], fractions=[0.5]), "not both"),
        (lambda: pdf.Sum([PEAK, FLAT], yields=[1, 1], recursive=True), "recursive"),
        (lambda: pdf.Sum([PEAK, FLAT]), "yields or fractions"),
        (lambda: pdf.Product([PEAK, 2 * y]), "Formula"),
        (lambda: PEAK.density([0], {"maen": 1}), 'Did you mean "mean"'),
        (lambda: PEAK.density([0], {"mean": np.nan}), "finite"),
        (lambda: PEAK.probability((0, 1)), "mapping"),
        (lambda: PEAK.sample(-1), "whole number"),
        (PEAK.expected, "no yield"),
    ],
)
def test_a_mistake_is_explained(make, words):
    with pytest.raises(hs.ModelError, match=words):
        make()
