"""The shapes that are made of others."""

from collections.abc import Iterable

from hessia import _core
from hessia.arguments import flag, items
from hessia.errors import ModelError
from hessia.expressions import Operand, operand, operands
from hessia.pdf.base import Pdf, shape


def _shapes(things: object, what: str) -> list[_core.Pdf]:
    found = [shape(thing, f"each of {what}") for thing in items(things, what)]
    if not found:
        raise ModelError(f"{what} are an empty list. Give at least one shape.")
    return found


class Sum(Pdf):
    """A mixture of n shapes, with n yields or n - 1 fractions.

    `Σ w_k p_k / Σ w_k`. With neither, every component must have a yield of its own.

    Args:
        components: The shapes, all over the same observables.
        yields: Each one's expected number of events, which makes the model extended.
        fractions: The share of each but the last, which takes the rest.
        recursive: Whether each fraction is a share of what the earlier ones have left.
        common_norm: Whether to add the formulas as they stand and normalise only their sum.
    """

    def __init__(
        self,
        components: Iterable[Pdf],
        *,
        yields: Iterable[Operand] | None = None,
        fractions: Iterable[Operand] | None = None,
        recursive: bool = False,
        common_norm: bool = False,
    ) -> None:
        if yields is not None and fractions is not None:
            raise ModelError("give Sum either yields or fractions, not both.")
        recursive = flag(recursive, "recursive= of Sum")
        if recursive and fractions is None:
            raise ModelError("recursive=True concerns fractions, and this Sum has none.")
        super().__init__(
            _core.Pdf.sum(
                _shapes(components, "the components of Sum"),
                None if yields is None else operands(yields, "the yields of Sum"),
                None if fractions is None else operands(fractions, "the fractions of Sum"),
                recursive,
                flag(common_norm, "common_norm= of Sum"),
            )
        )


class Product(Pdf):
    """The product of shapes, over all their observables.

    `Π p_k`. A factor may be conditional on another's observable. If factors share an observable,
    the product is normalised again.
    """

    def __init__(self, factors: Iterable[Pdf]) -> None:
        super().__init__(_core.Pdf.product(_shapes(factors, "the factors of Product")))


class Extended(Pdf):
    """A shape with an expected number of events in its fit range."""

    def __init__(self, model: Pdf, events: Operand) -> None:
        plain = shape(model, "the model of Extended")
        super().__init__(plain.with_yield(operand(events, "events of Extended")))
