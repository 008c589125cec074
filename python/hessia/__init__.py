"""Hessia fits physics models to data."""

from hessia.errors import DataError, DeviceError, HessiaError, HessiaWarning, ModelError
from hessia.files import Table, read, write

__all__ = [
    "DataError",
    "DeviceError",
    "HessiaError",
    "HessiaWarning",
    "ModelError",
    "Table",
    "read",
    "write",
]
