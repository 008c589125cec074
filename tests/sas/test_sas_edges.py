"""Starts, resolutions and settings at the edge of what makes sense."""

import numpy as np
import pytest

import hessia as hs
from hessia import sas

Q = np.geomspace(0.005, 0.3, 40)


def fitted(name, truth, **free):
    exact = sas.Model(name, **truth).intensity(Q)
    result = hs.fit(
        sas.ChiSquare(sas.Model(name, **truth | free), sas.Data(Q, exact, 0.02 * exact))
    )
    assert result.valid, result.message
    return result


@pytest.mark.parametrize("share", [1e-300, 1e-17, 1e-13, 2e-12, 1e-10, 2e-8, 2e-6])
def test_a_vanishing_resolution_changes_nothing(share):
    model = sas.Model("sphere", radius_pd=0.1)
    for q in (Q, Q[7]):
        for others in ({}, {"slit_length": 0.1}, {"slit_width": 1e-3}):
            expected = pytest.approx(model.intensity(q, **others), rel=1e-6)
            for key in {"slit_length", "slit_width"} - set(others):
                assert model.intensity(q, **others, **{key: share * q}) == expected
        expected = pytest.approx(model.intensity(q), rel=1e-6)
        assert model.intensity(q, dq=share * q) == expected
        assert model.intensity(q, slit_length=share * q, slit_width=share * q) == expected


@pytest.mark.parametrize("limits", [(0, 30), (None, None)])
def test_a_width_in_angstroms_may_start_at_zero(limits):
    radius, sigma = hs.Parameter("radius", 49), hs.Parameter("sigma", 0, limits=limits)
    result = fitted("sphere", {"radius_pd": 0.1}, radius=radius, radius_pd=sigma / radius)
    assert dict(result.values) == pytest.approx({"radius": 50, "sigma": 5}, rel=1e-4)


def test_a_fit_may_start_from_a_shape_whose_volume_means_nothing():
    free = {"radius": hs.Parameter("radius", 50), "radius_cap": hs.Parameter("cap", 10)}
    result = fitted("capped_cylinder", {"radius": 10, "radius_cap": 14}, **free)
    assert dict(result.values) == pytest.approx({"radius": 10, "cap": 14}, rel=1e-3)


def test_the_exponent_of_an_onion_may_start_at_zero():
    result = fitted("onion", {"A1": 1.5, "sld_out1": 5}, A1=hs.Parameter("A", 0))
    assert result.values["A"] == pytest.approx(1.5, rel=1e-4)
    fixed = sas.Model("onion", A1=hs.Parameter("A", 0, fixed=True))
    assert fixed.intensity(Q) == pytest.approx(sas.Model("onion", A1=0).intensity(Q))


@pytest.mark.parametrize("method", ["jacobian", "amplitudes"])
def test_every_curve_reports_the_q_that_it_misses(method):
    model = sas.Model("bcc_paracrystal", scale=hs.Parameter("scale", 1))
    with pytest.warns(hs.HessiaWarning, match="misses its tolerance at q = 1e-11"):
        getattr(model, method)([1e-11, 0.05])


@pytest.mark.parametrize("volfraction", [0.1, 0.4, 0.55])
def test_the_local_form_resolves_the_peak_of_a_dense_fluid(volfraction):
    settings = {"radius_pd": 0.2, "radius_pd_nsigma": 4, "structure_factor_mode": 2}
    found, fine = (
        sas.Model("sphere@hardsphere", volfraction=volfraction, **settings, **grid).intensity(Q)
        for grid in ({}, {"radius_pd_n": 50_001})
    )
    assert found == pytest.approx(fine, rel=1e-5)


@pytest.mark.filterwarnings("error")
def test_smearing_does_not_chase_the_noise_of_single_precision():
    double, single = (
        sas.Model("vesicle", radius=5000, thickness=5, radius_pd=0.1, precision=precision)
        for precision in ("f64", "f32")
    )
    expected = double.intensity(Q, dq=0.05 * Q)
    assert single.intensity(Q, dq=0.05 * Q) == pytest.approx(expected, rel=5e-4)
