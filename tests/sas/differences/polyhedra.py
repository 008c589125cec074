"""test_polyhedra.py shows which side is right."""

import numpy as np
from oracle import Difference


def across(parameters):
    if "length" in parameters:
        return np.hypot(2 * parameters["radius_average"], parameters["length"])
    return 1.63 * parameters["radius"]


FIBONACCI = Difference(
    "sasmodels takes 500 directions at every q, too few once q times the size passes about 20",
    where=lambda q, parameters: q * across(parameters) < 15,
)

DIFFERENCES = dict.fromkeys(["prism", "tetrahedron", "truncated_tetrahedron"], FIBONACCI)
