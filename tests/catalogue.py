"""One example of every kind of shape, each with its formula written independently."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

import hessia as hs
from hessia import pdf

EDGES = np.array([-2.0, -0.5, 0.0, 1.25, 2.0, 4.5])


@dataclass
class Example:
    build: Callable
    #: The density, up to a factor, as a function of x and the parameters.
    formula: Callable
    values: tuple
    #: Whether the range must be finite.
    bounded: bool = False

    def model(self, observable):
        return self.build(
            observable, *(hs.Parameter(f"p{k}", v) for k, v in enumerate(self.values))
        )


def two_tails(x, mean, sigma, alpha_left, n_left, alpha_right, n_right):
    def side(t, alpha, n):
        tail = (
            (n / alpha) ** n
            * np.exp(-(alpha**2) / 2)
            * (n / alpha - alpha + np.maximum(t, alpha)) ** -n
        )
        return np.where(t < alpha, np.exp(-(t**2) / 2), tail)

    z = (x - mean) / sigma
    return np.where(z < 0, side(-z, alpha_left, n_left), side(z, alpha_right, n_right))


def steps(x, *contents):
    heights = np.concatenate([[0], np.array(contents) / np.diff(EDGES), [0]])
    return heights[np.searchsorted(EDGES, x, side="right")]


def ripple(x, decay, depth, frequency):
    return np.exp(-np.abs(x - 0.3) / decay) * (1 + depth * np.sin(frequency * x))


def argus(x, end, slope, where=np.where):
    t = 1 - ((x + 4) / end) ** 2
    return where(x + 4 < end, (x + 4) * np.sqrt(np.abs(t)) * np.exp(slope * t), 0) + 0.01


EXAMPLES = {
    "Uniform": Example(pdf.Uniform, np.ones_like, (), bounded=True),
    "Gaussian": Example(pdf.Gaussian, stats.norm.pdf, (0.4, 1.3)),
    "Exponential": Example(pdf.Exponential, lambda x, s: np.exp(s * x), (-0.6,), bounded=True),
    "Exponential, flat": Example(pdf.Exponential, lambda x, s: np.exp(s * x), (0.0,), bounded=True),
    "CrystalBall": Example(
        pdf.CrystalBall,
        lambda x, m, s, a, n: stats.crystalball.pdf(x, a, n, m, s),
        (0.4, 0.7, 1.1, 3.2),
    ),
    "CrystalBall, right": Example(
        pdf.CrystalBall,
        lambda x, m, s, a, n: stats.crystalball.pdf(-x, -a, n, -m, s),
        (0.4, 0.7, -0.8, 4.0),
    ),
    "DoubleCrystalBall": Example(pdf.DoubleCrystalBall, two_tails, (0.4, 0.6, 1.2, 3.5, 1.6, 5.0)),
    "DoubleCrystalBall, n = 1": Example(
        pdf.DoubleCrystalBall, two_tails, (0.4, 0.6, 1.2, 1.0, 1.6, 0.6), bounded=True
    ),
    "Voigt": Example(
        pdf.Voigt, lambda x, m, s, w: special.voigt_profile(x - m, s, w / 2), (0.4, 0.5, 0.8)
    ),
    "ExpGaussian": Example(
        pdf.ExpGaussian, lambda x, m, s, t: stats.exponnorm.pdf(x, t / s, m, s), (-0.6, 0.5, 1.4)
    ),
    "Chebyshev": Example(
        lambda x, *c: pdf.Chebyshev(x, c),
        lambda x, *c: np.polynomial.Chebyshev([1, *c], domain=(-3, 5))(x),
        (0.6, 0.5, -0.1),
        bounded=True,
    ),
    "Polynomial": Example(
        lambda x, a, b, o: pdf.Polynomial(x, [1, a, b], offset=o, lowest_degree=2),
        lambda x, a, b, o: (x - o) ** 2 * (1 + a * (x - o) + b * (x - o) ** 2),
        (-0.2, 0.05, -3.7),
        bounded=True,
    ),
    "Histogram": Example(
        lambda x, a, b: pdf.Histogram(x, [3, a, 0, b, 1], EDGES),
        lambda x, a, b: steps(x, 3, a, 0, b, 1),
        (2.0, 4.5),
    ),
    "Formula": Example(lambda x, *p: pdf.Formula(x, ripple(x, *p)), ripple, (1.5, 0.6, 3.0)),
    "Formula, moving end": Example(
        lambda x, *p: pdf.Formula(x, argus(x, *p, where=hs.where)), argus, (8.2, -1.5), bounded=True
    ),
    "Sum, common norm": Example(
        lambda x, f, s, k: pdf.Sum(
            [pdf.Gaussian(x, 1, s), pdf.Exponential(x, k)], fractions=[f], common_norm=True
        ),
        lambda x, f, s, k: f * np.exp(-0.5 * ((x - 1) / s) ** 2) + (1 - f) * np.exp(k * x),
        (0.8, 0.4, -0.3),
        bounded=True,
    ),
    "Product, shared observable": Example(
        lambda x, s, a: pdf.Product(
            [pdf.Gaussian(x, 1, s), pdf.Histogram(x, [3, a, 1, 2, 1], EDGES)]
        ),
        lambda x, s, a: stats.norm.pdf(x, 1, s) * steps(x, 3, a, 1, 2, 1),
        (1.4, 2.0),
    ),
}
