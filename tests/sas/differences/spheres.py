"""Where sasmodels' spheres are not an oracle. test_spheres.py has the independent checks."""

from oracle import Difference

DIFFERENCES = {
    "binary_hard_sphere": Difference(
        "sasmodels' terms cancel at small q: it is 5e-5 off at q = 1e-4.",
    ),
    "core_multi_shell": Difference(
        "sasmodels' mean amplitude has the opposite sign to the contrast.", sign=-1
    ),
    "micromagnetic_FF_3D": Difference(
        "sasmodels' mean around the beam changes with beta, which only turns the field about it. "
        "It also multiplies the dipolar field by Ms in tesla, which is right only for 1 T.",
        adjust=lambda parameters: {**parameters, "beta": 0.0, "Ms": 1.0},
    ),
    "multilayer_vesicle": Difference("sasmodels rounds n_shells except in the effective radius."),
    "raspberry": Difference(
        "sasmodels averages sizes by number, and its outer radius takes penetration for Å."
    ),
    "superball": Difference(
        "sasmodels' fixed 20-node rules do not resolve the edge of the solid, even at q = 0.",
        where=lambda q, parameters: q * parameters["length_a"] < 8,
        rtol=3e-3,
    ),
}
