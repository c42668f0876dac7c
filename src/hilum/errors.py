"""The one exception that stands for a user's mistake."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class HilumError(ValueError):
    """Bad input. The message names the cause and the remedy, and is shown without a traceback."""


def nearest_names(name: str, known: Iterable[str]) -> str:
    """A sentence for an error message that offers the known names most like `name`."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=3, cutoff=0)
    return "The nearest names are " + ", ".join(repr(by_folded[key]) for key in nearest) + "."


def first_fault(error: "ValidationError") -> str:
    """The first thing that pydantic refused, as a sentence. Hilum's own checks go first."""
    fault = min(error.errors(), key=lambda fault: fault["type"] != "value_error")
    message = fault["msg"].removeprefix("Value error, ").removesuffix(".")
    place = ".".join(map(str, fault["loc"]))
    return f"{place}: {message}." if place else f"{message}."
