"""The inputs that a score rests on most. Only the user knows whether they came after the label."""

from dataclasses import dataclass

import numpy as np

from hilum.evaluation.wording import decimal, listed

MOST_NAMED = 8


@dataclass(frozen=True)
class Reliance:
    inputs: list[str]
    """Columns, the strongest first."""
    without: np.ndarray
    """Out-of-fold estimates from the other inputs. They rank cases, and are not calibrated."""


def reliance_sentence(inputs: list[str], metric: str, without: float | None) -> str:
    names = [f"“{name}”" for name in inputs]
    if len(names) > MOST_NAMED + 1:
        names[MOST_NAMED:] = [f"{len(names) - MOST_NAMED} more"]
    them, were_they = ("them", "Were they") if len(names) > 1 else ("it", "Was it")
    return (
        f"The score rests most on {listed(names)}: without {them} the {metric} is about "
        f"{decimal(without)}. {were_they} known at the time of the prediction? Leave out with "
        "--ignore what was not."
    )
