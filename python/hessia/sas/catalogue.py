"""The models that the engine has."""

from functools import cache

from hessia import _core


@cache
def definitions() -> dict[str, _core.SasDefinition]:
    """Map each model's name to what it declares, category by category."""
    return {definition.name: definition for definition in _core.sas_definitions()}


def models() -> list[str]:
    """List the names of the models, alphabetically. `hessia models NAME` describes one."""
    return sorted(definitions())
