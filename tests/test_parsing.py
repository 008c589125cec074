import math

import numpy as np
import pytest

from hessia import DataError, ModelError
from hessia.parsing import FUNCTIONS, MAX_TERMS, evaluate

A, B = np.array([0.0, 2.0, 3.0]), np.array([1.0, 1.0, 5.0])
NAMES = {"a": A, "b": B, "sigma": 2.0, "lambda": 3, "µ": 4, "mass (GeV)": 5}


def run(text):
    functions = {**FUNCTIONS, "Shape": lambda *args, **keywords: (args, keywords)}
    return evaluate(text, NAMES, functions, what="the model")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + 2 * 3 - 4 / 8", 6.5),
        ("-2**2 + 2**-1", -3.5),
        ("2**3**2", 512),
        ("np.exp(0) + np.pi - cos(pi)", 2 + math.pi),
        ("power(9, 99)", 9.0**99),
        ("lambda * µ + `mass (GeV)`", 17),
        ("\n  sigma  # a comment's | text\n + 1\n", 3),
        ("!True || not False", True),
        ("hs.pdf.Shape([1, None], 'a && é', flag=True)", (([1, None], "a && é"), {"flag": True})),
    ],
)
def test_values(text, expected):
    assert run(text) == (pytest.approx(expected) if isinstance(expected, float) else expected)


def test_whole_numbers_stay_whole():
    assert type(run("2 * 3 - 1")) is int


@pytest.mark.parametrize(
    "text",
    [
        "a > 1 & b < 2",
        "a>1&&b<2",
        "(a > 1) and (b < 2)",
        "!(a <= 1 || b >= 2)",
        "~(a <= 1 | b != 1)",
        "1 < a < 3",
    ],
)
def test_logic_is_elementwise_and_binds_loosest(text):
    assert run(text).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 + sigam", 'character 5 .*Did you mean "sigma"'),
        ("a>1 && µ>1 && sigam>1", "character 15 "),
        ("Shap(1)", 'Did you mean "Shape"'),
        ("a^2", r"Write \*\*"),
        ("a = 2", "write =="),
        ("a & 4", "conditions"),
        ("!a > 1", "conditions"),
        ("a.real", "attributes"),
        ("np.load('x')", "unknown function"),
        ("a[0]", "subscripts"),
        ("[x for x in a]", "syntax"),
        ("{1: 2}", "only numbers"),
        ("Shape(*a)", "only numbers"),
        ("Shape(**a)", "unpacking"),
        ("Shape(n=1, n=2)", "twice|repeated"),
        ("Shape(f'{a}')", "only numbers"),
        ("Shape(1)(2)", "name can be called"),
        ("exp(a, b)", "takes 1"),
        ("exp", "is a function"),
        ("'a' * 9", "quoted text"),
        ("[1] * 10**12", "number is needed"),
        ("9**9**9", "too large"),
        ("1e308 * 10", "too large"),
        ("1e999", "too large"),
        ("9" * 400, "too large"),
        ("9" * 5000, "limit"),
        ("(-8)**0.5", "not a real number"),
        ("1/0", "zero"),
        ("1j", "real numbers"),
        ("a % 2", "operators are"),
        ("(a", "never closed"),
        ("a +", "character"),
        ("a\0", "not allowed"),
        (" ", "empty"),
        ("(" * 500 + "1" + ")" * 500, "nesting"),
        ("-" * 500 + "1", "nesting"),
        ("-" * 50_000 + "1", "limits"),
        ("1**" * 20_000 + "1", "limits"),
        ("1+" * 50_000 + "1", "terms"),
        ("1+" * MAX_TERMS + "1", "terms"),
        ("1" * 10**6, "characters"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_refusals(text, message):
    with pytest.raises(ModelError, match=message):
        run(text)


def test_long_and_deep_expressions_work():
    assert run(" + ".join(["2 * sigma"] * 2000)) == 8000
    assert run(" && ".join(["a > 1"] * 2000)).tolist() == [False, True, True]
    assert run("abs(" * 90 + "1" + ")" * 90) == 1


def test_only_the_names_used_are_looked_up():
    seen = []

    class Spy(dict):
        def __getitem__(self, name):
            seen.append(name)
            return 1

    assert evaluate("x + 1", Spy(x=0, y=0), {}, what="it") == 2
    assert seen == ["x"]


def test_the_caller_chooses_the_error():
    with pytest.raises(DataError, match=r"^the cut"):
        evaluate("x", {}, {}, what="the cut", error=DataError)
