"""canSAS 1-D XML.

sasdata parses the file and checks it against the schema. The points are taken from its tree,
because its own arrays turn NaN into 0 and lose their alignment where a point lacks an element.
"""

import re
from pathlib import Path
from typing import Any
from xml.parsers import expat

import numpy as np
from sasdata.dataloader.readers import cansas_reader

from hessia.errors import DataError, listing, shortened
from hessia.files.text.spelling import MISSING, is_number
from hessia.sas.loading import units
from hessia.sas.loading.curve import IMAGE, SESANS, Column, Curve, unsupported

_ROLES = {
    "Q": "q",
    "I": "intensity",
    "Idev": "error",
    "Qdev": "dq",
    "dQl": "slit_length",
    "dQw": "slit_width",
}


def read(path: Path) -> list[Curve]:
    """Read each SASdata of each SASentry."""
    _refuse_doctype(path)
    reader = cansas_reader.Reader()
    reader.set_xml(str(path.resolve()))
    root = reader.xmlroot
    if root.tag.rpartition("}")[2] != "SASroot":
        raise DataError(f"{path.name} is XML, but not canSAS: it has no SASroot.")
    complaint = _complaint(reader)
    return [
        _curve(path.name, entry, data, complaint)
        for entry in root.iterfind("{*}SASentry")
        for data in entry.iterfind("{*}SASdata")
    ]


def _refuse_doctype(path: Path) -> None:
    """Only a DOCTYPE can make a parser open other files or expand entities."""

    def refuse(*_: object) -> None:
        raise DataError(f"{path.name} has a DOCTYPE, which canSAS does not use. Remove it.")

    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse
    with path.open("rb") as stream:
        parser.ParseFile(stream)


def _complaint(reader: Any) -> str:
    """Find the first departure from the schema, such as a missing unit."""
    reader.cansas_defaults = cansas_reader.CANSAS_NS.get(reader.xmlroot.get("version"))
    if reader.cansas_defaults is None:
        return ""
    reader.set_default_schema()
    return re.sub(r"\{[^}]*\}", "", reader.find_invalid_xml() or "")


def _curve(file: str, entry: Any, data: Any, complaint: str) -> Curve:
    if data.find(".//{*}Qx") is not None:
        raise unsupported(file, IMAGE)
    if data.findtext(".//{*}Sesans", "false").strip().lower() not in ("false", "0", ""):
        raise unsupported(file, SESANS)
    points = data.findall("{*}Idata")
    columns = {}
    for tag, role in _ROLES.items():
        nodes = [point.find(f"{{*}}{tag}") for point in points]
        if column := _column(file, tag, nodes):
            columns[role] = column
    # Where pinhole and slit points share a curve, each has only its own kind of element.
    widths = [
        columns[role].values for role in ("dq", "slit_length", "slit_width") if role in columns
    ]
    known = np.isfinite(widths).any(axis=0)
    for values in widths:
        values[known & np.isnan(values)] = 0

    lines = [point.sourceline for point in points]
    line = re.search(r"line (\d+)$", complaint)
    in_points = line and any(node.sourceline == int(line[1]) for node in data.iterfind("*/*"))
    notes = [f"The file departs from the canSAS schema: {complaint}."] if in_points else []
    tags = {node.tag.rpartition("}")[2] for node in data.iterfind("{*}Idata/*")}
    if unknown := sorted(tags - {*_ROLES, "Qmean", "Shadowfactor"}):
        notes.append(f"Not used, as canSAS has no such element: {listing(unknown, 8)}.")
    runs = [run.text for run in entry.iterfind("{*}Run")]
    names = [data.get("name"), entry.get("name"), *runs, entry.findtext("{*}Title")]
    return Curve(columns, [" ".join(n.split()) for n in names if n and n.strip()], lines, notes)


def _column(file: str, tag: str, nodes: list[Any]) -> Column | None:
    values, stated = np.full(len(nodes), np.nan), set()
    for row, node in enumerate(nodes):
        text = "" if node is None else (node.text or "").strip()
        if text in MISSING:
            continue
        if not is_number(text) or "," in text:
            raise DataError(
                f'<{tag}> holds "{shortened(text, 40)}" in line {node.sourceline} of {file}, '
                "which is not a number."
            )
        values[row] = float(text)
        stated.add(node.get("unit", ""))
    spellings = sorted({unit.symbol if (unit := units.inverse_length(s)) else s for s in stated})
    if len(spellings) > 1:
        raise DataError(f"<{tag}> changes its unit within a curve of {file}: {spellings}.")
    return Column(values, spellings[0]) if spellings else None
