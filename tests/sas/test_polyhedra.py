"""Polyhedra against a sum over the tetrahedra that fill their convex hull."""

from itertools import permutations

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from hessia import sas

UNIT = {"sld": 1.0, "sld_solvent": 0.0, "background": 0.0}


def cut(corners, truncation):
    """The ends of the edges after a cut. Opposite corners share no edge."""
    edges = [(a, b) for a, b in permutations(corners, 2) if np.any(a + b)]
    return np.array([a + truncation * (b - a) for a, b in edges])


def tetrahedron(radius, truncation=0.0):
    corners = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    return cut(corners * radius / np.sqrt(3), truncation)


def octahedron(radius_a, b2a_ratio, c2a_ratio, truncation):
    axes = radius_a * np.diag([1, b2a_ratio, c2a_ratio])
    return cut(np.vstack([axes, -axes]), truncation)


def prism(n_sides, radius_average, length):
    radius = radius_average / np.sqrt(np.sinc(2 / n_sides))
    ring = radius * np.exp(2j * np.pi * np.arange(n_sides) / n_sides)
    return np.array([[p.real, p.imag, z] for p in ring for z in (-length / 2, length / 2)])


def converged(points, q):
    """The means of F and of F²/V, on a grid that is turned away from every symmetry."""
    hull = ConvexHull(points)
    order = int(q * np.linalg.norm(points, axis=1).max()) + 14
    z, weights = np.polynomial.legendre.leggauss(order)
    ring = np.outer(np.sqrt(1 - z**2), np.exp(1j * np.pi * np.arange(2 * order) / order)).ravel()
    grid = np.column_stack([ring.real, ring.imag, z.repeat(2 * order)])
    vectors = q * Rotation.from_rotvec([0.3, 0.5, 0.7]).apply(grid).astype(np.longdouble)
    amplitude = 0
    for face in points[hull.simplices]:
        x = np.vstack([np.zeros(3), face]) @ vectors.T
        terms = (np.exp(1j * x[j]) / np.prod(x[j] - np.delete(x, j, 0), axis=0) for j in range(4))
        amplitude += 1j * abs(np.linalg.det(face)) * sum(terms)
    weights = weights.repeat(2 * order) / (4 * order)
    return float(weights @ amplitude.real), float(weights @ abs(amplitude) ** 2 / hull.volume)


def stretched(b, c, truncation):
    return {"radius_a": 90.0, "b2a_ratio": b, "c2a_ratio": c, "truncation": truncation}


@pytest.mark.parametrize(
    ("name", "shape", "sizes"),
    [
        ("tetrahedron", tetrahedron, {"radius": 100.0}),
        ("truncated_tetrahedron", tetrahedron, {"radius": 100.0, "truncation": 0.0}),
        ("truncated_tetrahedron", tetrahedron, {"radius": 100.0, "truncation": 0.3}),
        ("truncated_tetrahedron", tetrahedron, {"radius": 100.0, "truncation": 0.5}),
        ("truncated_octahedron", octahedron, stretched(1.0, 1.0, 0.0)),
        ("truncated_octahedron", octahedron, stretched(1.0, 1.0, 0.5)),
        ("truncated_octahedron", octahedron, stretched(0.6, 1.4, 0.2)),
        ("prism", prism, {"n_sides": 3, "radius_average": 60.0, "length": 30.0}),
        ("prism", prism, {"n_sides": 5, "radius_average": 30.0, "length": 300.0}),
        ("prism", prism, {"n_sides": 6, "radius_average": 60.0, "length": 100.0}),
    ],
)
def test_matches_the_filled_hull(name, shape, sizes):
    q, points = np.array([0.002, 0.012, 0.03, 0.1, 0.3]), shape(**sizes)
    mean, intensity = np.transpose([converged(points, each) for each in q])
    volume = ConvexHull(points).volume
    model = sas.Model(name, **sizes, **UNIT)
    np.testing.assert_allclose(model.intensity(q), 1e-4 * intensity, rtol=1e-5)
    np.testing.assert_allclose(model.amplitudes(q)[0], 1e-2 * mean, atol=1e-7 * volume)
    np.testing.assert_allclose(model.intensity(np.array([0.0, 1e-9])), 1e-4 * volume, rtol=1e-9)


def test_a_prism_on_a_square_is_a_box():
    q = np.geomspace(1e-4, 0.5, 30)
    square = sas.Model("prism", n_sides=4, radius_average=80 / np.sqrt(np.pi), length=900, **UNIT)
    box = sas.Model("parallelepiped", length_a=80, length_b=80, length_c=900, **UNIT)
    np.testing.assert_allclose(square.intensity(q), box.intensity(q), rtol=1e-5)
