"""The cylinder family against independent calculations."""

import mpmath
import numpy as np
import oracle
import pytest
from scipy.special import j1, jv, roots_legendre

import hessia as hs
from hessia import sas

BARE = {"scale": 1, "background": 0}
UNIT_CONTRAST = {**BARE, "sld": 1, "sld_solvent": 0}


def gauss(order, low, high):
    nodes, weights = roots_legendre(order)
    return low + (high - low) * (nodes + 1) / 2, weights * (high - low) / 2


def disc(q, radius):
    return 2 * np.pi * radius * j1(q * radius) / q


def slab(q, thickness):
    return thickness * np.sinc(q * thickness / (2 * np.pi))


def polar(order):
    """The sine, the cosine and the weight of each polar angle."""
    angle, weights = gauss(order, 0, np.pi / 2)
    return np.sin(angle), np.cos(angle), weights * np.sin(angle)


@pytest.mark.parametrize(
    ("radius", "length", "q", "expected"),
    [(20, 20000, 0.2, 0.0549579), (1000, 1500, 0.092, 0.0621058)],
)
def test_large_cylinders_are_converged(radius, length, q, expected):
    model = sas.Model("cylinder", **BARE, sld=1, sld_solvent=6, radius=radius, length=length)
    assert model.intensity([q]) == pytest.approx([expected], rel=1e-5)


@pytest.mark.parametrize(
    ("name", "key", "sphere", "side"),
    [
        ("barbell", "radius_bell", 40, 1),
        ("barbell", "radius_bell", 300, 1),
        ("capped_cylinder", "radius_cap", 25, -1),
        ("capped_cylinder", "radius_cap", 5000, -1),
    ],
)
def test_spherical_ends_match_a_pile_of_discs(name, key, sphere, side):
    radius, length, qs = 20, 100, [0.003, 0.05, 0.2, 0.5]
    offset = side * np.sqrt(sphere**2 - radius**2)
    z, dz = gauss(400, -offset, sphere)
    slices = np.sqrt(sphere**2 - z**2)[:, None]
    volume = np.pi * (radius**2 * length + 2 * dz @ slices[:, 0] ** 2)
    sin, cos, weights = polar(600)

    def intensity(q):
        phases = np.outer(length / 2 + offset + z, q * cos)
        ends = 2 * dz @ (disc(q * sin, slices) * np.cos(phases))
        return 1e-4 * weights @ (disc(q * sin, radius) * slab(q * cos, length) + ends) ** 2 / volume

    model = sas.Model(name, **UNIT_CONTRAST, radius=radius, length=length, **{key: sphere})
    assert model.intensity(qs) == pytest.approx([intensity(q) for q in qs], rel=1e-5)


def test_half_total_length_of_a_capped_cylinder_ends_at_the_pole():
    # A sphere of radius 25 meets a rod of radius 20 at 15 from its centre, so 10 stand out.
    model = sas.Model(
        "capped_cylinder", radius=20, radius_cap=25, length=400, radius_effective_mode=5
    )
    assert model.amplitudes([0.01])[2] == pytest.approx(210)


@pytest.mark.parametrize("belt", [False, True])
def test_elliptical_bicelles_match_a_sum_over_their_sections(belt):
    """Transforms each ellipse chord by chord, with no Bessel function."""
    a, b, rim, face, length, qs = 30, 90, 8, 14, 50, [0.01, 0.05, 0.12, 0.25]
    core_contrast, face_contrast, rim_contrast = 4 - 6, 7 - 6, 1 - 6
    height = length + 2 * face
    rim_height = length if belt else height
    volume = np.pi * (a * b * height + ((a + rim) * (b + rim) - a * b) * rim_height)
    sin, cos, weights = polar(64)
    azimuth, shares = gauss(48, 0, np.pi / 2)
    u, du = gauss(64, -np.pi / 2, np.pi / 2)

    def intensity(q):
        qa, qb = (q * np.outer(f(azimuth), sin)[..., None] for f in (np.cos, np.sin))

        def ellipse(a, b):
            return (np.cos(qa * a * np.sin(u)) * slab(qb, 2 * b * np.cos(u)) * a * np.cos(u)) @ du

        core, faces = slab(q * cos, length), slab(q * cos, height) - slab(q * cos, length)
        ring = ellipse(a + rim, b + rim) - ellipse(a, b)
        amplitude = ellipse(a, b) * (core_contrast * core + face_contrast * faces)
        amplitude += ring * rim_contrast * slab(q * cos, rim_height)
        return 1e-4 * shares @ amplitude**2 @ weights / (np.pi / 2) / volume

    model = sas.Model("core_shell_bicelle_elliptical" + "_belt_rough" * belt, **BARE)
    assert model.intensity(qs) == pytest.approx([intensity(q) for q in qs], rel=1e-5)


@pytest.mark.parametrize(("alpha", "beta"), [(0.001, 0.02), (0.01, 0.01), (-0.02, 0), (0, 0)])
def test_pringle_matches_the_whole_bessel_series(alpha, beta):
    radius, thickness, qs = 60, 10, [0.005, 0.05, 0.15, 0.4]
    sin, cos, weights = polar(80)
    r, dr = gauss(48, 0, radius)

    def intensity(q):
        bend, across = np.outer(q * cos, r**2), np.outer(q * sin, r)
        rings = 2 * np.pi * r * dr * np.exp(1j * alpha * bend)
        series = sum(
            (2 if n else 1) * abs((rings * jv(n, beta * bend) * jv(2 * n, across)).sum(1)) ** 2
            for n in range(int(q * radius / 2) + 8)
        )
        volume = np.pi * radius**2 * thickness
        return 1e-4 * weights @ (series * slab(q * cos, thickness) ** 2) / volume

    model = sas.Model("pringle", **UNIT_CONTRAST, alpha=alpha, beta=beta)
    assert model.intensity(qs) == pytest.approx([intensity(q) for q in qs], rel=1e-5)


@pytest.mark.parametrize("pearls", [1, 2, 7])
def test_pearl_necklace_matches_a_sum_over_pairs(pearls):
    radius, gap, thick, qs = 80, 350, 30, [1e-8, 1e-6, 1e-4, 0.0146, 0.018, 0.056, 0.078, 0.2]
    volumes = 4 / 3 * mpmath.pi * radius**3, mpmath.pi * thick**2 / 4 * gap

    def intensity(q):
        x, link = q * radius, mpmath.sinc(q * (gap + 2 * radius))
        pearl = volumes[0] * 3 * (mpmath.sin(x) - x * mpmath.cos(x)) / x**3
        string = volumes[1] * (mpmath.si(x + q * gap) - mpmath.si(x)) / (q * gap)
        own = volumes[1] ** 2 * (2 * mpmath.si(q * gap) / (q * gap) - mpmath.sinc(q * gap / 2) ** 2)
        # Pearls are at the even places of the chain, and strings at the odd.
        parts = [string if i % 2 else pearl for i in range(2 * pearls - 1)]
        total = pearls * pearl**2 + (pearls - 1) * own
        for j, later in enumerate(parts):
            for i, earlier in enumerate(parts[:j]):
                total += 2 * earlier * later * link ** (j // 2 - (i + 1) // 2)
        return float(1e-4 * total / (pearls * volumes[0] + (pearls - 1) * volumes[1]))

    with mpmath.workdps(40):
        expected = [intensity(mpmath.mpf(q)) for q in qs]
    model = sas.Model(
        "pearl_necklace", **UNIT_CONTRAST, sld_string=1, thick_string=thick, num_pearls=pearls
    )
    assert model.intensity(qs) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("count", "sigma"), [(5, 0), (5, 0.1), (40, 0.05), (3, 2)])
def test_stacked_disks_match_a_sum_over_pairs(count, sigma):
    qs, spacing, radius = [0.002, 0.03, 0.21, 0.42], 30, 15
    sin, cos, weights = polar(1000)
    apart = abs(np.subtract.outer(range(count), range(count))).ravel()

    def intensity(q):
        phase = q * cos * spacing
        pairs = np.cos(np.outer(apart, phase)) * np.exp(-np.outer(apart, (phase * sigma) ** 2) / 2)
        one = disc(q * sin, radius) * (4 * slab(q * cos, 10) - 5 * slab(q * cos, spacing))
        return 1e-4 * weights @ (one**2 * pairs.sum(0)) / (count * np.pi * radius**2 * spacing)

    model = sas.Model("stacked_disks", **BARE, n_stacking=count, sigma_d=sigma)
    assert model.intensity(qs) == pytest.approx([intensity(q) for q in qs], rel=1e-5)


@pytest.mark.parametrize(
    ("name", "shape"),
    [("flexible_cylinder", {}), ("flexible_cylinder_elliptical", {"axis_ratio": 1})],
)
def test_flexible_cylinders_are_weighted_by_volume(name, shape):
    radius, weights = gauss(40, 2, 38)
    weights *= np.exp(-(((radius - 20) / 6) ** 2) / 2)
    volume = np.pi * radius**2 * 1000
    expected = 1e-4 * (weights @ volume**2) / (weights @ volume)
    model = sas.Model(name, **UNIT_CONTRAST, **shape, radius_pd=0.3, radius_pd_nsigma=3)
    assert model.intensity([0.0]) == pytest.approx([expected], rel=1e-5)


def test_flexible_cylinder_matches_the_rigid_one_at_low_q():
    sizes = {"length": 1000, "radius": 20, "radius_pd": 0.3, "radius_pd_nsigma": 3}
    sizes["radius_pd_n"] = 35
    for name in ("flexible_cylinder", "cylinder"):
        model = sas.Model(name, **BARE, sld=1, sld_solvent=6, **sizes)
        assert model.intensity([1e-5]) == pytest.approx([4477.8], rel=1e-4)


@pytest.mark.parametrize("length", [10, 200, 400, 401, 1000, 1001, 1e5])
def test_each_regime_of_the_chain_is_that_of_sasmodels(length):
    q = np.geomspace(1e-4, 0.5, 100)
    expected = oracle.intensity("flexible_cylinder", q, **BARE, length=length)
    found = sas.Model("flexible_cylinder", **BARE, length=length).intensity(q)
    assert found == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("ratio", [0.05, 1.01, 1.5, 12])
def test_an_elliptical_section_changes_only_the_section_of_a_chain(ratio):
    q, radius, length = np.geomspace(1e-4, 1, 30), 20, 1000
    angle, weights = gauss(600, 0, np.pi / 2)
    reach = radius * np.hypot(np.cos(angle), ratio * np.sin(angle))
    section = (disc(q[:, None], reach) / (np.pi * reach**2)) ** 2 @ weights / (np.pi / 2)
    thin = sas.Model("flexible_cylinder", **UNIT_CONTRAST, radius=1e-6).intensity([0, *q])
    expected = 1e-4 * np.pi * ratio * radius**2 * length * section * thin[1:] / thin[0]
    model = sas.Model("flexible_cylinder_elliptical", **UNIT_CONTRAST, axis_ratio=ratio)
    assert model.intensity(q) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("barbell", {"radius": 0}),
        ("barbell", {"radius": 40, "length": 0}),
        ("capped_cylinder", {"radius_cap": 30, "length": 0}),
        ("core_shell_bicelle", {"radius": 0, "thick_face": 0}),
        ("core_shell_bicelle_elliptical", {"x_core": 1, "thick_rim": 0}),
        ("core_shell_bicelle_elliptical_belt_rough", {"radius": 0, "sigma": 0}),
        ("core_shell_cylinder", {"thickness": 0}),
        ("elliptical_cylinder", {"axis_ratio": 1}),
        ("flexible_cylinder", {"length": 1, "kuhn_length": 1000}),
        ("flexible_cylinder_elliptical", {"axis_ratio": 1}),
        ("hollow_cylinder", {"radius": 0}),
        ("pearl_necklace", {"edge_sep": 0, "thick_string": 0, "num_pearls": 1}),
        ("pringle", {"alpha": 0, "beta": 0}),
        ("stacked_disks", {"thick_layer": 0, "n_stacking": 3}),
    ],
)
def test_degenerate_shapes_have_finite_values_and_derivatives(name, parameters):
    values = {**oracle.defaults(name), **parameters}
    free = {key: hs.Parameter(key, values[key]) for key in oracle.continuous(name, values)}
    model, q = sas.Model(name, **{**values, **free}), [0, 1e-9, 0.01, 0.3]
    assert np.isfinite(model.intensity(q)).all()
    assert np.isfinite(model.jacobian(q)).all()
