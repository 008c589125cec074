"""Probability densities, and the ways to combine them.

A shape is normalised over the range of its first argument. Other observables in its arguments are
conditions, such as an error for each event: the shape is normalised for each value of those.
"""

from hessia.pdf.base import Pdf as Pdf
from hessia.pdf.combinations import Extended, Product, Sum
from hessia.pdf.shapes import (
    Chebyshev,
    CrystalBall,
    DoubleCrystalBall,
    ExpGaussian,
    Exponential,
    Formula,
    Gaussian,
    Histogram,
    Polynomial,
    Uniform,
    Voigt,
)

# The shapes, in the order in which `hessia models` lists them.
__all__ = [  # noqa: RUF022
    "Uniform",
    "Gaussian",
    "Exponential",
    "CrystalBall",
    "DoubleCrystalBall",
    "Voigt",
    "ExpGaussian",
    "Chebyshev",
    "Polynomial",
    "Histogram",
    "Formula",
    "Sum",
    "Product",
    "Extended",
]
