"""The cost of a scattering curve."""

from __future__ import annotations

from collections.abc import Sequence

from hessia import _core
from hessia.arguments import Floats, describe, interval
from hessia.costs import Cost, Point
from hessia.errors import DataError, ModelError
from hessia.sas.arrays import flat, smearing
from hessia.sas.data import Data
from hessia.sas.model import Model


class ChiSquare(Cost):
    """Half the χ² between a curve and a model, which is smeared by the curve's own resolution.

    Args:
        model: A `sas.Model`.
        data: From `sas.load`, or a `sas.Data`. Each fitted point needs a positive error.
        q_range: The lowest and highest q to fit, in 1/Å. `None` is no bound.
    """

    _handle: _core.ChiSquare

    def __init__(
        self, model: Model, data: Data, q_range: Sequence[float | None] | None = None
    ) -> None:
        if not isinstance(model, Model):
            raise ModelError(f"the model of ChiSquare must be a sas.Model, not {describe(model)}.")
        if not isinstance(data, Data):
            raise DataError(
                "the data of ChiSquare must come from sas.load(path) or sas.Data(q, intensity, "
                f"error), not be {describe(data)}."
            )
        name = data.name or "the curve"
        if data.error is None:
            raise DataError(
                f"{name} has no errors, and χ² needs them. Add a column of them to the file, or "
                "state them with sas.Data(data.q, data.intensity, error, dq=data.dq)."
            )
        span = None if q_range is None else interval(q_range, "q_range")
        columns = [flat(data.q), flat(data.intensity), flat(data.error)]
        widths = smearing(data.q.shape, data.dq, data.slit_length, data.slit_width)
        super().__init__(_core.ChiSquare(model._handle, columns, widths, name, data.notes, span))
        self._model, self._data = model, data

    @property
    def model(self) -> Model:
        """The model."""
        return self._model

    @property
    def data(self) -> Data:
        """The whole curve, with any points outside `q_range`."""
        return self._data

    @property
    def q(self) -> Floats:
        """The q of the points that are fitted."""
        return self._handle.points()[0]

    def predict(self, values: Point = None) -> Floats:
        """Compute the smeared model at each of `q`."""
        return self._handle.predict(self._point(values, ()))

    def residuals(self, values: Point = None) -> Floats:
        """Compute `(intensity - model) / error` at each of `q`."""
        return self._handle.residuals(self._point(values, ()))

    def _describe(self) -> str:
        return f"ChiSquare of {self._model.expression} for {len(self.q)} points"
