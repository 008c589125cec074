"""Distributions of sizes, against sasmodels' grids and against SciPy's distributions."""

from itertools import pairwise

import numpy as np
import oracle
import pytest
from scipy import special, stats

import hessia as hs
from hessia import sas

Q = np.geomspace(1e-3, 0.3, 12)
LAWS = {
    "gaussian": lambda c, w: stats.truncnorm(-1 / w, np.inf, c, c * w),
    "lognormal": lambda c, w: stats.lognorm(w, scale=c),
    "schulz": lambda c, w: stats.gamma(w**-2, scale=c * w**2),
    "uniform": lambda c, w: stats.uniform(c - c * w, 2 * c * w),
    "rectangle": lambda c, w: stats.uniform(c - 3**0.5 * c * w, 12**0.5 * c * w),
    "boltzmann": lambda c, w: stats.laplace(c, c * w),
}


def spheres(q, radii, weights):
    volumes, x = 4 / 3 * np.pi * radii**3, np.outer(q, radii)
    return (
        25e-4 * (volumes * 3 * special.spherical_jn(1, x) / x) ** 2 @ weights / (volumes @ weights)
    )


def nodes(low, centre, high, panels=600):
    x, w = np.polynomial.legendre.leggauss(8)
    edges = np.r_[np.linspace(low, centre, panels // 4), np.linspace(centre, high, panels)[1:]]
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (x + 1)).ravel(), (half * w).ravel()


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("width", [0.001, 0.1, 0.45])
@pytest.mark.parametrize("sigmas", [None, 1.5])
def test_a_width_alone_gives_the_converged_integral(law, width, sigmas):
    distribution = LAWS[law](60, width)
    low, high = max(distribution.ppf(1e-14), 0), distribution.isf(1e-22 if width > 0.2 else 1e-14)
    cut = {} if sigmas is None else {"radius_pd_nsigma": sigmas}
    if cut and law != "uniform":
        low, high = max(low, 60 * (1 - sigmas * width)), min(high, 60 * (1 + sigmas * width))
    radii, weights = nodes(low, 60, high)
    weights *= distribution.pdf(radii)
    model = sas.Model("sphere", radius=60, radius_pd=width, radius_pd_type=law, background=0, **cut)
    assert model.intensity(Q) == pytest.approx(spheres(Q, radii, weights), rel=1e-5)
    expected = [np.average(radii, weights=weights * radii**power) for power in (0, 3)]
    assert list(model.means()["radius"]) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("width", [0.15, 0.4])
def test_a_number_of_points_gives_the_grid_of_sasmodels(law, width):
    grid = {"radius_pd": width, "radius_pd_type": law, "radius_pd_n": 17, "radius_pd_nsigma": 3.5}
    found = sas.Model("sphere", **grid).intensity(Q)
    assert found == pytest.approx(oracle.intensity("sphere", Q, **grid), rel=1e-10)


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("cylinder", ["radius", "length"]),
        ("core_shell_cylinder", ["radius", "thickness", "length"]),
        ("core_shell_sphere", ["radius", "thickness"]),
        ("parallelepiped", ["length_a", "length_b", "length_c"]),
        ("capped_cylinder", ["radius", "radius_cap"]),
        ("vesicle", ["radius", "thickness"]),
    ],
)
def test_several_sizes_have_the_product_of_their_grids(name, sizes):
    grid = {f"{size}_pd{key}": x for size in sizes for key, x in (("", 0.11), ("_n", 4))}
    found, q = sas.Model(name, **grid), Q[:7]
    assert found.intensity(q) == pytest.approx(oracle.intensity(name, q, **grid), rel=1e-5)
    expected = oracle.amplitudes(name, q, radius_effective_mode=1, **grid)
    for ours, theirs in zip(found.amplitudes(q), expected, strict=True):
        assert ours == pytest.approx(theirs, rel=1e-5)


def test_several_continuous_sizes_are_the_limit_of_their_grids():
    widths = {"radius_pd": 0.1, "length_pd": 0.15}
    fine = {
        f"{size}_pd{key}": x
        for size in ("radius", "length")
        for key, x in (("_n", 300), ("_nsigma", 6.5))
    }
    expected = sas.Model("cylinder", **widths, **fine).intensity(Q)
    assert sas.Model("cylinder", **widths).intensity(Q) == pytest.approx(expected, rel=1e-5)


def test_impossible_sizes_are_cut_out_of_a_distribution():
    settings = {"radius": 20, "radius_cap": 22, "radius_pd": 0.2, "length": 50, "background": 0}
    t, weights = np.polynomial.legendre.leggauss(60)
    radii = 22 * (1 - ((t + 1) / 2) ** 2)
    weights = weights * (t + 1) * stats.norm.pdf(radii, 20, 4)
    listed = {"radius_pd_type": "array", "radius_pd_values": radii, "radius_pd_weights": weights}
    expected = sas.Model(
        "capped_cylinder", radius_cap=22, length=50, background=0, **listed
    ).intensity(Q)
    assert sas.Model("capped_cylinder", **settings).intensity(Q) == pytest.approx(
        expected, rel=1e-5
    )


@pytest.mark.parametrize("width", [0.6, 0.85, 1.3])
def test_a_wide_schulz_distribution_converges_where_its_density_is_singular(width):
    x, weights = special.roots_genlaguerre(150, width**-2 - 1)
    array = {"_type": "array", "_values": 10 * width**2 * x, "_weights": weights}
    found, expected = (
        sas.Model("core_shell_sphere", **{f"thickness_pd{k}": v for k, v in settings.items()})
        for settings in ({"": width, "_type": "schulz"}, array)
    )
    assert found.intensity(Q[:10]) == pytest.approx(expected.intensity(Q[:10]), rel=1e-5)


COUNTS = {
    "stacked_disks": "n_stacking",
    "pearl_necklace": "num_pearls",
    "multilayer_vesicle": "n_shells",
}


def listed(name, key, values, weights, **others):
    array = {f"{key}_pd_type": "array", f"{key}_pd_values": values, f"{key}_pd_weights": weights}
    return sas.Model(name, **array, **others)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize(("name", "key"), COUNTS.items())
@pytest.mark.parametrize(("centre", "width"), [(3.0, 0.3), (6.4, 0.02)])
def test_a_dispersed_count_is_summed_over_the_whole_numbers(name, key, law, centre, width):
    counts = np.arange(1.0, 60)
    masses = -np.diff(LAWS[law](centre, width).sf(np.r_[1, counts + 0.5]))
    settings = {key: centre, f"{key}_pd": width, f"{key}_pd_type": law}
    found = sas.Model(name, background=0, **settings)
    expected = listed(name, key, counts, masses, background=0)
    assert found.intensity(Q) == pytest.approx(expected.intensity(Q), rel=1e-5)
    assert found.means()[key][0] == pytest.approx(np.average(counts, weights=masses), rel=1e-5)


@pytest.mark.parametrize("on_grid", [False, True])
def test_a_dispersed_count_combines_with_a_size(on_grid):
    name, key = "stacked_disks", "n_stacking"
    counts = np.arange(1.0, 15)
    masses = -np.diff(LAWS["gaussian"](3, 0.3).sf(np.r_[1, counts + 0.5]))
    size = {"radius_pd": 0.1, **({"radius_pd_n": 5} if on_grid else {})}
    found = sas.Model(name, n_stacking=3, n_stacking_pd=0.3, **size).intensity(Q)
    assert found == pytest.approx(listed(name, key, counts, masses, **size).intensity(Q), rel=1e-5)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize(
    ("name", "key", "centre", "width"),
    [
        ("multilayer_vesicle", "n_shells", 3.2, 0.3),
        ("flexible_cylinder", "length", 900, 0.35),
        ("core_shell_sphere", "thickness", 10, 0.7),
    ],
)
def test_the_centre_and_width_have_exact_derivatives(name, key, centre, width, law):
    values, q = {"centre": centre, "width": width}, Q[3::2]
    free = {key: hs.Parameter("centre", centre), f"{key}_pd": hs.Parameter("width", width)}
    model = sas.Model(name, **free, **{f"{key}_pd_type": law}, tolerance=1e-10)
    for each, column in zip(model.names, model.jacobian(q).T, strict=True):
        up, down = (model.intensity(q, values={each: values[each] * s}) for s in (1.00001, 0.99999))
        error = column * values[each] - (up - down) / 2e-5
        assert np.all(np.abs(error) < 1e-5 * up), each
    assert np.isfinite(model.jacobian(q, values={"width": 0})).all()


@pytest.mark.parametrize("name", ["flexible_cylinder", "flexible_cylinder_elliptical"])
@pytest.mark.parametrize("law", ["gaussian", "lognormal", "boltzmann"])
@pytest.mark.parametrize("length", [420, 1000])
def test_a_distribution_of_lengths_is_cut_at_the_steps_of_a_chain(name, law, length):
    distribution = LAWS[law](length, 0.2)
    edges = np.unique([1, 400, length, 1000, 8 * length])
    parts = [nodes(a, (a + b) / 2, b, panels=40) for a, b in pairwise(edges)]
    lengths, weights = np.concatenate(parts, axis=1)
    expected = listed(name, "length", lengths, weights * distribution.pdf(lengths), background=0)
    found = sas.Model(name, length=length, length_pd=0.2, length_pd_type=law, background=0)
    assert found.intensity(Q[2:]) == pytest.approx(expected.intensity(Q[2:]), rel=1e-5)


@pytest.mark.parametrize("width", [1e-6, 0.1])
def test_a_dense_grid_of_q_gives_what_each_q_does_alone(width):
    q = np.random.default_rng(1).permutation(np.geomspace(1e-3, 0.4, 300))
    model = sas.Model("sphere", radius=hs.Parameter("radius", 90), radius_pd=width, radius_pd_n=9)
    assert model.intensity(q) == pytest.approx([model.intensity(x) for x in q], rel=1e-9)
    slopes = np.array([model.jacobian([x])[0] for x in q])
    assert np.all(np.abs(model.jacobian(q) - slopes)[:, 0] < 1e-8 * model.intensity(q))


def test_a_users_array_weighs_its_own_sizes():
    radii, weights = np.array([30.0, 45.0, 80.0]), np.array([5.0, 2.0, 0.5])
    array = {"radius_pd_type": "array", "radius_pd_values": radii, "radius_pd_weights": weights}
    assert sas.Model("sphere", background=0, **array).intensity(Q) == pytest.approx(
        spheres(Q, radii, weights)
    )


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("truth", [0.0, 0.08])
def test_a_fitted_width_may_start_at_zero(law, truth):
    q = np.linspace(0.005, 0.2, 80)
    exact = sas.Model(
        "sphere", radius=52, radius_pd=truth, radius_pd_type=law, background=0.5
    ).intensity(q)
    # Minima that are deeper than any distribution allows hold the width at zero.
    data = sas.Data(q, exact - (0.02 if truth == 0 else 0), 0.02 * exact)
    free = {"radius": hs.Parameter("radius", 50), "radius_pd": hs.Parameter("width", 0)}
    result = hs.fit(
        sas.ChiSquare(sas.Model("sphere", radius_pd_type=law, background=0.5, **free), data)
    )
    assert result.valid, result.message
    assert dict(result.values) == pytest.approx({"radius": 52, "width": truth}, rel=1e-3, abs=1e-6)
