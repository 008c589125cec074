"""`hessia models`."""

import inspect
from argparse import Namespace

from hessia.cli.terminal import Exit, say
from hessia.errors import ModelError, listing, shortened, suggestion
from hessia.job.vocabulary import SHAPES, usage


def run(arguments: Namespace) -> Exit:
    """List the shapes, or describe one, from their signatures and docstrings."""
    if arguments.name is None:
        for name, shape in SHAPES.items():
            summary = (inspect.getdoc(shape) or "").partition("\n")[0]
            say(f"{usage(name)}\n    {summary}")
        say("\nFor more on one, run `hessia models NAME`.")
        return Exit.SUCCESS
    found = {name.casefold(): name for name in SHAPES}.get(arguments.name.casefold())
    if found is None:
        raise ModelError(
            f'there is no shape "{shortened(arguments.name)}".{suggestion(arguments.name, SHAPES)} '
            f"The shapes are: {listing(SHAPES)}."
        )
    say(f"{usage(found)}\n\n{inspect.getdoc(SHAPES[found])}")
    return Exit.SUCCESS
