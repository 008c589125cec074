"""`hessia fit` on real CMS data, against RooFit, iminuit and fits of plain arrays."""

import json

import awkward as ak
import numpy as np
import pytest
import uproot

import hessia as hs
from hessia import pdf
from hessia.cli import main

SIGNALS = {
    "psi2s_csv": "Gaussian(M, mu, sigma)",
    "z_csv": "DoubleCrystalBall(M, mu, sigma, alpha_l, n_l, alpha_r, n_r)",
}
RNTUPLE = "Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0.root"


@pytest.fixture(scope="module")
def data(reference):
    return reference / "fitting/data"


@pytest.fixture
def fit_job(tmp_path):
    def fit_job(file, lines, *options):
        job, output = tmp_path / "job.toml", tmp_path / "result.json"
        job.write_text("\n".join([f"data.file = {json.dumps(str(file))}", *lines]))
        assert main(["fit", str(job), "--json", str(output), *options]) == 0
        return json.loads(output.read_text())

    return fit_job


def assert_same(found, model, array):
    expected = hs.fit(hs.UnbinnedNLL(model, array))
    assert expected.valid
    assert found["nll"] == expected.nll
    assert (found["values"], found["errors"]) == (dict(expected.values), dict(expected.errors))


@pytest.mark.parametrize("device", hs.devices())
@pytest.mark.parametrize("case", SIGNALS)
def test_csv_fits_agree_with_roofit_and_iminuit(data, fit_job, case, device):
    case, signal = json.loads((data / "reference.json").read_text())["dimuon"][case], SIGNALS[case]
    lines = [
        f"observables.M.range = {case['range']}",
        f'model.pdf = "Sum([{signal}, Exponential(M, slope)], yields=[nsig, nbkg])"',
        *(
            f"parameters.{name} = {{ value = {p['start']}, limits = [{p['lower']}, {p['upper']}] }}"
            for name, p in case["parameters"].items()
        ),
    ]
    result = fit_job(data / case["file"], lines, "--device", device, "--intervals")
    intervals = {
        item["name"]: np.array([item["low"], item["high"]]) for item in result["intervals"]
    }
    assert result["devices"] == [device]
    for peer in (case["roofit"], case["iminuit"]):
        assert result["nll"] == pytest.approx(peer["nll"], abs=1e-4)
        for name, expected in peer["parameters"].items():
            value = result["values"][name]
            assert value == pytest.approx(expected["value"], abs=0.02 * expected["hesse"]), name
            assert result["errors"][name] == pytest.approx(expected["hesse"], rel=0.01), name
            assert intervals[name] - value == pytest.approx(expected["minos"], rel=0.01), name


@pytest.mark.parametrize("compression", ["", "-lz4", "-lzma", "-zstd"])
def test_a_tree_fits_as_its_array_does(data, fit_job, compression):
    file = data / f"cms/uproot-Zmumu{compression}.root"
    lines = [
        'data.tree = "events"',
        "observables.M.range = [60, 120]",
        "parameters.mu.value = 91",
        "parameters.sigma = { value = 2, limits = [0.1, 10] }",
        "parameters.slope.value = -0.05",
        "parameters.f = { value = 0.9, limits = [0, 1] }",
        'model.pdf = "Sum([Voigt(M, mu, sigma, 2.495), Exponential(M, slope)], fractions=[f])"',
    ]
    mass = hs.Observable("M", 60, 120)
    peak = pdf.Voigt(mass, hs.Parameter("mu", 91), hs.Parameter("sigma", 2, (0.1, 10)), 2.495)
    rest = pdf.Exponential(mass, hs.Parameter("slope", -0.05))
    model = pdf.Sum([peak, rest], fractions=[hs.Parameter("f", 0.9, (0, 1))])
    with uproot.open(file) as root:
        assert_same(fit_job(file, lines), model, root["events/M"].array(library="np"))


@pytest.mark.parametrize(
    ("column", "cut", "select"),
    [
        ("nMuon", None, lambda e: e.nMuon),
        ("Muon_pt", None, lambda e: e.Muon_pt),
        (
            "Muon_pt",
            "nMuon == 2 && abs(Muon_eta) < 1",
            lambda e: e.Muon_pt[(e.nMuon == 2) & (abs(e.Muon_eta) < 1)],
        ),
    ],
)
def test_an_rntuple_fits_as_its_array_does(data, fit_job, column, cut, select):
    file = data / "cms" / RNTUPLE
    lines = [
        f'data.cut = "{cut}"' if cut else "",
        f'observables.x = {{ range = [0, 100], column = "{column}" }}',
        "parameters.slope.value = -0.1",
        'model.pdf = "Exponential(x, slope)"',
    ]
    model = pdf.Exponential(hs.Observable("x", 0, 100), hs.Parameter("slope", -0.1))
    with uproot.open(file) as root:
        array = ak.to_numpy(ak.flatten(select(root["Events"].arrays()), axis=None))
    assert_same(fit_job(file, lines), model, array)
