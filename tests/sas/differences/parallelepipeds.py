"""test_parallelepipeds.py shows which side is right."""

from oracle import Difference

DIFFERENCES = {
    "core_shell_parallelepiped": Difference(
        "in radius_effective_mode 1, sasmodels adds one slab to each edge of the core, not both",
        modes=(1,),
    ),
}
