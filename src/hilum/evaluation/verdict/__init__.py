"""The one verdict on a model or a run: statements, worst first, that every page shows whole.

Each is made from a summary alone, so that the one to be sent says no more than its tables do.
"""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self, get_args

from hilum.parts import Part

CHANCE = 0.5

Severity = Literal["error", "warning", "note"]
"""Do not trust it; trust it less; a plain fact."""
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

Summary = Mapping[str, Any]


class Statement(Part):
    severity: Severity
    topic: str
    """Such as "unsafe", "audit", "site", "score" or "calibration"."""
    text: str
    """Whole sentences, which need no table or other statement beside them."""


class Verdict(Part):
    """As it goes with a model. It tells of no patient."""

    statements: tuple[Statement, ...]
    scores: dict[str, dict[str, dict[str, float | None]]] = {}  # noqa: RUF012 (pydantic copies it)
    """Metrics with their intervals: by "patient", "row", "site" or "time", or at the "target"."""

    def as_data(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    @classmethod
    def unknown(cls, why: str) -> Self:
        return cls(statements=(warning("score", f"{why} Check it with `hilum evaluate` first."),))


def error(topic: str, text: str) -> Statement:
    return Statement(severity="error", topic=topic, text=text)


def warning(topic: str, text: str) -> Statement:
    return Statement(severity="warning", topic=topic, text=text)


def note(topic: str, text: str) -> Statement:
    return Statement(severity="note", topic=topic, text=text)


def verdict_keys(statements: Iterable[Statement]) -> dict[str, Any]:
    """For a summary: `statements`, worst first, and as `verdict` their texts alone."""
    ordered = sorted(
        (each for each in statements if each.text), key=lambda each: SEVERITIES.index(each.severity)
    )
    return {
        "verdict": [each.text for each in ordered],
        "statements": [each.model_dump() for each in ordered],
    }
