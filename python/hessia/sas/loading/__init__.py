"""Reading scattering curves from files.

`formats` picks `text`, `cansas_xml` or `nxcansas`. Each gives `Curve`s, which hold what the file
states and no more. `curve` then converts the units and notes everything it assumes or leaves out.
"""

from hessia.sas.loading.entries import load, load_all

__all__ = ["load", "load_all"]
