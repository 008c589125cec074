"""Boxes against a converged mean over directions, and against each other."""

import numpy as np
import pytest
from scipy.special import roots_legendre

from hessia import sas

UNIT = {"sld": 1.0, "sld_solvent": 0.0, "background": 0.0}
Q = np.geomspace(1e-3, 0.5, 12)


def converged(edges, q):
    nodes, weights = roots_legendre(int(0.5 * q * np.linalg.norm(edges)) + 30)
    angle = np.pi / 4 * (1 + nodes)
    sin, cos = np.sin(angle), np.cos(angle)
    a, b, c = q * np.array(edges) / (2 * np.pi)
    form = np.sinc(a * np.outer(sin, cos)) * np.sinc(b * np.outer(sin, sin))
    form *= np.sinc(c * cos)[:, None]
    return 1e-4 * np.prod(edges) * np.pi / 8 * (weights * sin) @ form**2 @ weights


@pytest.mark.parametrize("edges", [(35, 75, 400), (900, 1200, 1500), (2000, 30, 700)])
def test_large_boxes_are_converged(edges):
    a, b, c = edges
    expected = [converged(edges, q) for q in Q]
    by_edges = sas.Model("parallelepiped", length_a=a, length_b=b, length_c=c, **UNIT)
    by_ratios = sas.Model("rectangular_prism", length_a=a, b2a_ratio=b / a, c2a_ratio=c / a, **UNIT)
    np.testing.assert_allclose(by_edges.intensity(Q), expected, rtol=1e-5)
    np.testing.assert_allclose(by_ratios.intensity(Q), expected, rtol=1e-5)


def test_walls_range_from_thin_to_solid():
    box = {"length_a": 40.0, "b2a_ratio": 2.0, "c2a_ratio": 3.0, **UNIT}

    def hollow(thickness):
        return sas.Model("hollow_rectangular_prism", thickness=thickness, **box).intensity(Q)

    thin = sas.Model("hollow_rectangular_prism_thin_walls", **box).intensity(Q)
    np.testing.assert_allclose(hollow(1e-6), 1e-6 * thin, rtol=2e-5)
    solid = sas.Model("rectangular_prism", **box).intensity(Q)
    np.testing.assert_allclose(hollow(20.0), solid, rtol=1e-5)


def test_walls_may_not_overlap():
    with pytest.raises(ValueError, match=r"length_a >= 2 \* thickness"):
        sas.Model("hollow_rectangular_prism", length_a=35, thickness=20).intensity(Q)


def test_a_coated_box_excludes_as_its_outside_does():
    rims = {"thick_rim_a": 1, "thick_rim_b": 2, "thick_rim_c": 4}
    coated = sas.Model("core_shell_parallelepiped", length_a=30, length_b=60, length_c=90, **rims)
    r, length = np.sqrt(32 * 64 / np.pi), 98
    # Isihara: two convex bodies exclude 2V + 2SM, for area S and mean radius of curvature M.
    area, curvature = 2 * np.pi * r * (r + length), (length + np.pi * r) / 4
    excluded = 2 * np.pi * r**2 * length + 2 * area * curvature
    assert coated.amplitudes(Q)[2] == pytest.approx(np.cbrt(excluded * 3 / (32 * np.pi)))
