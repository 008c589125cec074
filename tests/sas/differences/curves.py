"""Where sasmodels' shape-independent models are not exact. test_curves.py has the proofs."""

from oracle import Difference

DIFFERENCES = {
    "broad_peak": Difference(
        "sasmodels raises the whole curve to shape_exp, and not only the peak's denominator",
        adjust=lambda parameters: {**parameters, "shape_exp": 1.0},
    ),
    "rpa": Difference(
        "sasmodels' Avogadro number is 1.6e-5 low, and it adds traces of the unused components",
        where=lambda q, p: (q > 0.01) & (p["L3"] / p["v3"] != p["L4"] / p["v4"]),
        rtol=1e-4,
    ),
}
