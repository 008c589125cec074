"""`hessia.sas` as Python sees it: shapes, values, messages, and `ChiSquare` as a cost."""

import subprocess
import sys

import numpy as np
import pytest
from curves import Q, measured, radius, sphere
from numpy.testing import assert_allclose, assert_array_equal

import hessia as hs
from hessia import sas


@pytest.fixture
def model():
    return sas.Model("sphere", radius=radius(50), scale=hs.Parameter("scale", 1))


def test_is_imported_on_first_use():
    code = "import sys, hessia as hs; assert 'hessia.sas' not in sys.modules; hs.sas.Model; "
    code += "assert not {'matplotlib', 'sasdata'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_lists_models():
    assert {"sphere", "cylinder"} <= set(sas.models())


@pytest.mark.parametrize(
    "q",
    [Q, Q[::-3], Q.tolist(), Q.reshape(6, 10), Q.reshape(6, 10).T, Q.astype(">f8"), 0.1, [], [1]],
)
def test_q_keeps_its_shape(model, q):
    found = model.intensity(q)
    assert np.shape(found) == np.shape(q)
    assert_allclose(found, sphere(np.asarray(q)), rtol=1e-9)


def test_every_form_of_values_agrees(model):
    expected = sphere(Q, 60)
    for values in ({"radius": 60.0}, {"radius": 60}, {"radius": np.float32(60)}):
        assert_allclose(model.intensity(Q, values=values), expected, rtol=1e-9)
    by_object = {model.parameters[model.parameters.index("radius")]: 60}
    assert_allclose(model.intensity(Q, values=by_object), expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"raduis": 1.0}, 'Did you mean "radius"'),
        ({"radius": np.nan}, "finite"),
        ({"radius": "60"}, "must be a number"),
        ([60.0, 1.0], "must be a mapping"),
    ],
)
def test_bad_values(model, values, message):
    with pytest.raises(hs.ModelError, match=message):
        model.intensity(Q, values=values)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"raduis": 1}, 'Did you mean "radius"'),
        ({"radius": None}, "radius must be a real number"),
        ({"radius": "big"}, "radius"),
        ({"precision": "half"}, '"f64" or "f32"'),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(hs.ModelError, match=message):
        sas.Model("sphere", **settings)


def test_resolution_broadcasts(model):
    grid = Q.reshape(6, 10)
    expected = model.intensity(Q, dq=np.full(60, 0.002))
    assert_array_equal(model.intensity(Q, dq=0.002), expected)
    assert_array_equal(model.intensity(grid, dq=np.full(10, 0.002)).ravel(), expected)
    with pytest.raises(hs.DataError, match="one for each q"):
        model.intensity(Q, dq=[0.001, 0.002])


@pytest.mark.parametrize("resolution", [{}, {"dq": 0.05 * Q}])
def test_jacobian_has_a_column_for_each_name(resolution):
    held = hs.Parameter("sld", 1, fixed=True)
    model = sas.Model("sphere", sld=held, radius=radius(50), scale=hs.Parameter("scale", 2))
    found = model.jacobian(Q, **resolution)
    assert found.shape == (60, 2)
    expected = (model.intensity(Q, **resolution) - 0.001) / 2
    assert_allclose(found[:, model.names.index("scale")], expected, rtol=1e-4)


def test_amplitudes_means_and_profile():
    sizes = {"radius_pd_values": np.array([40, 60]), "radius_pd_weights": [1, 1]}
    model = sas.Model("sphere", radius_pd_type="array", **sizes)
    mean, square, _, volume, ratio = model.amplitudes(Q)
    assert mean.shape == square.shape == Q.shape
    assert (volume, ratio) == pytest.approx((2 / 3 * np.pi * (40**3 + 60**3), 1))
    assert model.means()["radius"] == pytest.approx((50, (40**4 + 60**4) / (40**3 + 60**3)))
    distance, sld = sas.Model("sphere", sld=2).profile()
    assert_array_equal(np.interp([25, 55], distance, sld), [2, 6])


def test_text_tells_set_from_default():
    model = sas.Model("sphere", radius=2 * radius(), sld=3)
    assert repr(model).startswith("Model('sphere', radius=")
    _, given, default, free = str(model).splitlines()
    assert "sld=3" in given
    assert "sld_solvent=6" in default
    assert free.split() == ["Free:", "radius"]


def test_chi_square_is_half_the_sum_in_range(model):
    data = measured()
    cost = sas.ChiSquare(model, data, q_range=(0.01, None))
    kept = data[data.q >= 0.01]
    pulls = (kept.intensity - sphere(kept.q)) / kept.error
    assert_array_equal(cost.q, kept.q)
    assert_allclose(cost.predict(), sphere(kept.q), rtol=1e-9)
    assert_allclose(cost.residuals(), pulls, atol=1e-7)
    assert cost() == pytest.approx(pulls @ pulls / 2)


def test_chi_square_refuses_what_it_cannot_weigh(model):
    with pytest.raises(hs.DataError, match="no errors"):
        sas.ChiSquare(model, sas.Data(Q, sphere(Q), None))
    with pytest.raises(hs.DataError, match="error"):
        sas.ChiSquare(model, sas.Data(Q, sphere(Q), np.r_[0, np.ones(59)]))
    with pytest.raises(hs.DataError, match=r"sas\.load"):
        sas.ChiSquare(model, "curve.dat")


def test_limits_include_those_of_the_model():
    cost = sas.ChiSquare(sas.Model("sphere", radius=hs.Parameter("radius", 48)), measured())
    assert cost.limits == [(0, None)]


def test_contrast_series():
    shared = {"radius": radius(), "background": hs.Parameter("background", 0.5)}
    costs = []
    for label, solvent, background in (("d2o", 6, 0.1), ("h2o", -1, 1.0)):
        data = measured(contrast=solvent - 1, background=background)
        model = sas.Model("sphere", sld_solvent=solvent, **shared)
        costs.append(sas.ChiSquare(model, data).split("background", label))
    result = hs.fit(sum(costs))
    assert result.valid
    assert result.dof == 117
    for name, truth in {"radius": 50, "background[d2o]": 0.1, "background[h2o]": 1}.items():
        assert abs(result.values[name] - truth) < 4 * result.errors[name]
    low, high = result.interval("radius")
    assert (high - low) / 2 == pytest.approx(result.errors["radius"], rel=0.1)
    assert any("scale" in note for note in result.notes)


def test_fit_each(model):
    results = hs.fit_each([sas.ChiSquare(model, measured(size)) for size in (48, 52)])
    assert [result.values["radius"] for result in results] == pytest.approx([48, 52], abs=0.3)
    assert_allclose(model.intensity(Q, values=results[0]), results[0].cost.predict(results[0]))
