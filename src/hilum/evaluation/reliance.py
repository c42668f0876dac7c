"""The inputs that a score rests on most. Only the user knows whether they came after the label."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hilum.evaluation.wording import listed

MOST_NAMED = 8


@dataclass(frozen=True)
class Reliance:
    inputs: list[str]
    """Columns, the strongest first."""
    without: np.ndarray
    """Out-of-fold estimates from the other inputs. They rank cases, and are not calibrated."""


def reliance_sentence(reliance: Mapping[str, Any] | None, metric: str, score: str) -> str:
    """From the summary's `reliance`, with the `score` without those inputs as text."""
    if not reliance:
        return ""
    names = [f"“{name}”" for name in reliance["inputs"]]
    if len(names) > MOST_NAMED + 1:
        names[MOST_NAMED:] = [f"{len(names) - MOST_NAMED} more"]
    them, were_they = ("them", "Were they") if len(names) > 1 else ("it", "Was it")
    return (
        f"The score rests most on {listed(names)}: without {them} the {metric} is about {score}. "
        f"{were_they} known at the time of the prediction? Leave out with --ignore what was not."
    )
