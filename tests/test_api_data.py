"""The forms that data may take, and what is said of bad data."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import hessia as hs
from hessia import pdf

x, y = hs.Observable("x", 0, 10), hs.Observable("y", 0, 10)
slope = hs.Parameter("slope", -0.3)
LINE = pdf.Exponential(x, slope)
PLANE = pdf.Product([LINE, pdf.Gaussian(y, 4, 2)])
X, Y = np.array([1.0, 2, 7]), np.array([3.0, 5, 4])


@pytest.mark.parametrize(
    "data",
    [
        [1, 2, 7],
        X.astype("f4"),
        X.astype(">f8"),
        X.astype("u1"),
        X.astype(object),
        X[:, None],
        np.repeat(X, 2)[::2],
        np.frombuffer(b"\0" + X.tobytes(), offset=1),
        pd.Series(X),
        {"x": X, "other": "anything"},
    ],
)
def test_forms_of_one_column(data):
    assert hs.UnbinnedNLL(LINE, data)() == hs.UnbinnedNLL(LINE, X)()


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame({"y": Y, "note": list("abc"), "x": X}),
        pa.table({"y": Y, "x": X}),
        np.rec.fromarrays([Y, X], names="y,x"),
        np.column_stack([X, Y]),
        (X, Y),
    ],
)
def test_forms_of_two_columns(data):
    assert hs.UnbinnedNLL(PLANE, data)() == hs.UnbinnedNLL(PLANE, {"x": X, "y": Y})()


@pytest.mark.parametrize(
    "column",
    [
        [1, np.nan, 7],
        [1, None, 7],
        np.ma.array([1, 2, 7], mask=[0, 1, 0]),
        pd.array([1, None, 7], dtype="Int64"),
    ],
)
def test_missing_values_are_refused_or_dropped(column):
    with pytest.raises(hs.DataError, match=r'"x" is empty or NaN in row 1'):
        hs.UnbinnedNLL(LINE, {"x": column})
    cost = hs.UnbinnedNLL(LINE, {"x": column}, drop_missing=True)
    assert (cost.events, cost.dropped) == (2, 1)


@pytest.mark.parametrize(
    ("model", "data", "words"),
    [
        (LINE, {"X1": X, "z": Y}, "X1, z"),
        (LINE, pd.DataFrame({"z": X}), "columns are: z"),
        (LINE, ["1", "2"], "text"),
        (LINE, pd.DataFrame({"x": ["1", "2"]}), "'1' in row 0"),
        (LINE, X * 1j, "complex"),
        (LINE, {"x": np.ones((3, 2))}, r"shape \(3, 2\)"),
        (LINE, [[1], [2, 3]], "one number in each row"),
        (LINE, "events.csv", r"hs\.read"),
        (LINE, X + 100, "no row is inside"),
        (PLANE, X, "mapping"),
        (PLANE, np.ones((2, 2)), "which is which"),
        (PLANE, {"x": X, "y": Y[:2]}, "has 2 rows"),
    ],
)
def test_bad_data_are_explained(model, data, words):
    with pytest.raises(hs.DataError, match=words):
        hs.UnbinnedNLL(model, data)


def test_an_error_names_the_line_of_a_file(tmp_path):
    (tmp_path / "events.csv").write_text("x,w,y\n1,1,1\n2,,2\n3,1,3\n")
    table = hs.read(tmp_path / "events.csv")
    with pytest.raises(hs.DataError, match=r'"w" is empty or NaN in line 3 of .*events\.csv'):
        hs.UnbinnedNLL(LINE, table, "w")
    with pytest.raises(hs.DataError, match=r'"y" is empty or NaN in row 2'):
        hs.LeastSquares(slope * x, table, [1, 2, np.nan])


def test_weights_by_name_or_as_an_array():
    by_name = hs.UnbinnedNLL(LINE, {"x": X, "w": [2, 0, 1]}, "w")
    assert by_name() == pytest.approx(hs.UnbinnedNLL(LINE, [1, 1, 7])())
    assert by_name() == hs.UnbinnedNLL(LINE, X, weights=[2, 0, 1])()


def test_an_array_does_not_hide_an_observable_of_its_name():
    sigma = hs.Observable("sigma")
    cost = hs.LeastSquares(y + sigma, {"y": Y, "sigma": X}, X + Y + 1, sigma=0.5)
    assert cost() == pytest.approx(6)


def test_a_cost_keeps_its_own_copy():
    data = X.copy()
    cost = hs.UnbinnedNLL(LINE, data)
    before = cost()
    data[:] = 0
    assert cost() == before
