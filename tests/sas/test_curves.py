"""The shape-independent models against their defining integrals and many-digit arithmetic."""

import mpmath as mp
import numpy as np
import pytest
from scipy import constants, integrate, stats

from hessia import sas

Q = np.array([1e-7, 1e-4, 0.003, 0.0094, 0.0095, 0.03, 0.066, 0.068, 0.13, 0.15, 0.6])
MOLECULES = [
    "C D", "CD", "B C D", "B CD", "BCD", "A B C D", "A B CD", "A BCD", "AB CD", "ABCD",
]  # fmt: skip


def curve(name, q=Q, **parameters):
    return sas.Model(name, background=0, **parameters).intensity(np.array(q, dtype=float))


def exact(formula, q=Q):
    with mp.workdps(60):
        return [float(formula(mp.mpf(x))) for x in q]


def debye(x):
    return 2 * (mp.expm1(-x) + x) / x**2


@pytest.mark.parametrize(
    "name",
    ["broad_peak", "correlation_length", "guinier_porod", "porod", "power_law", "two_power_law"],
)
def test_power_laws_are_infinite_at_zero(name):
    assert curve(name, [0])[0] == np.inf


def test_a_power_law_that_is_switched_off_is_finite_at_zero():
    assert curve("correlation_length", [0], porod_scale=0)[0] == pytest.approx(10)
    assert curve("guinier_porod", [0], s=0)[0] == pytest.approx(1)


def test_broad_peak_shape_exponent_leaves_the_height_and_the_power_law_alone():
    expected = 1e-5 / Q**3 + 10 / (1 + (50 * (Q - 0.1)) ** 2) ** 2
    np.testing.assert_allclose(curve("broad_peak", shape_exp=2), expected, rtol=1e-12)


def test_broad_peak_at_the_origin_is_the_dab_model():
    peak = curve("broad_peak", porod_scale=0, peak_pos=0, peak_scale=50**3, shape_exp=2)
    np.testing.assert_allclose(peak, curve("dab"), rtol=1e-12)


def test_mono_gauss_coil_keeps_its_digits():
    expected = exact(lambda q: 70 * debye((75 * q) ** 2))
    np.testing.assert_allclose(curve("mono_gauss_coil"), expected, rtol=1e-13)


@pytest.mark.parametrize("ratio", [1 + 1e-9, 1.05, 2, 7])
def test_poly_gauss_coil_keeps_its_digits(ratio):
    def formula(q):
        u = mp.mpf(ratio) - 1
        x = (75 * q) ** 2 / (1 + 2 * u)
        return 140 * ((1 + u * x) ** (-1 / u) - 1 + x) / ((1 + u) * x**2)

    found = curve("poly_gauss_coil", polydispersity=ratio)
    np.testing.assert_allclose(found, exact(formula), rtol=1e-12)


def test_poly_gauss_coil_is_the_z_average_of_debye_functions():
    masses = stats.gamma(4)  # By intensity, for Mn = 2, Mw = 3 and Mz = 4.

    def average(q):
        return integrate.quad(lambda m: masses.pdf(m) * float(debye((75 * q) ** 2 * m / 4)), 0, 60)[
            0
        ]

    q = [0.005, 0.05]
    found = curve("poly_gauss_coil", q, i_zero=1, polydispersity=1.5)
    np.testing.assert_allclose(found, [average(x) for x in q], rtol=1e-7)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("poly_gauss_coil", {"rg": 75, "i_zero": 1, "polydispersity": 1}),
        ("polymer_excl_volume", {"rg": 75, "porod_exp": 2}),
        ("star_polymer", {"rg_squared": 75**2, "arms": 1}),
        ("star_polymer", {"rg_squared": 75**2, "arms": 2}),
    ],
)
def test_polymers_reduce_to_the_gaussian_chain(name, parameters):
    expected = curve("mono_gauss_coil", i_zero=1)
    np.testing.assert_allclose(curve(name, **parameters), expected, rtol=1e-12)


@pytest.mark.parametrize("m", [1, 5 / 3, 3, 8])
def test_polymer_excl_volume_is_its_integral(m):
    def formula(q):
        u = (60 * q) ** 2 * (2 / m + 1) * (2 / m + 2) / 6
        return 2 * mp.hyp1f1(m / 2, m / 2 + 1, -u) - mp.hyp1f1(m, m + 1, -u)

    found = curve("polymer_excl_volume", porod_exp=m)
    np.testing.assert_allclose(found, exact(formula), rtol=1e-12)


@pytest.mark.parametrize("dimension", [1, 1.9, 2.8])
def test_mass_fractal_is_the_transform_of_its_correlation(dimension):
    def transform(q):
        def integrand(r):
            return r ** (dimension - 1) * np.exp(-r / 100) * np.sinc(q * r / np.pi)

        return integrate.quad(integrand, 0, 5000, limit=500)[0]

    q = [0, 1e-4, 0.01, 0.05]
    found = curve("mass_fractal", q, radius=0, fractal_dim_mass=dimension)
    np.testing.assert_allclose(found, [transform(x) for x in q], rtol=1e-7)


def test_guinier_porod_needs_a_join():
    with pytest.raises(ValueError, match="porod_exp >= s"):
        curve("guinier_porod", s=2, porod_exp=1)


def test_be_polyelectrolyte_without_charge_is_a_neutral_solution():
    monomers = 0.7e-27 * constants.Avogadro
    found = curve("be_polyelectrolyte", [0, 0.1], ionization_degree=0, virial_param=-12)
    np.testing.assert_allclose(found, [10 / 12, 10 / (12 + 1 / (12 * monomers))], rtol=1e-12)


def test_rpa_blend_follows_de_gennes():
    def formula(q):
        ideal = [1000 * 100 * phi * debye(q**2 * 1000 * 25 / 6) for phi in (0.25, 0.75)]
        contrast = (20 - 10) * 1e-13 / 100
        return constants.Avogadro * contrast**2 / (1 / ideal[0] + 1 / ideal[1] + 2 * 0.0004)

    np.testing.assert_allclose(curve("rpa", case_num=0, L3=20), exact(formula), rtol=1e-12)


def test_rpa_diblock_orders_where_leibler_says():
    rg = np.sqrt(2000 * 25 / 6)
    q = np.linspace(1.8, 2.1, 301) / rg
    found = curve("rpa", q, case_num=1, Phi3=0.5, L3=20, K34=0)
    response = found.max() / (constants.Avogadro * 1e-28 * 2000 * 100)
    assert 1 / (2 * response) == pytest.approx(10.495, abs=1e-3)
    assert (q[found.argmax()] * rg) ** 2 == pytest.approx(3.785, abs=5e-3)


def test_rpa_without_contrast_scatters_nothing():
    assert not curve("rpa").any()


@pytest.mark.parametrize("case", range(10))
def test_rpa_is_the_limit_of_a_compressible_melt(case):
    rng = np.random.default_rng(case)
    ranges = {"N": (500, 1500), "Phi": (0.1, 0.3), "v": (60, 140), "L": (-10, 30), "b": (4, 8)}
    rows = {name: rng.uniform(*limits, 4) for name, limits in ranges.items()}
    chi = np.triu(rng.uniform(-4e-4, -1e-4, (4, 4)), 1)
    molecules = [["ABCD".index(block) for block in word] for word in MOLECULES[case].split()]
    used = range(molecules[0][0], 4)
    parameters = {f"{name}{i + 1}": row[i] for name, row in rows.items() for i in used}
    parameters |= {f"K{i + 1}{j + 1}": chi[i, j] for j in used for i in used if i < j}
    del parameters["Phi4"]
    rows["Phi"][3] = 1 - rows["Phi"][used[:-1]].sum()

    def formula(q):
        x = [q**2 * n * b**2 / 6 for n, b in zip(rows["N"], rows["b"], strict=True)]
        weight = [mp.sqrt(w) for w in rows["N"] * rows["Phi"] * rows["v"]]
        end = [-w * mp.expm1(-y) / y for w, y in zip(weight, x, strict=True)]
        ideal = mp.diag([w**2 * debye(y) for w, y in zip(weight, x, strict=True)])
        for i, j in ((i, j) for blocks in molecules for i in blocks for j in blocks if i < j):
            ideal[i, j] = ideal[j, i] = end[i] * end[j] * mp.exp(-sum(x[i + 1 : j]))
        first = used[0]
        stiff = mp.matrix((chi + chi.T)[first:, first:]) + 1e25 * mp.ones(len(used))
        density = mp.matrix((rows["L"] / rows["v"])[first:] * 1e-13)
        response = (ideal[first:, first:] ** -1 + stiff) ** -1
        return constants.Avogadro * (density.T * response * density)[0]

    found = curve("rpa", Q[1:], case_num=case, **parameters)
    np.testing.assert_allclose(found, exact(formula, Q[1:]), rtol=1e-9)
