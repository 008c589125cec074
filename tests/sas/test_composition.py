"""Structure factors, sums and products, and the messages for what cannot be built."""

import numpy as np
import oracle
import pytest
from checks import assert_derivatives_match_differences

import hessia as hs
from hessia import sas

Q = np.geomspace(2e-3, 0.2, 15)
GRID = {"radius_pd": 0.15, "radius_pd_n": 9}


@pytest.mark.parametrize(
    ("expression", "parameters"),
    [
        ("sphere@hardsphere", GRID),
        ("sphere@hardsphere", {**GRID, "structure_factor_mode": 1, "scale": 0.7}),
        ("sphere@squarewell", {"radius_effective_mode": 0, "radius_effective": 64}),
        (
            "cylinder@stickyhardsphere",
            {**GRID, "radius_effective_mode": 3, "structure_factor_mode": 1},
        ),
        ("vesicle@hardsphere", {**GRID, "structure_factor_mode": 1}),
        ("hollow_cylinder@hardsphere", {**GRID, "volfraction": 0.1}),
        ("lamellar@hardsphere", {"radius_effective": 30}),
        ("sphere+cylinder", {"A_scale": 0.2, "B_scale": 3, "B_radius": 11, "scale": 2}),
        ("line+sphere*dab", {"C_slope": 3, "AB_scale": 1e-4, "A_radius": 22, "B_cor_length": 9}),
        ("sphere@hardsphere+power_law", {"A_volfraction": 0.3, "B_scale": 1e-6}),
        ("sphere*hardsphere", {"B_radius_effective": 70}),
    ],
)
def test_an_expression_means_what_it_does_in_sasmodels(expression, parameters):
    found = sas.Model(expression, **parameters).intensity(Q)
    assert found == pytest.approx(oracle.intensity(expression, Q, **parameters), rel=1e-5)


def test_a_factor_of_zero_makes_a_product_zero():
    model = sas.Model("line*line", A_intercept=0, A_slope=1, B_intercept=5, B_slope=0, background=0)
    assert list(model.intensity([0, 1])) == [0, 5]


@pytest.mark.parametrize("mode", [0, 1, 2])
def test_a_smeared_composite_has_exact_first_and_second_derivatives(mode):
    size, width = hs.Parameter("size", 2.0), hs.Parameter("width", 0.1)
    model = sas.Model(
        "ellipsoid@hardsphere+guinier",
        tolerance=1e-11,
        A_radius_polar=15 * size,
        A_radius_equatorial=5 * size**2,
        A_radius_polar_pd=width,
        A_radius_polar_pd_type="schulz",
        A_volfraction=hs.Parameter("fraction", 0.2),
        A_structure_factor_mode=mode,
        B_scale=hs.Parameter("amount", 0.5),
    )
    data = sas.Data(Q, 1.1 * model.intensity(Q), 0.1 * model.intensity(Q), dq=0.05 * Q)
    assert_derivatives_match_differences(sas.ChiSquare(model, data))


@pytest.mark.parametrize(
    ("expression", "parameters", "message"),
    [
        ("cilinder", {}, 'Did you mean "cylinder"'),
        ("cylinder", {"raduis": 3}, 'cylinder has no parameter "raduis". Did you mean "radius"'),
        ("sphere", {"radius": -1}, '"radius" of sphere is -1'),
        ("sphere", {"sld_pd": 0.1}, '"sld" of sphere cannot have a distribution'),
        ("sphere", {"radius_pd_n": 35}, "no width"),
        ("sphere", {"radius_pd": 0.1, "radius_pd_type": "shulz"}, 'Did you mean "schulz"'),
        ("barbell", {"radius": 50, "radius_bell": 40}, "radius_bell >= radius"),
        ("sphere@hardsphere", {"radius_effective": 60}, "radius_effective_mode is 1"),
        ("core_multi_shell", {"thickness2": 5}, "n is 1"),
        ("hardsphere@sphere", {}, "a particle before the @"),
        ("guinier@hardsphere", {"structure_factor_mode": 1}, "no amplitude"),
        ("onion", {"n_shells": hs.Parameter("n", 2)}, "plain number"),
        ("sphere+", {}, "no scattering model"),
    ],
)
def test_what_cannot_be_built_says_why(expression, parameters, message):
    with pytest.raises(hs.ModelError, match=message):
        sas.Model(expression, **parameters)


def test_an_unused_shell_may_repeat_its_default():
    found = sas.Model("core_multi_shell", thickness2=40, sld2=1.7).intensity(Q)
    assert list(found) == list(sas.Model("core_multi_shell").intensity(Q))


def test_an_absurd_size_is_refused_quickly():
    with pytest.raises(hs.ModelError, match="too large"):
        sas.Model("parallelepiped", length_a=1e10, length_c=1e12).intensity(Q)
