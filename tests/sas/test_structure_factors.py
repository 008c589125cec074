"""Structure factors against a numerical solution of the Ornstein-Zernike equation."""

import itertools

import numpy as np
import pytest
from numpy.polynomial import legendre
from scipy import constants, optimize

import hessia as hs
from hessia import sas


def panels(edges, order=12):
    nodes, weights = legendre.leggauss(order)
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (nodes + 1)).ravel(), (half * weights).ravel()


R, DR = panels(np.linspace(0, 1, 81))
K, DK = panels(np.concatenate([[0], np.geomspace(1e-4, 10, 60), np.linspace(11, 600, 400)]))
BASIS = legendre.legvander(2 * R - 1, 17)
WEIGHTED = 4 * np.pi * (DR * R**2)[:, None] * BASIS


def transformed_basis(k):
    return np.sinc(np.outer(k, R) / np.pi) @ WEIGHTED


TRANSFORMED = transformed_basis(K)


def ornstein_zernike(eta, tails):
    """S(k) and g at contact in the mean spherical approximation, with no use of Baxter's factor.

    Each of `tails` is an attraction at contact and an inverse range. Within the core c(r) is a
    Legendre series, and damped Newton steps make g(r) orthogonal to each of its terms.
    """
    density = 6 * eta / np.pi

    def tail(k):
        shapes = (a * (z * np.sinc(k / np.pi) + np.cos(k)) / (k**2 + z**2) for a, z in tails)
        return 4 * np.pi * sum(shapes)

    outer, measure = tail(K), DK * K**2 / (2 * np.pi**2)
    overlap, series = WEIGHTED.T @ BASIS, np.zeros(BASIS.shape[1])
    # This c(r) has a negative transform everywhere, so adding it makes any start stable.
    cushion = np.linalg.solve(overlap, WEIGHTED.T @ (-((1 - R) ** 2) * (1 + R / 2))) / density
    for share in [0, *np.geomspace(1e-3, 0.3, 8), *np.linspace(0.4, 1, 7)]:

        def inverse(series, share=share):
            return 1 - density * (TRANSFORMED @ series + share * outer)

        while inverse(series).min() <= 0:
            series = series + cushion
        for _ in range(100):
            c = TRANSFORMED @ series + share * outer
            s = 1 / inverse(series)
            indirect = TRANSFORMED.T @ (measure * c * (s - 1))
            residual = WEIGHTED.sum(axis=0) + overlap @ series + indirect
            slope = overlap + TRANSFORMED.T @ ((measure * (s**2 - 1))[:, None] * TRANSFORMED)
            step = np.linalg.solve(slope, residual)
            if np.abs(step).max() < 1e-8 * np.abs(series).max():
                break
            while (inverse(series - step) * s).min() < 0.3:
                step /= 2
            series = series - step
        else:
            raise AssertionError("the reference did not converge")
    contact = sum(a for a, _ in tails) - series.sum()
    return lambda k: 1 / (1 - density * (transformed_basis(k) @ series + tail(k))), contact


def rescaled(radius_effective, volfraction, charge, temperature, concentration_salt, dielectconst):
    """S(q) of charged spheres, whose core grows until g is not negative at contact."""
    diameter = 2 * radius_effective
    thermal = constants.epsilon_0 * dielectconst * constants.k * temperature
    bjerrum = 1e10 * constants.e**2 / (4 * np.pi * thermal)
    spheres = 6 * volfraction / (np.pi * diameter**3)
    ions = charge * spheres + 2e-27 * constants.N_A * concentration_salt
    z = diameter * np.sqrt(4 * np.pi * bjerrum * ions)
    repulsion = bjerrum / diameter * (charge / (1 + z / 2)) ** 2

    def grown(scale):
        tail = (-repulsion * np.exp(-z * (scale - 1)) / scale, z * scale)
        return ornstein_zernike(volfraction * scale**3, [tail])

    scale = 1
    if grown(scale)[1] < 0:
        most = (0.5 / volfraction) ** (1 / 3)
        scale = optimize.brentq(lambda s: grown(s)[1], 1, min(most, repulsion), rtol=1e-7)
    return lambda q: grown(scale)[0](q * diameter * scale)


Q = np.concatenate([[0], np.geomspace(1e-5, 0.5, 40)])
WATER = {"temperature": 298, "dielectconst": 78}
DILUTE = {"radius_effective": 20, "volfraction": 0.001, "concentration_salt": 0.001, **WATER}


def structure(name, q=Q, **parameters):
    return sas.Model(name, scale=1, background=0, **parameters).intensity(q)


def charged(radius, volfraction, charge, salt):
    sizes = {"radius_effective": radius, "volfraction": volfraction}
    return {**sizes, "charge": charge, "concentration_salt": salt, **WATER}


def yukawa(volfraction, k1, k2, z1, z2):
    return {"volfraction": volfraction, "k1": k1, "k2": k2, "z1": z1, "z2": z2}


@pytest.mark.parametrize("volfraction", [1e-6, 0.2, 0.45])
def test_hard_spheres_solve_the_integral_equation(volfraction):
    expected = ornstein_zernike(volfraction, [(0, 1)])[0](100 * Q)
    assert structure("hardsphere", volfraction=volfraction) == pytest.approx(expected, rel=2e-6)


def test_a_square_well_transforms_its_direct_correlation_at_any_q():
    eta, r = 0.04, np.concatenate([R, 1 + 0.2 * R])
    alpha = (1 + 2 * eta) ** 2 + eta**3 * (eta - 4)
    beta = -eta / 3 * (18 + 20 * eta - 12 * eta**2 + eta**4)
    core = -(alpha * (1 + eta * R**3 / 2) + beta * R) / (1 - eta) ** 4
    weights = r**2 * np.concatenate([DR * core, 0.2 * DR * 1.5])
    expected = 1 / (1 - 24 * eta * np.sinc(np.outer(100 * Q, r) / np.pi) @ weights)
    assert structure("squarewell") == pytest.approx(expected, rel=1e-10)


def test_sticky_spheres_match_baxters_integral_at_any_q():
    eta, k = 0.2 / 0.95**3, 100 / 0.95 * Q
    lam = np.roots([eta / 12, -0.2 - eta / (1 - eta), (1 + eta / 2) / (1 - eta) ** 2]).min()
    mu = lam * eta * (1 - eta)
    parabola = (1 + 2 * eta - mu) * (R**2 - 1) + (mu - 3 * eta) * (R - 1)
    factor = parabola / (2 * (1 - eta) ** 2) + lam / 12
    expected = np.abs(1 - 12 * eta * np.exp(1j * np.outer(k, R)) @ (DR * factor)) ** -2
    assert structure("stickyhardsphere") == pytest.approx(expected, rel=1e-10)


def test_charged_spheres_have_no_hole():
    found = structure("hayter_msa", [0.002, 0.02], charge=10, **DILUTE)
    assert found == pytest.approx([0.400545, 0.886437], rel=1e-5)
    model = sas.Model("hayter_msa", charge=hs.Parameter("charge", 1), background=0, **DILUTE)
    forward = [model.intensity([0], values={"charge": charge})[0] for charge in range(1, 201)]
    assert np.all(np.abs(np.diff(np.log(forward))) < 0.15)


@pytest.mark.parametrize(
    "parameters",
    [
        charged(20.75, 0.0192, 19, 0),
        charged(20, 0.001, 150, 0.001),
        charged(20, 1e-5, 30, 0),
        charged(50, 0.3, 20, 0.01),
        charged(30, 0.1, 40, 1),
        charged(30, 0.2, 0.01, 0),
        charged(15, 0.35, 200, 0),
    ],
)
def test_charged_spheres_solve_the_integral_equation(parameters):
    expected = rescaled(**parameters)(Q)
    assert structure("hayter_msa", **parameters) == pytest.approx(expected, rel=1e-5)


def test_charged_spheres_are_finite_at_every_extreme():
    extremes = {
        "radius_effective": [2, 50, 1e5],
        "volfraction": [0, 1e-12, 1e-4, 0.74],
        "charge": [1e-6, 1, 200],
        "concentration_salt": [0, 1e-7, 5],
    }
    free = {name: hs.Parameter(name, values[1]) for name, values in extremes.items()}
    model = sas.Model("hayter_msa", background=0, **free)
    for corner in itertools.product(*extremes.values()):
        values = dict(zip(extremes, corner, strict=True))
        assert np.all(model.intensity(Q, values=values) > 0), values
        assert np.isfinite(model.jacobian(Q, values)).all(), values


def test_counterions_alone_screen_as_debye_and_hueckel_say():
    found = structure("hayter_msa", [0], **charged(20, 1e-12, 3, 0))
    assert found == pytest.approx([1 / (1 + 3)], rel=1e-4)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [("hayter_msa", {"charge": 1e-6}), ("two_yukawa", {"k1": 0, "k2": 0})],
)
def test_without_tails_the_spheres_are_hard(name, parameters):
    sizes = {"radius_effective": 50, "volfraction": 0.3}
    expected = structure("hardsphere", **sizes)
    assert structure(name, **sizes, **parameters) == pytest.approx(expected, rel=1e-6)


TAILS = [
    (0.1, 6, -2, 10, 2),
    (0.2, -6, 1, 10, 0.5),
    (0.15, -7, 0.3, 10, 0.05),
    (0.3, 3, 1, 2, 8),
    (0.2, -1, -0.5, 4, 30),
    (0.2, -2, 0, 6, 2),
    (0.2, -3, 1.5, 5, 5),
    (0.2, -3, 1.5, 5, 5.005),
    (0.4, -3, 2, 40, 1),
    (0.1129, 8.451, -1.451, 6.652, 2.904),
]


@pytest.mark.parametrize("case", TAILS)
def test_two_tails_solve_the_integral_equation(case):
    eta, k1, k2, z1, z2 = case
    expected = ornstein_zernike(eta, [(-k1, z1), (-k2, z2)])[0](100 * Q)
    assert structure("two_yukawa", **yukawa(*case)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        *(("two_yukawa", yukawa(*case)) for case in TAILS),
        ("hayter_msa", charged(20, 0.001, 10, 0.001)),
        ("hayter_msa", charged(50, 0.3, 20, 0.01)),
    ],
)
def test_roots_are_differentiated_twice(name, parameters):
    free = {key: hs.Parameter(key, value) for key, value in parameters.items()}
    model = sas.Model(name, background=0, **free)
    for key, column in zip(model.names, model.jacobian(Q).T, strict=True):
        step = 1e-5 * (abs(parameters[key]) or 1)
        above, below = (
            model.intensity(Q, values={key: parameters[key] + h}) for h in (step, -step)
        )
        assert column == pytest.approx(
            (above - below) / (2 * step), abs=1e-5 * abs(column).max() + 1e-8
        )
    cost = sas.ChiSquare(model, sas.Data(Q[1:], 1.3 * model.intensity(Q[1:]), np.ones(len(Q) - 1)))
    start = np.array([parameters[key] for key in cost.names], float)
    scales = np.where(start, np.abs(start), 1)
    rows = [(cost.grad(start + h) - cost.grad(start - h)) / 2e-5 for h in np.diag(1e-5 * scales)]
    expected = np.array(rows) * scales
    found = cost.hessian(start) * np.outer(scales, scales)
    assert found == pytest.approx(expected, abs=1e-5 * abs(expected).max())


@pytest.mark.parametrize(
    ("name", "parameters", "cause"),
    [
        ("squarewell", {"wellwidth": 3}, "wellwidth"),
        ("stickyhardsphere", {"stickiness": 0.05}, "two phases"),
        ("stickyhardsphere", {"volfraction": 0.74, "perturb": 0.1}, "perturb"),
        ("two_yukawa", {"k1": -30, "k2": -1}, "attraction"),
        ("hayter_msa", {"dielectconst": -1}, "dielectconst"),
    ],
)
def test_a_fluid_that_cannot_exist_is_refused_with_its_cause(name, parameters, cause):
    with pytest.raises(hs.ModelError, match=cause):
        structure(name, **parameters)


def test_each_size_finds_its_own_root_in_the_local_form():
    radii, weights = np.array([15.0, 25.0, 60.0]), np.array([3.0, 2.0, 1.0])
    solution = {"volfraction": 0.05, "charge": 20, "concentration_salt": 0.01, "background": 0}
    sizes = {"radius_pd_type": "array", "radius_pd_values": radii, "radius_pd_weights": weights}
    found = sas.Model("sphere@hayter_msa", structure_factor_mode=2, **solution, **sizes).intensity(
        Q
    )
    each = [sas.Model("sphere@hayter_msa", radius=r, **solution).intensity(Q) for r in radii]
    assert found == pytest.approx(np.average(each, axis=0, weights=weights * radii**3), rel=1e-9)
