"""Small-angle scattering."""

from hessia.sas.data import Data
from hessia.sas.loading import load, load_all

__all__ = ["Data", "load", "load_all"]
