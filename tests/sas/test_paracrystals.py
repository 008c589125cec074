"""Paracrystals against a grid of directions that is finer than their Bragg peaks."""

import numpy as np
import pytest
from scipy.special import roots_legendre, spherical_jn

from hessia import HessiaWarning, sas

VECTORS = {
    "bcc_paracrystal": 0.5 - np.eye(3),
    "fcc_paracrystal": 0.5 - 0.5 * np.eye(3),
    "sc_paracrystal": np.eye(3),
}
DNN, RADIUS = 220.0, 40.0
FIXED = {"dnn": DNN, "radius": RADIUS, "sld": 1.0, "sld_solvent": 6.0, "background": 0.0}


def converged(name, d_factor, q):
    vectors = VECTORS[name]
    edge = DNN / np.linalg.norm(vectors[0])
    width = 0.5 * (d_factor * DNN) ** 2 * q / DNN * np.linalg.svd(vectors)[1].min() ** 2
    order = int(3 / width + q * DNN) + 40
    z, weights = roots_legendre(2 * order)
    z, weights = z[order:], weights[order:]
    # A sixth of a turn around the three-fold axis runs from one mirror plane to the next.
    azimuth = (np.arange(order) + 0.5) * np.pi / 3 / order
    ring = np.cos(azimuth + 2 * np.pi / 3 * np.arange(3)[:, None])[:, None]
    directions = z[:, None] / np.sqrt(3) + np.sqrt(2 / 3 * (1 - z**2))[:, None] * ring
    p = q * np.tensordot(vectors, directions, 1)
    f = np.exp(-0.5 * (d_factor * DNN) ** 2 * (p**2).sum(axis=0))
    lattice = np.prod((1 - f**2) / (1 - 2 * f * np.cos(edge * p) + f**2), axis=0)
    amplitude = 5 * 4 * np.pi * RADIUS**2 * spherical_jn(1, q * RADIUS) / q
    cell = abs(np.linalg.det(edge * vectors))
    return 1e-4 * amplitude**2 / cell * weights @ lattice.mean(axis=1)


@pytest.mark.parametrize("name", VECTORS)
@pytest.mark.parametrize(
    ("d_factor", "q"),
    [
        (0.02, [0.2, 0.4]),
        (0.06, [0.029, 0.035, 0.05, 0.08, 0.15, 0.25, 0.5, 1.0]),
        (0.3, [0.001, 0.005, 0.02, 0.035, 0.06, 0.1]),
        (1.5, [1e-4, 1e-3, 0.005, 0.01, 0.02]),
    ],
)
def test_matches_a_fine_grid(name, d_factor, q):
    intensity = sas.Model(name, d_factor=d_factor, **FIXED).intensity(np.array(q))
    np.testing.assert_allclose(intensity, [converged(name, d_factor, x) for x in q], rtol=2e-4)


def test_bcc_between_its_peaks():
    model = sas.Model("bcc_paracrystal", d_factor=0.06, **FIXED)
    assert model.intensity(np.array([0.02]))[0] == pytest.approx(0.1887, rel=2e-3)


@pytest.mark.parametrize(("name", "ratio"), list(zip(VECTORS, [1.5, 1.5, 1.0], strict=True)))
def test_the_first_peak_is_where_bragg_puts_it(name, ratio):
    bragg = 2 * np.pi * np.sqrt(ratio) / DNN
    q = bragg * np.linspace(0.5, 1.1, 601)
    intensity = sas.Model(name, d_factor=0.01, **FIXED).intensity(q)
    assert q[intensity.argmax()] == pytest.approx(bragg, rel=1e-3)


@pytest.mark.parametrize("name", VECTORS)
def test_diffuse_scattering_grows_as_the_variance(name):
    q = np.array([1e-4, 1e-3, 0.02, 0.045, 0.075])
    fine, coarse = (sas.Model(name, d_factor=g, **FIXED).intensity(q) for g in (1e-4, 2e-4))
    np.testing.assert_allclose(coarse, 4 * fine, rtol=1e-3)


@pytest.mark.parametrize("name", VECTORS)
def test_a_perfect_crystal_is_dark_between_its_peaks(name):
    assert not sas.Model(name, d_factor=0.0, **FIXED).intensity(np.array([0.01, 0.1])).any()


@pytest.mark.parametrize("name", VECTORS)
def test_peaks_too_narrow_to_follow_are_reported(name):
    with pytest.warns(HessiaWarning, match="q = 0.02"):
        intensity = sas.Model(name, d_factor=1e-8, **FIXED).intensity(np.array([0.02]))
    assert np.isfinite(intensity).all()
