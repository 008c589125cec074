"""Plots of scattering fits and profiles, and the examples that draw them."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from curves import Q, measured, radius, sphere
from numpy.testing import assert_allclose

import hessia as hs
from hessia import sas


@pytest.fixture
def png(tmp_path):
    return tmp_path / "plot.png"


def labels(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def test_draws_the_smeared_model_and_its_pulls(png):
    model = sas.Model("sphere", radius=radius())
    smeared = model.intensity(Q, dq=0.1 * Q, values={"radius": 50})
    data = sas.Data(Q, 1.01 * smeared, 0.1 * smeared, dq=0.1 * Q)[::-1]
    result = hs.fit(sas.ChiSquare(model, data))
    top, strip = result.plot(png).axes
    expected = model.intensity(Q, dq=0.1 * Q, values=result)
    assert (top.get_xscale(), top.get_yscale()) == ("log", "log")
    assert_allclose(top.lines[-1].get_xydata(), np.c_[Q, expected], rtol=1e-4)
    pulls = (1.01 * smeared - expected) / (0.1 * smeared)
    assert_allclose(strip.lines[-1].get_ydata(), pulls, atol=1e-3)


def test_accounts_for_every_point(png):
    intensity = np.r_[sphere(Q)[:-3], -0.01, 0, -0.02]
    data = sas.Data(Q, intensity, 0.05 * np.abs(intensity) + 0.1)
    cost = sas.ChiSquare(sas.Model("sphere", radius=radius()), data, q_range=(Q[5], None))
    top, strip = hs.fit(cost).plot(png).axes
    assert labels(top) == ["Data", "Fit", "5 not fitted", "3 with I ≤ 0, fitted"]
    assert len(strip.lines[-1].get_xdata()) == 55


@pytest.mark.filterwarnings("error:constrained_layout")
def test_curves_share_a_panel_beside_other_costs(png):
    size = radius()
    model = sas.Model("sphere", radius=size, scale=hs.Parameter("scale", 1))
    first = sas.ChiSquare(model, measured()).split("scale", "_$d2o")
    second = sas.ChiSquare(model, measured(seed=1, name="h2o.dat"))
    x = hs.Observable("x")
    result = hs.fit(first + second + hs.LeastSquares(size * x, [1.0, 2.0], [50, 100], 1))
    assert len(result.plot(png).axes) == 5
    top, *strips = result.plot(png, observable="q").axes
    assert labels(top)[:3] == ["_$d2o", "h2o.dat", "Fit"]
    assert len(strips) == 2


def test_profile(png):
    model = sas.Model("sphere", radius=radius())
    (axes,) = model.plot_profile(png, {"radius": 70}).axes
    assert 70 in axes.lines[0].get_xdata()
    assert png.stat().st_size


def example(name, png, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name, str(png)])
    script = runpy.run_path(str(Path(__file__).resolve().parents[2] / "examples" / name))
    assert script["result"].valid
    assert png.stat().st_size
    return script


def test_apoferritin_example(png, monkeypatch):
    values = example("apoferritin.py", png, monkeypatch)["result"].values
    # The crystal structure is about 12 nm across.
    assert values["radius"] + values["thickness"] == pytest.approx(61, abs=4)


def test_contrast_series_example(png, monkeypatch):
    script = example("contrast_series.py", png, monkeypatch)
    result = script["result"]
    for name, value in script["truth"].items():
        assert abs(result.values[name] - value) < 4 * result.errors[name]
