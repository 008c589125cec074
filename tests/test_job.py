"""Job files mean what the Python API means, and their faults are explained."""

import re

import numpy as np
import pytest

import hessia as hs
from hessia.job.document import MAX_CHARACTERS

JOB = """\
[data]
file = "a.csv"

[observables]
x = { range = [-20, 20], unit = "GeV" }

[parameters]
mu = { value = 0.5, limits = [-inf, 5] }
sigma = { value = 1.5, limits = [0.1, inf] }

[model]
pdf = "Gaussian(x, mu, sigma)"
"""
PAIR = """\
[observables]
x = { range = [-20, 20] }

[parameters]
mu = { value = 0.5 }

[[fit]]
data = { file = "a.csv" }
model = { pdf = "Gaussian(x, mu, 1)" }

[[fit]]
name = "wide"
[fit.data]
file = "a.csv"
[fit.observables]
x = { range = [-40, 40], column = "y" }
[fit.model]
pdf = "Gaussian(x, mu, 2)"
"""
LINE = """\
data = { file = "a.csv" }
observables = { x = {} }
parameters = { a = { value = 1 }, b = { value = 0 } }
model = { expression = "a * x + b", y = "y" }
"""
X, Y = np.random.default_rng(1).normal(1, [[1], [2]], (2, 300))
W = np.linspace(0.5, 2, len(X))


@pytest.fixture
def load(tmp_path):
    folder = tmp_path / "run [1]"
    folder.mkdir()
    hs.write(folder / "a.csv", {"x": X, "y": Y, "w": W})

    def load(text, old="", new=""):
        assert old in text
        (folder / "job.toml").write_bytes(text.replace(old, new).encode())
        return hs.load_job(folder / "job.toml")

    load.folder = folder
    return load


def fitted(job):
    result = hs.fit(job.cost())
    assert result.valid, result.message
    return result


def near(value):
    return pytest.approx(value, abs=1e-3)


@pytest.mark.parametrize(
    "text", [JOB, "\ufeff" + JOB, JOB.replace("\n", "\r\n"), "version = 1\n" + JOB]
)
def test_a_gaussian_finds_the_moments(load, text):
    assert dict(fitted(load(text)).values) == near({"mu": X.mean(), "sigma": X.std()})


@pytest.mark.parametrize(
    ("old", "new", "mean"),
    [
        ('"a.csv"', '"a.csv"\ncut = "y > 1"', X[Y > 1].mean()),
        ('"a.csv"', '"a.csv"\nweights = "w"', np.average(X, weights=W)),
        ('"a.csv"', '"a.csv"\nnames = ["y", "x", "w"]\nskip = 11', Y[10:].mean()),
        ('"a.csv"', '["a.csv", "b.npz"]', np.r_[X, Y].mean()),
        ('"a.csv"', '"[ab].*"', np.r_[X, Y].mean()),
        ('"a.csv"', '"gaps.csv"\ndrop_missing = true', X[Y > 0].mean()),
        ('unit = "GeV"', 'column = "y"', Y.mean()),
    ],
)
def test_data_keys(load, old, new, mean):
    hs.write(load.folder / "b.npz", {"x": Y})
    hs.write(load.folder / "gaps.csv", {"x": np.where(Y > 0, X, np.nan), "y": Y})
    assert fitted(load(JOB, old, new)).values["mu"] == near(mean)


def test_a_cut_on_a_fitted_observable_points_to_its_range(load):
    with pytest.warns(hs.HessiaWarning, match='uses "x", which is fitted.*"range"'):
        fitted(load(JOB, '"a.csv"', '"a.csv"\ncut = "x > 1"'))


def test_a_file_named_twice_is_reported(load):
    with pytest.warns(hs.HessiaWarning, match="a.csv is counted 2 times"):
        load(JOB, '"a.csv"', '["a.csv", "*.csv"]').cost()


def test_a_union_of_ranges(load):
    cost = load(JOB, "range = [-20, 20]", "ranges = [[-20, 0], [1, 20]]").cost()
    assert cost.dropped == ((X > 0) & (X < 1)).sum()


def test_constants_derived_names_and_fixed_parameters(load):
    job = load(
        JOB.replace("Gaussian(x, mu, sigma)", "peak"),
        "sigma = { value = 1.5, limits = [0.1, inf] }",
        'peak = "Gaussian(x, mean=mean, sigma=sigma)"\nmean = "mu + shift"\nshift = 2\n'
        "sigma = { value = 3, fixed = true }",
    )
    result = fitted(job)
    assert (job.free, job.constants) == (["mu"], {"shift": 2})
    assert (result.values["mu"], result.errors["mu"]) == near((X.mean() - 2, 3 / len(X) ** 0.5))


def test_a_long_chain_of_derived_names(load):
    chain = "".join(f'a{n} = "a{n + 1}"\n' for n in range(2000))
    job = load(JOB.replace("x, mu,", "x, a0,"), "[model]", f'{chain}a2000 = "mu"\n[model]')
    assert fitted(job).values["mu"] == near(X.mean())


def test_simultaneous_fits_count_a_constraint_once(load):
    job = load(PAIR, "value = 0.5", "value = 0.5, constraint = { mean = 2, sigma = 0.1 }")
    weights = [len(X), len(Y) / 4, 100]
    result = fitted(job)
    assert [part.name for part in job.parts] == ["1", "wide"]
    assert result.values["mu"] == near(np.average([X.mean(), Y.mean(), 2], weights=weights))
    assert result.errors["mu"] == pytest.approx(sum(weights) ** -0.5)


@pytest.mark.parametrize(("key", "errors"), [("", None), (', sigma = "w"', W), (", sigma = 2", 2)])
def test_least_squares(load, key, errors):
    result = fitted(load(LINE, 'y = "y"', 'y = "y"' + key))
    weights = np.ones_like(X) / (1 if errors is None else errors)
    line, covariance = np.polyfit(X, Y, 1, w=weights, cov=errors is None or "unscaled")
    assert [result.values[name] for name in "ab"] == near(line)
    assert [result.errors[name] for name in "ab"] == pytest.approx(np.diag(covariance) ** 0.5)


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (JOB, "[parameters]", "[paramters]", 'unknown key "paramters". Did you mean "parameters"?'),
        (JOB, "limits = [-", "limit = [-", 'parameters.mu: unknown key "limit". Did you mean'),
        (JOB, "unit =", "units =", 'observables.x: unknown key "units". Did you mean "unit"?'),
        (JOB, "file =", "files =", 'data: unknown key "files". Did you mean "file"?'),
        (JOB, "pdf =", "intervals = true\npdf =", "It belongs at the top of the file"),
        (JOB, "[data]", "version = 2\nnew = 1\n[data]", "not 2. Upgrade Hessia"),
        (JOB, "[data]", 'intervals = ["sgima"]\n[data]', 'Did you mean "sigma"?'),
        (JOB, "value = 0.5", 'value = "0.5"', "parameters.mu.value: expected a finite number"),
        (JOB, "value = 0.5", "value = true", "expected a finite number, not true"),
        (JOB, "value = 0.5", "value = nan", "expected a finite number, not nan"),
        (JOB, "value = 0.5", "value = " + "9" * 400, "not an integer beyond 64 bits"),
        (JOB, "value = 0.5", "value = 7", "outside its limits"),
        (JOB, "value = 0.5", "value = .5", "a digit on each side"),
        (JOB, "value = 0.5", "fixed = false", '"value" is missing'),
        (JOB, "value = 0.5", 'value = 0, fixed = "no"', "expected true or false"),
        (JOB, "value = 0.5", "value = 0, constraint = [0, 1]", "{ mean = 1, sigma = 0.1 }"),
        (JOB, "value = 0.5", "value = 0, constraint = { mean = 0 }", '"sigma" is missing'),
        (JOB, "[-inf, 5]", "[None, 5]", "Write inf or -inf"),
        (JOB, "[-20, 20]", "[3,5, 3,9]", "observables.x.range: expected two numbers"),
        (JOB, "[-20, 20]", "[20, -20]", "observables.x: "),
        (JOB, "[-20, 20]", "[0, 1], ranges = [[0, 1]]", "not both"),
        (JOB, "[-20, 20]", "[" * 5000 + "]" * 5000, "too deeply"),
        (JOB, '"a.csv"', "a.csv", "line 2"),
        (JOB, '"a.csv"', '"b.csv"', "data.file: the file"),
        (JOB, '"a.csv"', "[]", "data.file: expected a name"),
        (JOB, 'file = "a.csv"', "", 'data: "file" is missing'),
        (JOB, 'unit = "GeV"', 'column = "z"', 'no column "z". Its columns are: x, y, w'),
        (JOB, "mu, sigma)", "mu, sgima)", 'unknown name "sgima". Did you mean "sigma"?'),
        (JOB, "mu, sigma)", "mu)", "Write Gaussian(x, mean, sigma)"),
        (JOB, "mu, sigma)", "mu, sigma) + Uniform(x)", "Combine shapes with Sum"),
        (JOB, "0.5, limits", "0.5,\nlimits", "must end on the line"),
        (JOB, "0.5", "−0.5", "\\u2212"),
        (JOB, "Gaussian", "Gauss", 'Did you mean "Gaussian"?'),
        (JOB, "mu, sigma)", "mu, 1)", "parameters.sigma: no model uses it"),
        (JOB, "[parameters]", "z = {}\n[parameters]", "observables.z: no model uses it"),
        (JOB, "[model]", "x = 1\n[model]", "parameters.x: an observable has this name too"),
        (JOB, "mu = {", 'mu = "a"\na = "2 * mu"\nb = {', "is defined by itself"),
        (JOB, "mu = {", 'mu = "2 * q"\nb = {', "parameters.mu, at character 5"),
        (JOB, "Gaussian(x, mu, sigma)", "mu * x + sigma", "model.pdf: this is not a shape"),
        (JOB, "Gaussian(x, mu, sigma)", "open('made', 'w')", 'unknown function "open"'),
        (JOB, "pdf =", 'y = "y"\npdf =', 'model: unknown key "y"'),
        (JOB, "pdf =", 'expression = "x"\npdf =', "exactly one of the keys pdf, expression"),
        (JOB, "[data]", "#" * MAX_CHARACTERS + "\n[data]", "longer than a job"),
        (JOB, JOB, "", '"model" is missing'),
        (PAIR, "column =", "colum =", 'fit[2].observables.x: unknown key "colum"'),
        (PAIR, "[fit.data]", "[data]", "each [[fit]] has its own"),
        (PAIR, '"wide"', '"1"', 'another fit is called "1"'),
        (LINE, ', y = "y"', "", '"y" is missing'),
        (LINE, '"a.csv"', '"a.csv", weights = "w"', "data.weights: least squares takes errors"),
    ],
    ids=lambda value: value[:24],
)
def test_faults_name_the_file_and_the_remedy(load, text, old, new, message):
    with pytest.raises(hs.HessiaError, match=r"(?s)job\.toml.*" + re.escape(message)) as caught:
        load(text, old, new).cost()
    assert str(caught.value).count("job.toml") == 1
