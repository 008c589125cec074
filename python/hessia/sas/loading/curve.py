"""A curve as its file states it, and the way from there to `Data`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hessia.arguments import Floats
from hessia.errors import DataError, listing, shortened
from hessia.sas.data import Data
from hessia.sas.loading import units
from hessia.sas.loading.units import PER_ANGSTROM, PER_CENTIMETRE, Unit

IMAGE = "a 2-D detector image"
SESANS = "SESANS data"
_RESOLUTIONS = ("dq", "slit_length", "slit_width")


def unsupported(file: str, content: str) -> DataError:
    """Make the error for a kind of data that is not a curve I(q)."""
    return DataError(f"{file} holds {content}, which Hessia cannot fit yet. It reads 1-D I(q).")


class Column(NamedTuple):
    """Values, and their unit in the file's own spelling."""

    values: Floats
    unit: str | None = None


@dataclass
class Curve:
    """What a file states about one curve."""

    # Under the names of the arguments of `Data`, and "mask" for the points to leave out.
    columns: dict[str, Column]
    # What `entry=` may call it, the most telling first.
    names: Sequence[str] = ()
    # The line of the file for each point.
    lines: Sequence[int] | None = None
    notes: list[str] = field(default_factory=list)
    # Why q is probably in 1/nm, if the file does not say.
    nanometre_hint: str | None = None

    def to_data(self, name: str, q_unit: Unit | None) -> Data:
        """Convert to 1/Å and 1/cm, and leave out what is not a measurement."""
        self._check_shapes(name)
        notes = list(self.notes)
        kept = self._measured(name, notes)
        columns = {
            role: Column(values[kept], (unit or "").strip() or None)
            for role, (values, unit) in self.columns.items()
        }
        unit = self._q_unit(name, columns["q"], q_unit, notes)
        q = _converted(columns["q"].values, unit, PER_ANGSTROM)
        widths = {role: _width(name, role, columns.get(role), unit) for role in _RESOLUTIONS}
        intensity, error, intensity_unit = _intensity(name, columns, notes)
        try:
            return Data(
                q, intensity, error, **widths, name=name, notes=notes, intensity_unit=intensity_unit
            )
        except DataError as fault:
            raise DataError(f"{name}: {fault}") from None

    def _check_shapes(self, name: str) -> None:
        for role in ("q", "intensity"):
            if role not in self.columns:
                raise DataError(f"{name} has no values of {role}.")
        points = len(self.columns["q"].values)
        for role, (values, _) in self.columns.items():
            if values.shape != (points,):
                raise DataError(f"{name} has {points} values of q, but {values.size} of {role}.")

    def _measured(self, name: str, notes: list[str]) -> list[int]:
        q, intensity = self.columns["q"].values, self.columns["intensity"].values
        reasons = {
            "the file masks them": self.columns.get("mask", Column(np.zeros(len(q)))).values != 0,
            "q or the intensity is missing or infinite": ~(np.isfinite(q) & np.isfinite(intensity)),
            "q is zero or negative": q <= 0,
        }
        kept = np.ones(len(q), bool)
        for reason, faulty in reasons.items():
            rows = np.flatnonzero(faulty & kept).tolist()
            kept[rows] = False
            if len(rows):
                places = listing((str(self.lines[i] if self.lines else i) for i in rows), 5)
                where = f"line {places}" if self.lines else f"point {places}, counting from 0"
                count = f"{len(rows)} of the file's {len(q)} points"
                notes.append(f"Left out, because {reason}: {count} ({where}).")
        if not kept.any():
            raise DataError(" ".join([f"{name} has no usable points.", *notes]))
        return [int(row) for row in np.flatnonzero(kept)]

    def _q_unit(self, name: str, q: Column, given: Unit | None, notes: list[str]) -> Unit:
        stated = units.of_q(q.unit or "")
        if stated and given and stated != given:
            raise DataError(
                f"{name} states that q is in {stated.symbol}, but q_unit is {given.symbol}. "
                "Leave out q_unit, or correct the file."
            )
        if unit := stated or given:
            if unit != PER_ANGSTROM:
                notes.append(f"q is converted from {unit.symbol} to 1/Å.")
            return unit
        remedy = 'Pass q_unit="1/nm" or q_unit="1/A".'
        if q.unit:
            raise DataError(f'{name} gives q the unknown unit "{shortened(q.unit)}". {remedy}')
        if hint := self.nanometre_hint or _range_hint(q.values):
            raise DataError(f"{name} states no unit for q, and may be in 1/nm: {hint}. {remedy}")
        notes.append("The file states no unit for q, so it is taken as 1/Å.")
        return PER_ANGSTROM


def _range_hint(q: Floats) -> str | None:
    # Merged USAXS and SAXS pass 1/Å, but then they also start very low.
    if q.max() > 2 or (q.max() > 1 and q.min() > 0.01):
        return f"q runs from {q.min():.3g} to {q.max():.3g}, beyond small angles if that is 1/Å"
    return None


def _converted(values: Floats, source: Unit, target: Unit) -> Floats:
    # Positive powers of ten are exact, so the result is rounded once.
    power = source.power - target.power
    return values / float(10**power) if power > 0 else values * float(10**-power)


def _width(name: str, role: str, column: Column | None, q_unit: Unit) -> Floats | None:
    if column is None or not np.nan_to_num(column.values).any():
        return None
    unit = units.of_q(column.unit) if column.unit else q_unit
    if unit is None:
        raise DataError(
            f'{name} gives {role} in "{shortened(column.unit or "")}". It must be in a unit of q, '
            "and dq must be one σ."
        )
    return _converted(column.values, unit, PER_ANGSTROM)


def _intensity(
    name: str, columns: dict[str, Column], notes: list[str]
) -> tuple[Floats, Floats | None, str | None]:
    intensity, stated = columns["intensity"]
    error, error_stated = columns.get("error", (None, None))
    stated = stated or (error_stated if units.inverse_length(error_stated or "") else None)
    error_stated = error_stated or stated
    unit, error_unit = (units.inverse_length(text or "") for text in (stated, error_stated))
    if unit and error_unit:
        if unit != PER_CENTIMETRE:
            notes.append(f"The intensity is converted from {unit.symbol} to 1/cm.")
        if error is not None:
            error = _converted(error, error_unit, PER_CENTIMETRE)
        return _converted(intensity, unit, PER_CENTIMETRE), error, PER_CENTIMETRE.symbol
    if unit or error_unit or "%" in (error_stated or ""):
        raise DataError(
            f'{name} gives the error in "{error_stated}", which is not the unit of the intensity.'
        )
    if stated:
        notes.append(f'The intensity is in "{stated}", not 1/cm, so a fitted scale is relative.')
    return intensity, error, stated
