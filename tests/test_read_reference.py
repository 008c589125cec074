"""Published files, against NumPy's and uproot's own readers."""

import numpy as np
import pytest
import uproot

import hessia as hs


@pytest.fixture
def data(reference):
    return reference / "fitting" / "data"


@pytest.mark.parametrize("name", ["peakdata6.csv", "Zmumu_Run2011A_masses.csv"])
def test_cms_csv(data, name):
    path = data / "cms" / name
    expected = np.loadtxt(path, delimiter=",", skiprows=1, usecols=20)
    np.testing.assert_array_equal(hs.read(path)["M"], expected)


def test_cms_trees(data):
    with uproot.open(data / "cms/uproot-Zmumu.root") as file:
        expected = file["events"].arrays(["M", "Type"], library="np")
    table = hs.read(data / "cms/uproot-Zmumu*.root", cut='Type == "GG"')
    np.testing.assert_array_equal(table["M"], np.tile(expected["M"][expected["Type"] == "GG"], 4))


def test_cms_rntuple(data):
    table = hs.read(data / "cms/*rntuple*.root")
    assert len(table["nMuon"]) == 1000
    for name in ("Muon_pt", "_collection0.Muon_pt"):
        with pytest.raises(hs.DataError, match="jagged"):
            table[name]


@pytest.mark.parametrize("skip", [1, None])
def test_goofit(data, skip):
    names = [f"c{index}" for index in range(20)]
    values = hs.read(data / "goofit/dalitz_toyMC_000.txt.gz", names=names, skip=skip)["c2"]
    assert (len(values), values[0], values[-1]) == (97_501, 0.561749, 0.832039)


def test_nist(data):
    paths = sorted(data.glob("nist/*.dat"))
    assert len(paths) == 27
    for path in paths:
        expected = np.loadtxt(path, skiprows=60)
        table = hs.read(path, skip=60, names=["y", "x1", "x2"][: expected.shape[1]])
        np.testing.assert_array_equal(np.column_stack(list(table.values())), expected)
