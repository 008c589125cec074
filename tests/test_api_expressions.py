"""Parameters, observables and the formulas made of them."""

import copy
import math
import pickle

import numpy as np
import pytest
from scipy import special

import hessia as hs
from hessia import pdf

x = hs.Observable("x")
a, b = hs.Parameter("a", 0.7), hs.Parameter("b", -1.3)
GRID = np.linspace(0.1, 0.9, 9)

FORMULAS = [
    lambda x, a, b: (1 - x) / a + 2**x - x**2 * b + (-x) * abs(b) + (+a),
    lambda x, a, b: np.float32(2) * x + np.int64(3) / a - np.array(0.5) * b,
    lambda x, a, b: np.exp(-x / a) * np.float_power(x, b) + np.arctan2(x, b) + np.degrees(a),
    lambda x, a, b: special.erf(x) + special.gammaln(a) + special.ndtr(b) + special.xlogy(x, a),
    lambda x, a, b: hs.where((x > 0.25) & ~(x >= a + 0.05) | (x == 0.1), a, b),
    lambda x, a, b: np.where(np.bitwise_and(np.float64(0.45) < x, np.invert(b > 0)), x, 0),
    lambda x, a, b: np.select([x < 0.35, x < 0.65], [a, b], 5),
    lambda x, a, b: np.clip(x, 0.3, a) + np.clip(b * x, None, -0.5) + np.fmax(x, a),
    lambda x, a, b: np.sinc(x - 0.5) + np.ones_like(x),
    lambda x, a, b: np.polyval([a, 2, b], x) + np.polyval(np.array([1.0, 2.0]), x),
    lambda x, a, b: np.polynomial.chebyshev.chebval(x, [1, a, b]),
    lambda x, a, b: sum([a, b, x]) + np.sum([a, b]) + np.dot([1.5, 2.5], [a, b]),
    lambda x, a, b: x * np.sum(np.exp(np.arange(3) * a)) + (b * np.ones(2)).sum(),
    lambda x, a, b: x % 0.23 + x // 0.23 + np.trunc(3 * b * x),
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_formula_means_what_numpy_means(formula):
    expected = formula(GRID, np.float64(a.value), np.float64(b.value))
    assert hs.LeastSquares(formula(x, a, b), GRID, expected)() < 1e-24


@pytest.mark.parametrize("use", [bool, lambda e: 0 < e < 1, lambda e: max(e, 1), lambda e: e or 1])
def test_a_truth_value_points_to_where(use):
    with pytest.raises(hs.ModelError, match=r"hs\.where"):
        use(a * x)


@pytest.mark.parametrize("use", [float, math.exp])
def test_a_number_points_to_numpy(use):
    with pytest.raises(hs.ModelError, match=r"np\.exp"):
        use(a)


def test_what_is_unsupported_is_named():
    with pytest.raises(hs.ModelError, match="zeta"):
        special.zetac(x)
    with pytest.raises(hs.ModelError, match="cumsum"):
        np.cumsum(x)
    with pytest.raises(hs.ModelError, match="real number"):
        x * 1j
    with pytest.raises(TypeError):
        x + "1"


def test_symbols_are_immutable_and_keep_their_identity():
    width = hs.Parameter("width", 1, limits=(0, None), fixed=True)
    assert (width.name, width.value, width.limits, width.fixed) == ("width", 1, (0, None), True)
    with pytest.raises(AttributeError):
        width.value = 2
    model = pdf.Gaussian(x, 2 * a, width)
    assert model.parameters == (a, width)
    assert model.observables[0] is x
    assert width in model.parameters
    assert b not in model.parameters
    assert len({a, copy.deepcopy(a), hs.Parameter("a", 0.7)}) == 2
    assert repr(pickle.loads(pickle.dumps(width))) == repr(width)


def test_ranges_are_joined():
    mass = hs.Observable("m", ranges=[(5, 6), (0, 2), (1, 3)], unit="GeV")
    assert (mass.low, mass.high, mass.ranges, mass.unit) == (0, 6, ((0, 3), (5, 6)), "GeV")


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: hs.Parameter(1, 1), "must be a string"),
        (lambda: hs.Parameter("p", "1"), 'value of parameter "p"'),
        (lambda: hs.Parameter("p", a), 'value of parameter "p"'),
        (lambda: hs.Parameter("p", 1, 0, 2), "pair"),
        (lambda: hs.Parameter("p", 3, limits=(0, 2)), "outside its limits"),
        (lambda: hs.Parameter("p", 1, fixed="no"), "True or False"),
        (lambda: hs.Observable("o", 2, 1), "low end"),
        (lambda: hs.Observable("o", (0, 1)), "must be a number"),
        (lambda: hs.Observable("o", 0, 1, ranges=[(0, 1)]), "either"),
        (lambda: pdf.Gaussian(x, a, hs.Parameter("a", 1)), "two different parameters"),
    ],
)
def test_a_wrong_symbol_is_explained(make, words):
    with pytest.raises(hs.ModelError, match=words):
        make()
