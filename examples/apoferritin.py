"""Measure the protein shell of apoferritin, from a neutron curve that the sasdata package ships.

The shell is hollow, so its core has the scattering length density of the heavy water around it.
Run as `python examples/apoferritin.py [PLOT.png]`.
"""

import sys
from importlib.resources import files

import hessia as hs
from hessia import sas

HEAVY_WATER = 6.36

data = sas.load(str(files("sasdata") / "example_data/1d_data/apoferritin.txt"))

model = sas.Model(
    "core_shell_sphere",
    radius=hs.Parameter("radius", 40, limits=(10, 80)),
    radius_pd=hs.Parameter("radius_pd", 0.05, limits=(0, 0.5)),
    thickness=hs.Parameter("thickness", 20, limits=(5, 50)),
    scale=hs.Parameter("scale", 0.001, limits=(0, 1)),
    background=hs.Parameter("background", 0.001),
    sld_core=HEAVY_WATER,
    sld_shell=3.0,
    sld_solvent=HEAVY_WATER,
)
# The curve turns up at the lowest q, which single shells cannot explain.
result = hs.fit(sas.ChiSquare(model, data, q_range=(0.02, None)))
low, high = result.interval("thickness")

print(result)
print(f"\nThe shell is between {low:.2f} and {high:.2f} Å thick.")
if len(sys.argv) > 1:
    result.plot(sys.argv[1])
