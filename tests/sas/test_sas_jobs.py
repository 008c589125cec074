"""Scattering job files."""

import re
from pathlib import Path

import pytest
from curves import write_curve

import hessia as hs
from hessia.cli import main

JOB = """
[data]
file = "a.dat"
q_range = [0, 0.1]

[parameters]
diameter = { value = 98, limits = [20, 200] }

[model]
sas = "sphere"
radius = "diameter / 2"
sld = 1
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_curve("a.dat")


def load(text):
    Path("job.toml").write_text(text)
    return hs.load_job("job.toml")


def test_fit_from_the_command_line():
    load(JOB)
    assert main(["fit", "job.toml", "--json", "out.json", "--plot", "out.png", "--intervals"]) == 0
    result = hs.Result.load("out.json")
    assert abs(result.values["diameter"] - 100) < 4 * result.errors["diameter"]
    assert result.dof == 47


def test_unit_and_several_files():
    write_curve("n1.dat", q_factor=10)
    write_curve("n2.dat", q_factor=10)
    both = load(JOB.replace('"a.dat"', '"n?.dat"\nq_unit = "1/nm"')).cost()
    assert both() == pytest.approx(2 * load(JOB).cost()())


def test_distributions():
    array = 'radius_pd_type = "array"\nradius_pd_values = [49]\nradius_pd_weights = [1]\n'
    job = JOB.replace('radius = "diameter / 2"', 'scale = "diameter / 98"') + array
    assert load(job).cost()() == pytest.approx(load(JOB).cost()())


def test_the_documented_contrast_series():
    page = (Path(__file__).resolve().parents[2] / "docs/jobs.md").read_text(encoding="utf-8")
    jobs = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    (job,) = (text for text in jobs if "d2o.dat" in text)
    write_curve("d2o.dat", radius=52, contrast=0.1 * (6.36 - 2.2))
    write_curve("h2o.dat", radius=52, contrast=0.1 * (2.2 + 0.56), seed=1)
    result = hs.fit(load(job).cost())
    for name, truth in {"radius": 52, "sld": 2.2}.items():
        assert abs(result.values[name] - truth) < 4 * result.errors[name]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"sphere"', '"spehre"', 'model: .*Did you mean "sphere"'),
        ("sld = 1", "sdl = 1", "model: .*sdl"),
        ("sld = 1", "sld = true", "model.sld: expected a finite number"),
        ("sld = 1", "sld = { value = 1 }", r"model.sld: define it in \[parameters\]"),
        ("sld = 1", 'sld = "contrast"', "model.sld.*contrast"),
        ("sld = 1", "q_range = [0, 1]", r"model.q_range: it belongs in \[data\]"),
        ("sld = 1", "radius_pd_values = 3", "a list of numbers"),
        ('"diameter / 2"', "50", "parameters.diameter: no model uses it"),
        ("q_range = [0, 0.1]", 'cut = "q < 1"', 'data: unknown key "cut"'),
        ("q_range = [0, 0.1]", "entry = -1", "data.entry"),
    ],
)
def test_faults_name_their_key_before_data_are_read(old, new, message):
    Path("a.dat").unlink()
    with pytest.raises(hs.ModelError, match=message):
        load(JOB.replace(old, new))
