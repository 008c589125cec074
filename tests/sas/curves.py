"""Curves of spheres from the closed form, for tests of everything around the engine."""

import numpy as np

import hessia as hs
from hessia import sas

Q = np.geomspace(0.005, 0.2, 60)


def sphere(q, radius=50.0, contrast=5.0, scale=1.0, background=0.001):
    x = q * radius
    form = 3 * (np.sin(x) - x * np.cos(x)) / x**3
    return 1e-4 * scale * contrast**2 * (4 / 3 * np.pi * radius**3) * form**2 + background


def measured(radius=50.0, contrast=5.0, background=0.001, seed=0, name=None):
    exact = sphere(Q, radius, contrast, background=background)
    error = 0.03 * exact + 0.05
    return sas.Data(Q, np.random.default_rng(seed).normal(exact, error), error, name=name)


def write_curve(path, q_factor=1.0, **truth):
    data = measured(**truth)
    np.savetxt(path, np.c_[data.q * q_factor, data.intensity, data.error])


def radius(start=48.0):
    return hs.Parameter("radius", start, limits=(10, 100))
