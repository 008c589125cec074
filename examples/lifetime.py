"""Measure the B⁺ lifetime from simulated candidates, by a fit to their mass and decay time.

The mass tells signal from background. A calibration of the time resolution enters as a constraint.
Run as `python examples/lifetime.py [PLOT.png]`.
"""

import sys

import hessia as hs
from hessia import pdf

mass = hs.Observable("mass", 5.18, 5.38, unit="GeV")
time = hs.Observable("time", -0.3, 10, unit="ps")

mean = hs.Parameter("mean", 5.28, limits=(5.25, 5.31))
width = hs.Parameter("width", 0.015, limits=(0.002, 0.05))
lifetime = hs.Parameter("lifetime", 1.5, limits=(0.5, 3))
resolution = hs.Parameter("resolution", 0.05, limits=(0.01, 0.2))
slope = hs.Parameter("slope", -1)
background_lifetime = hs.Parameter("background_lifetime", 0.5, limits=(0.05, 3))
nsig = hs.Parameter("nsig", 10_000, limits=(0, None))
nbkg = hs.Parameter("nbkg", 10_000, limits=(0, None))

signal = pdf.Product(
    [pdf.Gaussian(mass, mean, width), pdf.ExpGaussian(time, 0, resolution, lifetime)]
)
background = pdf.Product(
    [pdf.Exponential(mass, slope), pdf.ExpGaussian(time, 0, resolution, background_lifetime)]
)
model = pdf.Sum([signal, background], yields=[nsig, nbkg])

truth = {
    "width": 0.012,
    "lifetime": 1.638,
    "background_lifetime": 0.3,
    "nsig": 8000,
    "nbkg": 12_000,
}
candidates = model.sample(20_000, seed=1, values=truth)

calibration = hs.GaussianConstraint(resolution, 0.05, 0.002)
result = hs.fit(hs.UnbinnedNLL(model, candidates) + calibration)
low, high = result.interval("lifetime")
value = result.values["lifetime"]

print(result)
print(f"\nlifetime = {value:.3f} +{high - value:.3f} -{value - low:.3f} ps")
print(f"simulated with {truth['lifetime']} ps")
if len(sys.argv) > 1:
    result.plot(sys.argv[1])
