"""Small-angle scattering of neutrons and X-rays, under sasmodels' names, defaults and units."""

from hessia.sas.catalogue import models
from hessia.sas.chi_square import ChiSquare
from hessia.sas.data import Data
from hessia.sas.loading import load, load_all
from hessia.sas.model import Model

__all__ = ["ChiSquare", "Data", "Model", "load", "load_all", "models"]
