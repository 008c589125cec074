import gzip

import numpy as np
import pytest

import hessia as hs
from hessia.files.text import blocks


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return hs.read(path, **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "x,y\n1.5,2\n-3.25,4",
        "x;y\n1.5;2\n-3.25;4\n",
        "x\ty\n1.5\t2\n-3.25\t4\n",
        "x\t\ty\n1.5\t2\n-3.25\t4\n",
        "   x    y \n  1.5 \t 2  \n -3.25   4\n",
        "x;y\n1,5;2\n-3,25;4\n",
        "x y\n1,5 2\n-3,25 4\n",
        'x,y\n"1,5",2\n"-3,25",4\n',
        "\ufeffx,y\r\n1.5,2\r\n-3.25,4\r\n",
        "x,y\r1.5,2\r-3.25,4\r",
        '"x","y"\n"1.5","2"\n"-3.25","4"\n',
        '"x", "y"\n"1.5", "2"\n"-3.25", "4"\n',
        " X , Y \n 1.5 , 2\n -3.25 , 4\n",
        "Dimuons\nTaken in May, 2011\n\nx,y\n1.5,2\n-3.25,4\n",
        "Dimuons,\nRun,2011\n,\nx,y\n1.5,2\n,\n\n  \n-3.25,4\n,\n",
        "sep=;\nx;y\n1.5;2\n-3.25;4\n",
        '# a 5" pipe\nx,y\n1.5,2\n#9,9\n  # 6" pipe\n-3.25,4\n',
        "# made by savetxt\n# x y\n1.5 2\n-3.25 4\n",
        "x,y\n-,-\n1.5,2\n-3.25,4\n",
        "x,y\nGeV,[mm]\n1.5,2\n-3.25,4\n",
        "x,y\n1.5,2,\n-3.25,4,\n",
        "x,y,\n1.5,2\n-3.25,4\n",
        ",x,y\n0,1.5,2\n1,-3.25,4\n",
        'note,x,y\n"a,\n\n#b ""c""",1.5,2\n5" pipe,-3.25,4\n',
        "x,y\n+1.5D0,+2\n\N{MINUS SIGN}3.25,4\n",
    ],
)
def test_spellings_of_one_table(read, content):
    table = read(content)
    assert table["x"].tolist() == [1.5, -3.25]
    assert table["y"].tolist() == [2, 4]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('x,y\n"1,234",2\n12,3\n', r'"1,234" in line 2 .*ambiguous'),
        ("x;y\n1.234;2,5\n12;3,5\n", r'"1.234" in line 2 .*ambiguous'),
        ("x;y\n1,5;2\n2.5;3\n2.5;3\n", r'"1,5" in line 2 .*mixes'),
        ('x,y\n"1,234.5",2\n"2,234.5",3\n', "line 2 .*thousands"),
        ("x,y,x\n1,2,3\n", '2 columns named "x"'),
        ("x,y\n1,2\n\n3\n4,5\n6,7\n", "line 4 .* 1 field"),
        ("x,y\n1\n4,5\n6,7\n", "line 2 .* 1 field"),
        ("x,y\n1,2\n3,4\n5", "line 4 .* 1 field"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "line 2 .*decimal comma"),
        ("x y\n1 2\n3 4 5\n6 7\n8 9\n", "line 3 .* 3 field"),
        ("x,y\n1,2\n\noops,3\n4,5\n", '"oops" in line 4 of data.csv'),
        ("x,y\n(1.5),2\n2.5-,3\n4,5\n", r'"\(1.5\)" in line 2'),
        ("x,y\noops,3\n1,2\n4,5\n", '"oops" in line 2'),
        ("x,y\n1,2\n#DIV/0!,3\n4,5\n", '"#DIV/0!" in line 3'),
        ("x,y\n1,2\n3,4\nx,y\n5,6\n", '"x" in line 4'),
        ('x,y\n1,a\n2,"b\n3,c\n4,d\n', "quote opened in line 3"),
        ('x,y\n1,a\n2,"b\n3,c\n4,"d"\n', "quote opened in line 3"),
        ("1,2\n3,4\n", "no header.*names="),
        ("1,5;2,5\n3,5;4,5\n", "no header.* 2 column"),
        ("", "empty"),
        ("\n# nothing\n", "no data"),
        ("x,µ\n1,2\n".encode("latin-1"), "UTF-8"),
        ("x,y\n1,2\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_doubtful_files_name_the_cause(read, content, message):
    with pytest.raises(hs.DataError, match=message):
        read(content)["x"]


def test_other_values_settle_a_comma(read):
    assert read("x;y\n1,234;0,5\n")["x"].tolist() == [1.234]
    assert read("x\n1,234\n3,5\n")["x"].tolist() == [1.234, 3.5]


def test_names_and_skip(read):
    assert read("1 2\n3 4\n", names=["x", "y"])["y"].tolist() == [2, 4]
    assert read("a,b\n1,2\n", names=["x", "y"])["y"].tolist() == [2]
    assert read("7 7\n8\n1 2\n", names=["x", "y"], skip=2)["y"].tolist() == [2]
    assert read("7,7\nx,y\n1,2\n", skip=1)["y"].tolist() == [2]
    with pytest.raises(hs.DataError, match=r"1 name.* 2 field"):
        read("1 2\n3 4\n", names=["x"])
    with pytest.raises(hs.DataError, match="no data after the 5 skipped"):
        read("1 2\n", skip=5)
    with pytest.raises(hs.DataError, match='"oops" in line 1'):
        read("oops\n1\n2\n3\n", names=["x"], skip=0)["x"]


def test_a_long_preamble(read):
    assert read("Some more words, here\n" * 150 + "x y z\n1 2 3\n")["z"].tolist() == [3]
    assert read("# note\n" * 3000 + "x,y\n1,2\n")["y"].tolist() == [2]


def test_types(read):
    table = read("n,x,s,b,e,id\n1,,G,true,,18446744073709551615\n2,NA,T 1,FALSE,,1\n3,1,,true,,2\n")
    assert table["n"].dtype == np.int64
    np.testing.assert_equal(table["x"], [np.nan, np.nan, 1])
    assert table["s"].tolist() == ["G", "T 1", ""]
    assert table["b"].tolist() == [True, False, True]
    assert np.isnan(table["e"]).all()
    assert table["id"].tolist() == [2**64 - 1, 1, 2]


@pytest.mark.parametrize("size", [1, 7, 1 << 20])
def test_lines_are_located_across_blocks(read, monkeypatch, size):
    monkeypatch.setattr(blocks, "BLOCK_SIZE", size)
    content = 'junk\nTitle\nx,s\n1,a\n\n# c\n2,"b\n\nc"\n,\n3.5,d\n,e\n'
    table = read(gzip.compress(content.encode()), "DATA.CSV.GZ", skip=1, cut="s != 'a'")
    np.testing.assert_equal(table["x"], [2, 3.5, np.nan])
    assert table["s"][0] == "b\n\nc"
    places = [table.locate("x", index) for index in range(3)]
    assert places == [f"line {line} of DATA.CSV.GZ" for line in (7, 11, 12)]
