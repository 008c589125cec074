"""test_paracrystals.py shows which side is right."""

from oracle import Difference

COARSE = Difference(
    "sasmodels' 150 × 150 directions miss the Bragg peaks until disorder has widened them",
    where=lambda q, parameters: q * parameters["dnn"] * parameters["d_factor"] > 4,
    rtol=2e-3,
)

DIFFERENCES = dict.fromkeys(["bcc_paracrystal", "fcc_paracrystal", "sc_paracrystal"], COARSE)
