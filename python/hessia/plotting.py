"""Drawing a result. The numbers come from the engine."""

import os
from collections.abc import Iterator
from math import ceil, sqrt
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from hessia import _core
from hessia.arguments import Floats, flag, is_number, vector, whole
from hessia.costs import LeastSquares, UnbinnedNLL
from hessia.errors import DataError, ModelError, listing, shortened
from hessia.files import replacing
from hessia.result import Result
from hessia.symbols import Observable, name_of

_MOST_PANELS = 36
_MOST_LABELS = 10
_MOST_ERROR_BARS = 2000

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_TOTAL = "#0072B2"
_COLOURS = ("#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_DASHES = ("--", "-.", ":")

# Users' names may hold `$` or `_`, and are never mathematics.
_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


class _View(NamedTuple):
    """One observable of one data set."""

    cost: UnbinnedNLL | LeastSquares
    values: list[float]
    title: str
    axis: int
    observable: Observable | None


def plot(
    result: Result, path: str | os.PathLike[str] | None, observable: object, bins: object, log: bool
) -> Figure:
    """Do the work of `Result.plot`."""
    log = flag(log, "log")
    formats = FigureCanvasBase.get_supported_filetypes()
    if path is not None and Path(path).suffix[1:].lower() not in formats:
        endings = ", ".join(f".{ending}" for ending in formats)
        raise DataError(f"cannot write {path}: its name must end in one of {endings}.")
    views = _chosen(list(_views(result)), observable)
    panels = [_numbers(view, bins) for view in views]

    columns = len(views) if len(views) <= 3 else ceil(sqrt(len(views)))
    rows = ceil(len(views) / columns)
    figure = _figure((6.4 * columns, 5.2 * rows), shown=path is None)
    grid = figure.add_gridspec(2 * rows, columns, height_ratios=[3.5, 1] * rows, hspace=0)
    for place, (view, panel) in enumerate(zip(views, panels, strict=True)):
        row, column = divmod(place, columns)
        top = figure.add_subplot(grid[2 * row, column])
        bottom = figure.add_subplot(grid[2 * row + 1, column], sharex=top)
        _draw_data(top, panel, log)
        _draw_model(top, panel, log)
        _draw_pulls(bottom, panel)
        _label(top, bottom, view, panel)
    figure.align_ylabels()
    if not result.valid:
        figure.suptitle("This fit is NOT VALID", color=_COLOURS[0], fontweight="bold")
    if path is not None:
        with replacing(path) as draft:
            figure.savefig(draft, dpi=150)
    return figure


def _figure(size: tuple[float, float], *, shown: bool) -> Figure:
    if not shown:
        return Figure(figsize=size, layout="constrained")
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=size, layout="constrained")
    # A notebook would show it twice: as an open figure, and as the cell's value.
    if "inline" in matplotlib.get_backend():
        pyplot.close(figure)
    return figure


def _views(result: Result) -> Iterator[_View]:
    leaves = result.cost._leaves(result.values)
    parts = [(c, at, of) for c, at, of in leaves if isinstance(c, UnbinnedNLL | LeastSquares)]
    for number, (cost, values, labels) in enumerate(parts, 1):
        title = ", ".join(reversed(labels)) or (f"Data set {number}" if len(parts) > 1 else "")
        own = cost.model.observables if isinstance(cost, UnbinnedNLL) else cost._observables
        for axis, observable in enumerate(own or [None]):
            yield _View(cost, values, title, axis, observable)


def _chosen(views: list[_View], observable: object) -> list[_View]:
    if not views:
        raise ModelError("this fit has no data to plot.")
    if observable is not None:
        name = name_of(observable, "the observable")
        names = [None if view.observable is None else view.observable.name for view in views]
        views = [view for view, own in zip(views, names, strict=True) if own == name]
        if not views:
            known = listing(dict.fromkeys(filter(None, names)))
            raise ModelError(f'there is no observable "{name}" to plot. The fit has: {known}.')
    if len(views) > _MOST_PANELS:
        raise ModelError(f"a plot holds {_MOST_PANELS} panels, and this fit has {len(views)}.")
    return views


def _numbers(view: _View, bins: object) -> _core.Panel:
    if isinstance(view.cost, LeastSquares):
        return _core.Panel.of_points(view.cost._handle, view.axis, view.values)
    binning = None
    if bins is not None:
        binning = whole(bins, "bins") if is_number(bins) else vector(bins, "the edges of the bins")
    name = view.cost.model.observables[view.axis].name
    return _core.Panel.of_events(view.cost._handle, name, view.values, binning)


def _centres(panel: _core.Panel) -> Floats:
    return (panel.low + panel.high) / 2


def _dots(count: int) -> dict[str, Any]:
    if count > _MOST_ERROR_BARS:
        return {"marker": ".", "linestyle": "", "markersize": 1, "alpha": 0.4, "rasterized": True}
    return {"marker": "o", "linestyle": "", "markersize": 3.5 if count <= 60 else 2.5}


def _draw_data(axes: Axes, panel: _core.Panel, log: bool) -> None:
    has_bars = panel.above.any() and (panel.width or len(panel.y) <= _MOST_ERROR_BARS)
    errors = (panel.below, panel.above) if has_bars else None
    style = _dots(len(panel.y))
    axes.errorbar(_centres(panel), panel.y, errors, color="black", elinewidth=0.8, **style)
    if log:
        if not (panel.y > 0).any():
            raise ModelError("no point is above zero, so the axis cannot be logarithmic.")
        axes.set_yscale("log", nonpositive="clip")
    if panel.width:
        axes.set_xlim(panel.low[0], panel.high[-1])


def _draw_model(axes: Axes, panel: _core.Panel, log: bool) -> None:
    if len(panel.curve_x):
        (total,) = axes.plot(panel.curve_x, panel.curve_y, color=_TOTAL, linewidth=1.8, zorder=3)
    else:
        style: dict[str, Any] = {**_dots(len(panel.y)), "marker": "x"}
        (total,) = axes.plot(_centres(panel), panel.expected, color=_TOTAL, **style)
    entries: list[tuple[str, Any]] = [("Data", axes.containers[0]), ("Fit", total)]
    for k, (label, curve) in enumerate(panel.components):
        style = {"color": _COLOURS[k % len(_COLOURS)], "linestyle": _DASHES[k % len(_DASHES)]}
        (line,) = axes.plot(panel.curve_x, curve, linewidth=1.4, zorder=1.5, **style)
        if len(panel.components) <= _MOST_LABELS:
            entries.append((label, line))
    # The search for the best place is slow among many points.
    place: Any = "best" if len(panel.y) <= _MOST_ERROR_BARS else "upper right"
    handles = [handle for _, handle in entries]
    # Matplotlib would drop a label that begins with an underscore.
    legend = axes.legend(handles, ["-"] * len(handles), loc=place, frameon=False)
    for text, (label, _) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=shortened(label, 40), **_PLAIN)

    if panel.width:
        highest = np.nanmax([*(panel.y + panel.above), *panel.curve_y])
        curves = [panel.y, *(curve for _, curve in panel.components)]
        if log:
            # The tail of a component would stretch the axis over hundreds of decades.
            lowest = 0.3 * panel.y[panel.y > 0].min()
            axes.set_ylim(lowest, highest * (highest / lowest) ** 0.15)
        elif min(np.nanmin(curve) for curve in curves) >= 0 < highest:
            axes.set_ylim(0, 1.15 * highest)


def _draw_pulls(axes: Axes, panel: _core.Panel) -> None:
    pulls = panel.pulls
    axes.axhline(0, color=_TOTAL, linewidth=1)
    if panel.above.any():
        reach = max(3.5, 1.15 * np.abs(pulls[np.isfinite(pulls)]).max(initial=0))
        pulls = np.clip(pulls, -reach, reach)
        axes.axhspan(-2, 2, color=_TOTAL, alpha=0.1, linewidth=0, zorder=0)
        axes.set_ylim(-reach, reach)
        axes.locator_params(axis="y", nbins=4, integer=True)
    axes.set_ylabel("Pull" if panel.above.any() else "Residual")
    if panel.width:
        axes.bar(panel.low, pulls, panel.high - panel.low, align="edge", color="0.35")
    else:
        axes.plot(panel.low, pulls, color="black", **_dots(len(pulls)))


def _label(top: Axes, bottom: Axes, view: _View, panel: _core.Panel) -> None:
    name, unit = "Point", ""
    if view.observable is not None:
        name, unit = view.observable.name, view.observable.unit
    bottom.set_xlabel(f"{name} [{unit}]" if unit else name, **_PLAIN)
    if isinstance(view.cost, LeastSquares):
        top.set_ylabel(view.cost._measured, **_PLAIN)
    else:
        noun = "Weighted events" if panel.weighted else "Events"
        top.set_ylabel(f"{noun} / {panel.width:.3g} {unit}".rstrip(), **_PLAIN)
    top.set_title(view.title, **_PLAIN)
    top.tick_params(labelbottom=False)
    top.xaxis.get_offset_text().set_visible(False)
    for axes in (top, bottom):
        axes.tick_params(which="both", direction="in", top=True, right=True)
        for low, high in zip(panel.high, panel.low[1:], strict=False) if panel.width else ():
            if low < high:
                axes.axvspan(low, high, color="0.93", linewidth=0, zorder=0)
