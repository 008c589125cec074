"""Converged reference curves, published fits, and the traps that users of sasmodels meet."""

import json

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import hessia as hs
from hessia import sas

PLAIN = {"background": 0, "sld": 1, "sld_solvent": 6}
TRUTH = [
    "long_cylinder",
    "below_rule_switch",
    "bcc_default",
    "dispersion_aliasing",
    "lognormal_script",
    "lognormal_class",
    "pinhole_latex",
    "slit_2um",
    "msa_control",
    "msa_hole",
]


@pytest.mark.parametrize("name", TRUTH)
def test_a_converged_curve_is_reproduced(reference, name):
    cases = json.loads((reference / "scattering" / "truth.json").read_text())["cases"]
    assert {case["name"] for case in cases if "q" in case} == set(TRUTH)
    (case,) = (case for case in cases if case["name"] == name)
    resolution = {key: case[key] for key in ("dq", "slit_length") if key in case}
    found = sas.Model(case["model"], **case["parameters"]).intensity(case["q"], **resolution)
    assert found == approx(case["true_I"], rel=2e-3 if name == "bcc_default" else 1e-4)


def reference_fit(reference, name, entry=None, start=None, **changes):
    folder = reference / "scattering" / "data"
    fit = json.loads((folder / "fits.json").read_text())["fits"][name]
    free = {
        k: hs.Parameter(k, p["start"], limits=(p["low"], p["high"])) for k, p in fit["free"].items()
    }
    model = sas.Model(fit["model"], **{**fit["values"], **free, **changes})
    data = sas.load(folder / fit["file"], entry=fit["entry"] if entry is None else entry)
    result = hs.fit(sas.ChiSquare(model, data), start=start)
    assert result.valid, result.message
    return result, fit


@pytest.mark.parametrize("name", ["fit_apoferritin", "fit_conalbumin", "fit_lactoglobulin"])
def test_a_protein_fit_lands_where_bumps_does(reference, name):
    result, fit = reference_fit(reference, name)
    for key, value in fit["result"].items():
        assert result.values[key] == approx(value, abs=0.2 * fit["errors"][key]), key
    assert dict(result.errors) == approx(fit["errors"], rel=0.1)
    assert result.dof == fit["dof"]


def test_the_slit_smeared_latex_has_its_converged_radius(reference):
    result, _ = reference_fit(reference, "fit_latex_slit")
    assert [result.chi2, result.values["radius"], result.errors["radius"]] == approx(
        [96.69, 2306.7, 4.7], abs=0.1
    )
    assert [result.values["scale"], result.values["radius_pd"]] == approx(
        [0.009133, 0.0355], rel=5e-3
    )


def test_the_pinhole_smeared_latex_has_an_honest_error(reference):
    result, _ = reference_fit(reference, "fit_latex_slit", entry=0)
    assert [result.values["radius"], result.errors["radius"]] == approx([1712, 113], abs=2)
    assert result.chi2 == approx(80.53, abs=0.02)


@pytest.mark.parametrize("precision", ["f64", "f32"])
def test_both_precisions_reach_the_same_minimum(reference, precision):
    result, _ = reference_fit(reference, "fit_apoferritin", precision=precision)
    assert result.chi2 == approx(785.70, abs=0.02)


@pytest.mark.parametrize("charge", [5, 10])
def test_a_fit_crosses_the_charges_at_which_sasmodels_has_no_structure_factor(reference, charge):
    result, _ = reference_fit(
        reference, "fit_lactoglobulin", start={"charge": charge}, concentration_salt=0.003
    )
    assert result.chi2 / result.dof < 3


@pytest.mark.parametrize(
    ("name", "parameters", "q", "expected"),
    [
        ("sphere", {"radius": 50, "radius_pd": 0.2, "radius_pd_nsigma": 3}, 0.09, 11.1819),
        ("sphere", {"radius": 100, "radius_pd": 0.5, "radius_pd_type": "lognormal"}, 1e-4, 305833),
        ("cylinder", {"radius": 20, "length": 20000}, 0.2, 0.0549579),
        ("cylinder", {"radius": 1000, "length": 1500}, 0.092, 0.0621058),
    ],
)
def test_default_integrals_are_converged(name, parameters, q, expected):
    assert sas.Model(name, **PLAIN, **parameters).intensity([q]) == approx([expected], rel=1e-5)


def test_smearing_does_not_depend_on_where_data_were_measured():
    q = np.array([0.02, 0.045, 0.08])
    found = sas.Model("sphere", radius=100, **PLAIN).intensity(q, dq=0.05 * q)
    assert found == approx([4466.33, 10.3968, 3.71171], rel=1e-5)
    found = sas.Model("sphere", radius=20000, **PLAIN).intensity([0.00268821], slit_length=0.117)
    assert found == approx([820.543], rel=1e-5)


def test_a_report_gives_both_means_and_the_defaults():
    model = sas.Model(
        "sphere", radius=hs.Parameter("radius", 48), radius_pd=0.2, radius_pd_nsigma=3
    )
    q = np.linspace(0.01, 0.1, 20)
    exact = model.intensity(q, values={"radius": 50})
    report = str(hs.fit(sas.ChiSquare(model, sas.Data(q, exact, 0.01 * exact))))
    assert "number mean of radius is 50, and its volume mean is 55.42" in report
    assert "sld_solvent = 6" in report


def test_the_structure_factor_can_follow_the_sizes():
    settings = {"radius": 50, "radius_pd": 0.2, "radius_pd_n": 201, "volfraction": 0.3, **PLAIN}
    local = {**settings, "radius_pd_nsigma": 3}
    del local["radius_pd_n"]
    forms = enumerate([settings, settings, local])
    models = (sas.Model("sphere@hardsphere", structure_factor_mode=m, **s) for m, s in forms)
    assert [model.intensity([0.06])[0] for model in models] == approx(
        [46.347, 45.642, 38.8814], rel=2e-5
    )


def test_a_point_without_an_error_is_reported():
    data = sas.Data([0.01, 0.02, 0.03], [3, 2, 1], [0.1, 0, np.nan])
    with pytest.raises(hs.DataError, match=r"point 1 .* q = 0.02 \(and 1 more\)"):
        sas.ChiSquare(sas.Model("sphere"), data)
    assert sas.ChiSquare(sas.Model("sphere"), data, q_range=(0, 0.015))([]) > 0
