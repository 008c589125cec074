"""Spheres and ellipsoids against independent calculations."""

from itertools import pairwise

import mpmath
import numpy as np
import pytest
from scipy.constants import mu_0
from scipy.integrate import quad
from scipy.special import erf, factorial, gamma, roots_legendre, spherical_jn

from hessia import sas

BARE = {"scale": 1, "background": 0}
UNIT_CONTRAST = {**BARE, "sld": 1, "sld_solvent": 0}


def gauss(order, low, high):
    nodes, weights = roots_legendre(order)
    return low + (high - low) * (nodes + 1) / 2, weights * (high - low) / 2


def sinc(x):
    return np.sinc(x / np.pi)


def volume(radius):
    return 4 / 3 * np.pi * radius**3


def ball(q, radius):
    return 4 * np.pi * radius**2 * spherical_jn(1, q * radius) / q


def octant(polar_order, azimuthal_order):
    """The components of each direction, and its weight."""
    polar, polar_weights = gauss(polar_order, 0, np.pi / 2)
    azimuth, azimuthal_weights = gauss(azimuthal_order, 0, np.pi / 2)
    a, b = (np.outer(np.sin(polar), f(azimuth)).ravel() for f in (np.cos, np.sin))
    weights = np.outer(polar_weights * np.sin(polar), azimuthal_weights).ravel() * 2 / np.pi
    return a, b, np.repeat(np.cos(polar), azimuthal_order), weights


def radial(q, contrast, edges):
    """The intensity of a spherical profile that is smooth between the edges."""
    rules = [gauss(200, low, high) for low, high in pairwise(edges)]
    r, weights = (np.concatenate(part) for part in zip(*rules, strict=True))
    amplitude = sinc(np.outer(q, r)) @ (4 * np.pi * r**2 * weights * contrast(r))
    return 1e-4 * amplitude**2 / volume(edges[-1])


@pytest.mark.parametrize(
    "axes", [(20, 400, 10), (900, 1000, 950), (1000, 1000, 990), (5, 5, 1500), (1500, 1500, 5)]
)
def test_ellipsoids_are_converged(axes):
    q = np.array([0.002, 0.05, 0.21, 0.6])
    *direction, weights = octant(1000, 300 if axes[0] != axes[1] else 1)
    reach = np.sqrt(sum((n * axis) ** 2 for n, axis in zip(direction, axes, strict=True)))
    shape = [weights @ (ball(x, reach) / volume(reach)) ** 2 for x in q]
    expected = 1e-4 * volume(1) * np.prod(axes) * np.array(shape)
    a, b, c = axes
    common = {**UNIT_CONTRAST, "radius_polar": c}
    model = sas.Model("triaxial_ellipsoid", **common, radius_equat_minor=a, radius_equat_major=b)
    assert model.intensity(q) == pytest.approx(expected, rel=1e-5)
    if a == b:
        model = sas.Model("ellipsoid", **common, radius_equatorial=a)
        assert model.intensity(q) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("rate", [-30, -1, 1e-9, 1e-4, 0.3, 4, 900])
@pytest.mark.parametrize("thickness", [1e-3, 40])
def test_onion_is_the_transform_of_its_profile(rate, thickness):
    def contrast(r):
        z = np.clip((r - 200) / thickness, 0, 1)
        share = np.exp(rate * (z - 1)) * np.expm1(-rate * z) / np.expm1(-rate)
        return np.where(r < 200, 1, 1.7 + 3.3 * share) - 6.4

    q = np.array([0, 1e-6, 1e-3, 1.3e-3, 0.007, 0.05, 0.5])
    model = sas.Model("onion", **BARE, A1=rate, sld_out1=5, thickness1=thickness)
    expected = radial(q, contrast, [0, 200, 200 + thickness])
    assert model.intensity(q) == pytest.approx(expected, rel=1e-8)


def test_onion_without_an_exponent_has_a_uniform_shell():
    q = [0, 0.01, 0.1]
    onion = sas.Model("onion", A1=0, sld_out1=5)
    assert onion.intensity(q) == pytest.approx(sas.Model("core_multi_shell").intensity(q))


@pytest.mark.parametrize("steps", [4, 101])
@pytest.mark.parametrize("shape", range(6))
def test_spherical_sld_is_the_transform_of_its_profile(shape, steps):
    nu, z = 4.7, np.linspace(0, 1, steps + 1)
    share = [
        0.5 + 0.5 * erf(nu * (2 * z - 1) / np.sqrt(2)) / erf(nu / np.sqrt(2)),
        z**nu,
        1 - (1 - z) ** nu,
        np.expm1(-nu * z) / np.expm1(-nu),
        np.expm1(nu * z) / np.expm1(nu),
        1 - (1 - z**2) ** (nu / 2 - 2),
    ][shape]
    knots, q = 100 + 50 * z, np.array([0, 1e-6, 1e-4, 0.02, 0.3])
    expected = radial(q, lambda r: 3.06 * (1 - np.interp(r, knots, share)), [0, *knots])
    model = sas.Model("spherical_sld", **BARE, shape1=shape, nu1=nu, n_steps=steps)
    assert model.intensity(q) == pytest.approx(expected, rel=1e-7)


def test_binary_hard_spheres_tend_to_their_compressibility():
    """At q = 0, `S⁻¹` follows from the chemical potentials of scaled-particle theory."""
    radius, fraction, contrast = np.array([100, 25]), np.array([0.1, 0.2]), np.array([-2.86, -5.86])
    density = fraction / volume(radius)

    def excess(*densities):
        moments = (np.dot(densities, (2.0 * radius) ** k) * mpmath.pi / 6 for k in range(4))
        x0, x1, x2, x3 = moments
        energy = -x0 * mpmath.log(1 - x3) + 3 * x1 * x2 / (1 - x3) + 1.5 * x2**3 / (1 - x3) ** 2
        return 6 / mpmath.pi * energy

    with mpmath.workdps(40):
        orders = [[(2, 0), (1, 1)], [(1, 1), (0, 2)]]
        curvature = [[float(mpmath.diff(excess, tuple(density), n)) for n in row] for row in orders]
    amplitude = contrast * volume(radius)
    expected = 1e-4 * amplitude @ np.linalg.solve(np.diag(1 / density) + curvature, amplitude)
    intensity = sas.Model("binary_hard_sphere", **BARE).intensity([0, 1e-7, 1e-6])
    assert intensity == pytest.approx([expected] * 3, rel=1e-7)


@pytest.mark.parametrize("p", [0.2, 0.5, 0.8, 1.2, 2.5, 10, 100])
def test_superball_is_the_series_of_its_moments(p):
    """Dirichlet's integral gives each moment, and so the amplitude's Taylor series."""
    k, n = np.arange(30), 2 * p
    along = (-1.0) ** k * gamma((2 * k + 1) / n) / (n * factorial(2 * k))
    degree = 2 * (k[:, None, None] + k[:, None] + k)
    inverse = 1 / gamma(1 + (degree + 3) / n)
    *direction, weights = octant(24, 24)
    q, expected = np.array([0.001, 0.06, 0.15, 0.25, 0.36]), []
    for x in 25 * q:
        a, b, c = (along * (x * component[:, None]) ** (2 * k) for component in direction)
        amplitude = np.einsum("di,dj,dk,ijk->d", a, b, c, inverse, optimize=True)
        expected.append(1e-4 * 50**3 * weights @ amplitude**2 / (along[0] ** 3 * inverse[0, 0, 0]))
    model = sas.Model("superball", **UNIT_CONTRAST, exponent_p=p)
    assert model.intensity(q) == pytest.approx(expected, rel=1e-5)


def test_round_superball_is_a_sphere_at_large_q():
    q = np.array([0.5, 1.0, 2.0])
    model = sas.Model("superball", **UNIT_CONTRAST, exponent_p=1)
    assert model.intensity(q) == pytest.approx(1e-4 * ball(q, 25) ** 2 / volume(25), rel=1e-5)


@pytest.mark.parametrize(
    ("field", "saturation", "chiral", "alpha", "beta"),
    [(2, 1, 3, 40, 30), (0.3, 2.1, 0, 90, 0), (1e-3, 1.4, 0.1, 90, 70)],
)
def test_micromagnetic_solves_browns_equation(field, saturation, chiral, alpha, beta):
    up_i, up_f = 0.9, 0.2

    def cross_section(azimuth, q):
        nuclear = -0.7 * ball(q, 50) - 4.7 * ball(q, 90)
        along = -0.7 * ball(q, 50) - 1.3 * ball(q, 90)
        cos = np.sin(np.radians(alpha)) * np.cos(azimuth - np.radians(beta))
        unit = np.array([np.sqrt(1 - cos**2), 0, cos])
        # The fields per unit of transverse magnetisation, in SI.
        per_energy = 2 * mu_0 / saturation**2
        stiffness = field / saturation + per_energy * 10e-12 * (1e10 * q) ** 2
        curl = 1e10j * q * np.cross(np.eye(3), unit)
        operator = stiffness * np.eye(3) + np.outer(unit, unit) + per_energy * chiral * 1e-3 * curl
        total = 0
        for anisotropy in ball(q, 50) * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]]):
            across = np.linalg.solve(operator[:2, :2], anisotropy - operator[:2, 2] * along)
            moment = np.append(across, along)
            x, y, z = moment - unit * (unit @ moment)
            channels = np.abs([[nuclear + z, x + 1j * y], [x - 1j * y, nuclear - z]]) ** 2
            total += np.array([up_i, 1 - up_i]) @ channels @ [up_f, 1 - up_f] / 4
        return 1e-4 * total / max(up_f, 1 - up_f) / volume(90)

    q = [1e-4, 0.01, 0.1]
    expected = [quad(cross_section, 0, 2 * np.pi, (x,), limit=200)[0] / (2 * np.pi) for x in q]
    parameters = {"Hi": field, "Ms": saturation, "D": chiral, "alpha": alpha, "beta": beta}
    model = sas.Model("micromagnetic_FF_3D", **BARE, **parameters, up_i=up_i, up_f=up_f)
    assert model.intensity(q) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("kind", "radius"), [("lg", 5000), ("sm", 100)])
def test_raspberry_weights_each_radius_by_its_volume(kind, radius):
    """With nothing bound and the other kind matched, only plain spheres are left."""
    slds = {"sld_lg": 0, "sld_sm": 0, "sld_solvent": 0, f"sld_{kind}": 1}
    sizes = {f"volfraction_{kind}": 0.1, f"radius_{kind}_pd": 0.1}
    model = sas.Model("raspberry", **BARE, **slds, **sizes, surface_fraction=0)
    r, weights = gauss(100, 0.2 * radius, 1.8 * radius)
    weights, q = weights * np.exp(-50 * (r / radius - 1) ** 2), np.array([0.1, 4.5]) / radius
    expected = 1e-5 * ball(q[:, None], r) ** 2 @ weights / (volume(r) @ weights)
    assert model.intensity(q) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "parameters", "radius"),
    [
        ("raspberry", {"penetration": 0.3, "radius_effective_mode": 2}, 5000 + 1.3 * 100),
        ("multilayer_vesicle", {"n_shells": 2.3}, 60 + 10 + 10 + 10),
        ("ellipsoid", {"radius_polar": 400}, 400),
    ],
)
def test_effective_radius_is_that_of_the_outer_surface(name, parameters, radius):
    q = np.array([0.5, 2, 3.3]) / radius
    own = {key: value for key, value in parameters.items() if key != "radius_effective_mode"}
    ours = sas.Model(f"{name}@hardsphere", **parameters)
    given = sas.Model(f"{name}@hardsphere", **own, radius_effective_mode=0, radius_effective=radius)
    assert ours.intensity(q) == pytest.approx(given.intensity(q), rel=1e-9)


def test_core_multi_shell_has_the_sign_of_its_contrast():
    q = np.array([0.001, 0.02])
    amplitude = sas.Model("core_multi_shell").amplitudes(q)[0]
    assert amplitude == pytest.approx(1e-2 * (-0.7 * ball(q, 200) - 4.7 * ball(q, 240)))
