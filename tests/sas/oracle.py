"""sasmodels as an oracle, and the places where it is known not to be one.

Each file in `differences/` has a mapping `DIFFERENCES` from model names to a `Difference`.
"""

import functools
import os
import runpy
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

os.environ["SAS_OPENCL"] = "none"

from sasmodels import core, direct_model

NAMES = core.list_models()


@dataclass
class Difference:
    """How to compare with a model that sasmodels does not get right everywhere."""

    reason: str
    #: Which q can be compared, given q and the parameters.
    where: Callable = lambda q, _: np.ones(q.shape, bool)
    rtol: float = 1e-5
    #: The effective-radius modes that cannot be compared.
    modes: tuple = ()
    #: What its mean amplitude must be multiplied by.
    sign: int = 1
    #: Turns random parameters into ones that are physical, and that both sides accept.
    adjust: Callable = lambda parameters: parameters


@functools.cache
def differences():
    files = sorted(Path(__file__).with_name("differences").glob("*.py"))
    return {k: v for file in files for k, v in runpy.run_path(file)["DIFFERENCES"].items()}


def difference(name):
    return differences().get(name, Difference(""))


@functools.cache
def model(name):
    return core.load_model(name, dtype="double", platform="dll")


def intensity(name, q, **parameters):
    return direct_model.call_kernel(model(name).make_kernel([q]), parameters, cutoff=0)


def amplitudes(name, q, **parameters):
    return direct_model.call_Fq(model(name).make_kernel([q]), parameters, cutoff=0)


def is_oriented(name):
    return bool(model(name).info.parameters.orientation_parameters)


def powder(name, q, order=240, **parameters):
    """The mean over directions of sasmodels' oriented intensity at one q, by a fine rule."""
    u, weights = np.polynomial.legendre.leggauss(2 * order)
    kernel = model(name).make_kernel([q * u[order:], q * np.sqrt(1 - u[order:] ** 2)])
    view = {**parameters, "theta": 90, "phi": 0}
    views = [view]
    if model(name).info.parameters.is_asymmetric:
        views = [{**view, "psi": psi} for psi in (np.arange(order) + 0.5) * 90 / order]
    return np.mean([direct_model.call_kernel(kernel, v) @ weights[order:] for v in views])


def is_count(parameter):
    whole = (
        "n_shells",
        "n_steps",
        "Nlayers",
        "num_pearls",
        "n_stacking",
        "n_sides",
        "case_num",
        "arms",
    )
    return parameter.is_control or bool(parameter.choices) or parameter.id in whole


def slots(name, parameters):
    """Each parameter that the model uses, by name, given those that count."""
    table = model(name).info.parameters
    for parameter in table.kernel_parameters:
        if parameter.length > 1:
            control = parameter.length_control
            used = parameters.get(control, table.defaults[control]) if control else parameter.length
            yield from ((f"{parameter.id}{k + 1}", parameter) for k in range(round(used)))
        elif parameter.type != "orientation":
            yield parameter.id, parameter


def defaults(name):
    return {key: float(parameter.default) for key, parameter in slots(name, {})}


def random(name, seed):
    """Parameters within a factor of about two of the defaults, and never at a default of zero."""
    rng = np.random.default_rng([zlib.crc32(name.encode()), seed])
    values = {}
    for key, parameter in slots(name, {}):
        if is_count(parameter):
            low, high = parameter.limits
            top = len(parameter.choices) - 1 if parameter.choices else parameter.default + 2
            values[key] = float(
                rng.integers(max(low, min(parameter.default, top - 2)), min(high, top) + 1)
            )
    for key, parameter in slots(name, values):
        low, high = parameter.limits
        value = parameter.default * np.exp(rng.uniform(-0.5, 0.5)) or rng.uniform(0.01, 0.2)
        if is_count(parameter):
            values.setdefault(
                key, float(rng.integers(low, high + 1)) if high < np.inf else parameter.default
            )
        else:
            values[key] = value if low < value < high else rng.uniform(low, min(high, low + 10))
    return difference(name).adjust(values)


def continuous(name, parameters):
    """The names among `parameters` that can be fitted."""
    return [key for key, parameter in slots(name, parameters) if not is_count(parameter)]
