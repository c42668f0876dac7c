"""What `adapt` gives back to Python."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from hilum.report.adaptation import describe_adapted, render_adaptation
from hilum.workflows.results import WithModel


@dataclass(frozen=True, repr=False)
class Adaptation(WithModel):
    metrics: dict[str, Any]  # type: ignore[assignment]
    _sent: dict[str, Any]

    def __repr__(self) -> str:
        return describe_adapted(self.metrics)

    @staticmethod
    def render(summary: dict[str, Any]) -> str:
        return render_adaptation(summary)

    @cached_property
    def metrics_for_sending(self) -> dict[str, Any]:
        return self._sent
