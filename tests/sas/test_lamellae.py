"""Sheets and stacks against sums over their layers, and against wide hollow spheres."""

import numpy as np
import pytest

from hessia import sas

Q = np.array([1e-6, 1e-4, 0.003, 0.02, 2 * np.pi / 250, 0.02514, 0.026, 0.1, 0.4])
NAMES = [
    "lamellar",
    "lamellar_hg",
    "lamellar_hg_stack_caille",
    "lamellar_stack_caille",
    "lamellar_stack_paracrystal",
]


def curve(name, q=Q, **parameters):
    return sas.Model(name, background=0, **parameters).intensity(np.array(q, dtype=float))


def sheet(q, thickness, contrast):
    """The intensity of a unit area."""
    return 2e-4 * np.pi * (2 * contrast * np.sin(q * thickness / 2) / q**2) ** 2


def stack(count, correlation):
    """The mean over layers of the sum over their partners."""
    apart = abs(np.subtract.outer(np.arange(count), np.arange(count))).ravel()
    return 1 + correlation(apart[apart > 0, None]).sum(axis=0) / count


def caille(q, count, spacing, eta):
    def correlation(n):
        variance = eta * spacing**2 / (2 * np.pi**2) * (np.log(np.pi * n) + np.euler_gamma)
        return np.cos(n * q * spacing) * np.exp(-(q**2) * variance / 2)

    return stack(count, correlation)


def gaussian(centre, width):
    """Nodes and weights over three standard deviations."""
    x, weights = np.polynomial.legendre.leggauss(200)
    return (centre * (1 + 3 * width * x))[:, None], weights * np.exp(-4.5 * x**2)


@pytest.mark.parametrize("name", NAMES)
def test_sheets_without_edges_are_infinite_at_zero(name):
    assert curve(name, [0])[0] == np.inf


def test_dispersed_sheets_keep_their_volume_fraction():
    thickness, weights = gaussian(50, 0.2)
    expected = weights @ sheet(Q, thickness, 5) / (weights @ thickness)
    found = curve("lamellar", thickness_pd=0.2, thickness_pd_nsigma=3)
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_dispersed_sheets_are_the_limit_of_wide_shells():
    thickness, weights = gaussian(50, 0.2)
    q = np.array([0.01, 0.05, 0.2])
    radii = 1e7 + np.arange(8)[:, None, None] / 8 * np.pi / q  # Over one fringe.

    def ball(r):
        return 4 * np.pi * (np.sin(q * r) - q * r * np.cos(q * r)) / q**3

    shells = (5 * (ball(radii + thickness) - ball(radii))) ** 2
    expected = 1e-4 * weights @ shells.mean(axis=0) / (4 * np.pi * 1e14 * weights @ thickness)
    found = curve("lamellar", q, thickness_pd=0.2, thickness_pd_nsigma=3)
    np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_dispersed_bilayers_keep_their_volume_fraction():
    tail, weights = gaussian(15, 0.2)
    thickness = 2 * (tail + 10)
    expected = weights @ sheet(Q, thickness, 5.6) / (weights @ thickness)
    found = curve("lamellar_hg", sld_head=0.4, length_tail_pd=0.2, length_tail_pd_nsigma=3)
    np.testing.assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize("count", [1, 2, 20, 150])
def test_caille_stack_is_the_sum_over_pairs(count):
    expected = sheet(Q, 30, 5.3) * caille(Q, count, 400, 0.1) / 400
    np.testing.assert_allclose(curve("lamellar_stack_caille", Nlayers=count), expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("name", "layers"),
    [
        ("lamellar_stack_caille", {"thickness": 30}),
        ("lamellar_hg_stack_caille", {"length_tail": 10, "length_head": 5, "sld_head": 6.3}),
    ],
)
def test_dispersed_spacings_keep_the_volume_fraction_of_stacks(name, layers):
    spacing, weights = gaussian(100, 0.1)
    stacks = [caille(Q, 5, d, 0.1) for d in spacing]
    expected = sheet(Q, 30, 5.3) * (weights @ stacks) / (weights @ spacing)
    common = {"sld": 6.3, "sld_solvent": 1, "Nlayers": 5, "Caille_parameter": 0.1}
    found = curve(name, d_spacing=100, d_spacing_pd=0.1, d_spacing_pd_nsigma=3, **common, **layers)
    np.testing.assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize("sigma", [0, 1e-4, 0.01, 0.3])
@pytest.mark.parametrize("count", [1, 2.25, 20, 150.5])
def test_paracrystal_is_the_sum_over_pairs(count, sigma):
    def correlation(n):
        return np.cos(n * Q * 250) * np.exp(-n * (Q * 250 * sigma) ** 2 / 2)

    whole, part = int(count), count % 1
    mixed = (1 - part) * stack(whole, correlation) + part * stack(whole + 1, correlation)
    found = curve("lamellar_stack_paracrystal", Nlayers=count, sigma_d=sigma)
    np.testing.assert_allclose(found / (sheet(Q, 33, 5.34) / 33**2), mixed, rtol=1e-9, atol=1e-10)


def test_paracrystal_adds_the_intensities_of_dispersed_sheets():
    thickness, weights = gaussian(33, 0.2)
    expected = weights @ sheet(Q, thickness, 5.34) / (weights @ thickness**2)
    found = curve("lamellar_stack_paracrystal", Nlayers=1, thickness_pd=0.2, thickness_pd_nsigma=3)
    np.testing.assert_allclose(found, expected, rtol=1e-5)
