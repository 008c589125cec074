import awkward as ak
import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot

import hessia as hs
from hessia.files import replacing

WRITABLE = ["csv", "csv.gz", "parquet", "root", "h5", "HDF5", "npz"]
X = np.array([1.5, 2.5, 3.5])


@pytest.mark.parametrize("extension", WRITABLE)
def test_round_trip(tmp_path, extension):
    random = np.random.default_rng(1)
    bits = random.integers(0, 2**63 - 2**52, 500).view(float)
    bits[:5] = np.nan, np.inf, -np.inf, -0.0, 5e-324
    words = ["G", 'é,\n#"x"', "=1+1", "'=1", "007", "", "NA", "true", "1,234"]
    columns = {
        "x": bits,
        "single": random.normal(size=1000).astype(">f4")[::2],
        "=sum(A1), µ": random.integers(-(2**63), 2**63, 500),
        "7": random.integers(0, 2**64, 500, np.uint64),
        "file": bits > 1,
        "#word": np.resize(words, 500),
    }
    path = tmp_path / f"out.{extension}"
    hs.write(path, columns)
    table = hs.read(path)
    assert list(table) == list(columns)
    for name, values in columns.items():
        np.testing.assert_equal(table[name].tolist(), values.tolist())
    hs.write(path, {"x": X[:0], "y": X[:0]})
    assert len(hs.read(path, cut="x > 1")["y"]) == 0
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["x", "#x", "a b", "a,b", "a;b", "1", "nan", "GeV"])
def test_csv_round_trip_of_one_column(tmp_path, name):
    for values in ([-0.0, 1.0], [np.nan, 1.5], [np.nan, np.nan], ["a b", "c d"], ["", "1"]):
        hs.write(tmp_path / "a.csv", {name: np.array(values)})
        assert repr(hs.read(tmp_path / "a.csv")[name].tolist()) == repr(values)


def test_csv_has_no_formulas(tmp_path):
    hs.write(tmp_path / "a.csv", {"=a": np.array(["@b"]), "x": np.array([-1.5])})
    assert (tmp_path / "a.csv").read_text() == '"\'=a",x\n"\'@b",-1.5\n'


@pytest.mark.parametrize("extension", [*WRITABLE[1:], "npy"])
def test_damaged_files(tmp_path, extension):
    path = tmp_path / f"a.{extension}"
    values = np.random.default_rng(1).normal(size=2000)
    np.save(path, values) if extension == "npy" else hs.write(path, {"a": values})
    whole = path.read_bytes()
    for content in (b"", whole[:10], whole[: len(whole) // 2], b"a,b\n1,2\n" * 50):
        path.write_bytes(content)
        with pytest.raises(hs.DataError, match=path.name):
            hs.read(path)["a"]


def test_failed_writes_leave_things_as_they_were(tmp_path):
    path, plain = tmp_path / "a.csv", tmp_path / "plain"
    hs.write(path, {"x": X})
    plain.touch()
    assert path.stat().st_mode == plain.stat().st_mode
    with pytest.raises(KeyboardInterrupt), replacing(path) as temporary:  # noqa: PT012
        temporary.write_text("half")
        raise KeyboardInterrupt
    for where, columns, message in [
        (tmp_path / "no" / "a.csv", {"x": X}, "does not exist"),
        (tmp_path / "a.xyz", {"x": X}, "must end in"),
        (path, {"x": X, "y": X[:1]}, "differ in length"),
        (path, {"x": X * 1j}, "real numbers"),
        (path, {}, "no columns"),
    ]:
        with pytest.raises(hs.DataError, match=message):
            hs.write(where, columns)
    assert hs.read(path)["x"].tolist() == X.tolist()
    assert set(tmp_path.iterdir()) == {path, plain}


def test_root_trees_cycles_and_jagged_columns(tmp_path):
    path = tmp_path / "a.root"
    jagged = ak.Array([[1.0], [], [2.0, 3.0]])
    with uproot.recreate(path) as file:
        for scale in (1, 2):
            file.mktree("dir/t", {"x": X * scale, "jets": jagged})
    assert hs.read(path)["x"].tolist() == [3, 5, 7]
    assert hs.read(path, tree="dir/t;1").locate("x", 2) == "entry 2 of a.root"
    with uproot.recreate(path) as file:
        file.mktree("t", {"x": X, "jets": jagged})
        file.mkrntuple("r", ak.Array({"x": X, "jets": jagged, "mu": ak.zip({"pt": X, "e": X})}))
    with pytest.raises(hs.DataError, match="more than one tree: t, r"):
        hs.read(path)
    with pytest.raises(hs.DataError, match='no tree "u"'):
        hs.read(path, tree="u")
    assert hs.read(path, tree="r")["mu.pt"].tolist() == X.tolist()
    for tree in "tr":
        table = hs.read(path, tree=tree, cut="x > 2")
        assert table["x"].tolist() == [2.5, 3.5]
        with pytest.raises(hs.DataError, match=r'"jets" of a.root holds jagged'):
            table["jets"]


def test_hdf5_groups_tables_and_matrices(tmp_path):
    path = tmp_path / "a.h5"
    with h5py.File(path, "w") as file:
        file["version"] = 1
        file["run/x"], file["run/short"], file["run/s"] = X, X[:2], ["a", "é", "c"]
    assert hs.read(path, cut="s == 'é'")["x"] == [2.5]
    with pytest.raises(hs.DataError, match=r'"short" has 2 rows but "x" has 3'):
        hs.read(path, cut="x > 0")["short"]
    with h5py.File(path, "a") as file:
        file["table"] = np.rec.fromarrays([X, -X], names="x,y")
        file["other/matrix"] = np.c_[X, -X]
    with pytest.raises(hs.DataError, match="other, run, table"):
        hs.read(path)
    assert hs.read(path, tree="/table")["y"][0] == -1.5
    assert hs.read(path, tree="other/matrix", names=["x", "y"])["y"][0] == -1.5
    assert list(hs.read(path, tree="run/x")) == ["x"]


def test_parquet_nulls_categories_and_lists(tmp_path):
    columns = {"n": [1, None, 3], "s": pa.array(["a", None, "a"]).dictionary_encode()}
    pq.write_table(pa.table({**columns, "v": [[1], [], [2]]}), tmp_path / "a.pq", row_group_size=2)
    table = hs.read(tmp_path / "a.pq")
    np.testing.assert_equal(table["n"], [1, np.nan, 3])
    assert table["s"].tolist() == ["a", "", "a"]
    assert table.locate("n", 1) == "row 1 (counting from 0) of a.pq"
    with pytest.raises(hs.DataError, match="jagged"):
        table["v"]


def test_numpy_arrays(tmp_path):
    path = tmp_path / "mass.npy"
    np.save(path, X)
    assert hs.read(path)["mass"].tolist() == hs.read(path, names="M")["M"].tolist() == X.tolist()
    np.save(path, np.asfortranarray(np.c_[X, -X]))
    assert hs.read(path, names=["x", "y"])["y"][2] == -3.5
    with pytest.raises(hs.DataError, match=r"names=.* 2 column"):
        hs.read(path)
    np.save(path, np.rec.fromarrays([X, -X], names="x,y"))
    assert hs.read(path)["y"][2] == -3.5
    np.save(path, np.array([{}]))
    np.savez(tmp_path / "a.npz", mass=np.array([{}]))
    for pickled in (path, tmp_path / "a.npz"):
        with pytest.raises(hs.DataError, match=r"(?i)object"):
            hs.read(pickled)["mass"]


@pytest.mark.parametrize("extension", ["csv", "parquet", "root"])
def test_columns_longer_than_a_block(tmp_path, extension):
    values = np.arange(1_000_003)
    hs.write(tmp_path / f"a.{extension}", {"n": values})
    assert np.array_equal(hs.read(tmp_path / f"a.{extension}")["n"], values)
