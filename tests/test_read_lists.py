"""Columns of lists, flattened as awkward does it."""

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot

import hessia as hs
from hessia.files import root

EVENTS = {
    "run": [1, 2, 3, 4],
    "pt": [[5.0, 6.0], [], [7.0], [8.0, 9.0, 10.0]],
    "eta": [[0.1, 2.0], [], [0.3], [2.5, 0.5, 0.6]],
    # As many as the muons in all, but not in each event.
    "jets": [[1.0, 2.0], [3.0], [], [4.0, 5.0, 6.0]],
}


@pytest.fixture(params=["TTree", "RNTuple", "Parquet"])
def path(request, tmp_path, monkeypatch):
    monkeypatch.setattr(root, "_STEP", 3)
    if request.param == "Parquet":
        pq.write_table(pa.table(EVENTS), tmp_path / "a.parquet", row_group_size=3)
        return tmp_path / "a.parquet"
    with uproot.recreate(tmp_path / "a.root") as file:
        make = file.mktree if request.param == "TTree" else file.mkrntuple
        make("events", {name: ak.Array(values) for name, values in EVENTS.items()})
    return tmp_path / "a.root"


def test_lists_are_joined_and_plain_columns_repeated(path):
    events = ak.Array(EVENTS)
    muons = ak.flatten(ak.zip({name: events[name] for name in ("run", "pt", "eta")}))
    kept = muons[(muons.eta < 1) & (muons.run != 3)]
    table = hs.read([path, path], flatten="pt", cut="eta < 1 && run != 3")
    for name in kept.fields:
        assert table[name].tolist() == 2 * kept[name].tolist()
    assert table.locate("pt", 2).startswith(("element 2 of entry 3", "element 2 of row 3"))


def test_what_cannot_be_flattened(path):
    with pytest.raises(hs.DataError, match='add flatten="pt"'):
        hs.read(path)["pt"]
    with pytest.raises(hs.DataError, match='"jets" has 1 elements but "pt" has 0'):
        hs.read(path, flatten="pt")["jets"]
    with pytest.raises(hs.DataError, match="holds no lists"):
        hs.read(path, flatten="run")["run"]
    with pytest.raises(hs.DataError, match='Did you mean "eta"'):
        hs.read(path, flatten="etas")


def test_a_job_repeats_events_only_if_asked(path):
    job = path.with_name("job.toml")
    text = (
        f'data.file = "{path.name}"\ndata.cut = "eta < 1"\nobservables.run.range = [0, 5]\n'
        'parameters.slope.value = 0\nmodel.pdf = "Exponential(run, slope)"\n'
    )
    job.write_text(text)
    with pytest.raises(hs.DataError, match='add flatten="eta"'):
        hs.load_job(job).cost()
    job.write_text(text + 'data.flatten = "eta"')
    assert hs.load_job(job).cost().events == 4


def test_a_null_list_is_empty_and_a_null_element_is_nan(tmp_path):
    pq.write_table(pa.table({"x": [[1, None], None, [3]], "n": [1, 2, 3]}), tmp_path / "a.pq")
    table = hs.read(tmp_path / "a.pq", flatten="x")
    np.testing.assert_equal(dict(table), {"x": [1, np.nan, 3], "n": [1, 1, 3]})
