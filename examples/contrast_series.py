"""Find the core and shell of a particle from simulated curves in three mixtures of H₂O and D₂O.

The curves share the particle, and each has its own background.
Run as `python examples/contrast_series.py [PLOT.png]`.
"""

import sys

import numpy as np

import hessia as hs
from hessia import sas

shared = {
    "radius": hs.Parameter("radius", 55, limits=(20, 100)),
    "radius_pd": hs.Parameter("radius_pd", 0.08, limits=(0, 0.3)),
    "thickness": hs.Parameter("thickness", 12, limits=(2, 50)),
    "sld_shell": hs.Parameter("sld_shell", 1.5),
    "scale": hs.Parameter("scale", 0.012, limits=(0, 1)),
    "background": hs.Parameter("background", 0.1),
}
truth = {"radius": 60, "radius_pd": 0.1, "thickness": 15, "sld_shell": 1.0, "scale": 0.01}
solvents = {"D2O": (6.36, 0.05), "50% D2O": (2.90, 0.4), "H2O": (-0.56, 0.8)}

q = np.geomspace(0.005, 0.25, 80)
random = np.random.default_rng(1)
costs = []
for label, (sld, background) in solvents.items():
    model = sas.Model("core_shell_sphere", sld_core=3.5, sld_solvent=sld, **shared)
    exact = model.intensity(q, dq=0.05 * q, values={**truth, "background": background})
    error = 0.02 * exact
    data = sas.Data(q, random.normal(exact, error), error, dq=0.05 * q)
    costs.append(sas.ChiSquare(model, data).split(["background"], label))

result = hs.fit(sum(costs))

print(result)
print(f"\nsimulated with {truth}")
if len(sys.argv) > 1:
    result.plot(sys.argv[1])
