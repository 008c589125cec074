"""Pinholes and slits, against plain quadrature of the unsmeared model."""

import numpy as np
import pytest

import hessia as hs
from hessia import sas

Q = np.array([0.004, 0.011, 0.02, 0.045, 0.08, 0.17])
MODELS = {
    "sphere": {"radius": 400},
    "cylinder": {"radius_pd": 0.1},
    "sphere@hardsphere": {"volfraction": 0.5, "radius": 120},
    "gaussian_peak": {"peak_pos": 0.0461, "sigma": 2e-4},
    "two_power_law": {},
    "lamellar_stack_caille": {},
}


def rule(low, high, panels):
    x, w = np.polynomial.legendre.leggauss(8)
    edges = np.linspace(low, high, panels + 1)
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (x + 1)).ravel(), (half * w).ravel()


@pytest.fixture(params=MODELS)
def model(request):
    return sas.Model(request.param, **MODELS[request.param])


def test_a_pinhole_is_a_cut_gaussian(model):
    t, w = rule(-2.5, 3, 200)
    expected = np.average(model.intensity(np.outer(Q, 1 + 0.12 * t)), 1, w * np.exp(-(t**2) / 2))
    assert model.intensity(Q, dq=0.12 * Q) == pytest.approx(expected, rel=1e-5)


def test_a_slit_is_a_mean_across_q(model):
    u, w = rule(0, 0.117, 300)
    expected = np.average(model.intensity(np.hypot(Q[:, None], u)), 1, w)
    assert model.intensity(Q, slit_length=0.117) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("length", [0, 0.002, 0.05])
@pytest.mark.parametrize("width", [1e-5, 0.006])
def test_a_slit_may_have_a_width(length, width):
    model = sas.Model("sphere", radius=300)
    (u, along), (v, across) = rule(0, 1, 30), rule(-width, width, 8)
    grid = model.intensity(np.hypot(Q[:, None, None] + v[:, None], length * u))
    found = model.intensity(Q, slit_length=length, slit_width=width)
    assert found == pytest.approx(grid @ along @ across / (2 * width), rel=1e-5)


def test_a_window_that_passes_zero_is_folded_back():
    model, (t, w) = sas.Model("sphere", radius=200), rule(-2.5, 3, 50)
    expected = np.average(
        model.intensity(np.abs(Q[:, None] + 0.01 * t)), 1, w * np.exp(-(t**2) / 2)
    )
    assert model.intensity(Q, dq=0.01) == pytest.approx(expected, rel=1e-5)


def test_a_curve_that_diverges_leaves_out_the_smallest_q():
    s, w = rule(np.log(0.02 * 0.004), np.log(0.034), 100)
    q = np.exp(s)
    edges = [np.log(0.02 * 0.004), np.log(0.021)]
    folded, w_folded = rule(*edges, 100)
    q = np.r_[q, -np.exp(folded)]
    weights = np.r_[w, w_folded] * np.abs(q) * np.exp(-(((q - 0.004) / 0.01) ** 2) / 2)
    found = sas.Model("power_law", power=2, background=0).intensity([0.004], dq=0.01)
    assert found == pytest.approx([np.average(q**-2.0, weights=weights)], rel=1e-5)


def test_points_without_a_resolution_are_left_alone():
    model, dq = sas.Model("sphere"), np.where(Q < 0.03, 0.1 * Q, 0)
    assert model.intensity(Q, dq=dq)[3:] == pytest.approx(model.intensity(Q[3:]), rel=1e-5)


@pytest.mark.parametrize(
    ("resolution", "message"),
    [
        ({"dq": -0.1}, "negative"),
        ({"dq": [0.1, 0.1]}, "one for each q"),
        ({"dq": 0.1, "slit_length": 0.1}, "both"),
    ],
)
def test_an_impossible_resolution_is_refused(resolution, message):
    with pytest.raises(hs.DataError, match=message):
        sas.Model("sphere").intensity(Q, **resolution)
