"""Other features, beside iminuit, SciPy and NumPy as they are usually used."""

import timeit
from collections.abc import Callable, Iterator

import numpy as np
from iminuit import Minuit
from scipy import integrate, optimize, special

import hessia as hs
from hessia import pdf

Work = Callable[[], object]

X = hs.Observable("x", 0, 10)


def parameters(*starts: float) -> list[hs.Parameter]:
    return [hs.Parameter(f"p{k}", s, limits=(s / 5, 5 * s)) for k, s in enumerate(starts)]


def minuit(shape: Callable[..., np.ndarray], x: np.ndarray, starts: list[float]) -> Minuit:
    def nll(p: np.ndarray) -> float:
        norm = integrate.quad(shape, 0, 10, args=tuple(p))[0]
        return float(x.size * np.log(norm) - np.log(shape(x, *p)).sum())

    m = Minuit(nll, starts)
    m.errordef, m.limits = 0.5, [(start / 5, 5 * start) for start in starts]
    return m.migrad().hesse()


def fits(model: pdf.Pdf, shape: Callable[..., np.ndarray], n: int) -> tuple[Work, Work]:
    starts = [p.value for p in model.parameters]
    x = model.sample(n, values={p.name: 1.07 * p.value for p in model.parameters})["x"]
    return lambda: hs.fit(hs.UnbinnedNLL(model, x, device="cpu")), lambda: minuit(shape, x, starts)


def voigt(n: int) -> tuple[Work, Work]:
    def shape(x: np.ndarray, mean: float, sigma: float, width: float) -> np.ndarray:
        return special.voigt_profile(x - mean, sigma, width / 2)

    return fits(pdf.Voigt(X, *parameters(4.5, 0.5, 0.7)), shape, n)


def decay(n: int) -> tuple[Work, Work]:
    def shape(x: np.ndarray, mean: float, sigma: float, tau: float) -> np.ndarray:
        return np.exp(-x / tau) * special.ndtr((x - mean) / sigma - sigma / tau)

    return fits(pdf.ExpGaussian(X, *parameters(2, 0.4, 1.5)), shape, n)


def threshold(x: np.ndarray, power: float, scale: float, ripple: float) -> np.ndarray:
    return x**power * np.exp(-x / scale) * (1 + 0.3 * np.cos(ripple * x))


def formula(n: int) -> tuple[Work, Work]:
    return fits(pdf.Formula(X, threshold(X, *parameters(1.5, 1.6, 2))), threshold, n)


def intervals(n: int) -> tuple[Work, Work]:
    ours, peer = formula(n)

    def profile() -> object:
        result = ours()
        return [result.interval(name) for name in result.names]

    return profile, lambda: peer().minos()


def least_squares(n: int) -> tuple[Work, Work]:
    x = np.linspace(0.01, 10, n)
    y = threshold(x, 1.6, 1.7, 2.1) + np.random.default_rng(1).normal(0, 0.05, n)
    curve = threshold(X, *parameters(1.5, 1.6, 2))
    return (
        lambda: hs.fit(hs.LeastSquares(curve, x, y, device="cpu")),
        lambda: optimize.curve_fit(threshold, x, y, [1.5, 1.6, 2]),
    )


def sample(n: int) -> tuple[Work, Work]:
    model = pdf.Sum([pdf.Gaussian(X, 4, 0.3), pdf.Exponential(X, -0.2)], fractions=[0.3])

    def by_hand() -> np.ndarray:
        rng = np.random.default_rng(1)
        background = np.log1p(rng.random(n) * np.expm1(-2)) / -0.2
        return np.where(rng.random(n) < 0.3, rng.normal(4, 0.3, n), background)

    return lambda: model.sample(n, device="cpu"), by_hand


CASES = {
    "Voigt fit": voigt,
    "ExpGaussian fit": decay,
    "Formula fit": formula,
    "The same, with three intervals": intervals,
    "LeastSquares fit": least_squares,
    "Sample of a peak on a background": sample,
}


def table() -> Iterator[list[str]]:
    """Other features on one thread, from arrays, compiling included, in ms."""
    hs.set_threads(1)
    yield ["Feature", "2e3 rows", "Peer", "Ratio", "4e5 rows", "Peer", "Ratio"]
    for name, case in CASES.items():
        row = [name]
        for n in (2_000, 400_000):
            ours, peer = (1e3 * min(timeit.repeat(work, number=1, repeat=3)) for work in case(n))
            row += [f"{ours:.3g}", f"{peer:,.1f}", f"{peer / ours:.1f}x"]
        yield row
