"""The inputs that a score rests on most. Only the user knows whether they came after the label."""

from dataclasses import dataclass

import numpy as np

from hilum.evaluation.wording import decimal, some

MOST_NAMED = 9


@dataclass(frozen=True)
class Reliance:
    inputs: list[str]
    """Columns, the strongest first."""
    without: np.ndarray
    """Out-of-fold estimates from the other inputs. They rank cases, and are not calibrated."""


def reliance_sentence(inputs: list[str], metric: str, without: float | None) -> str:
    them, were_they = ("them", "Were they") if len(inputs) > 1 else ("it", "Was it")
    return (
        f"The score rests most on {some(inputs, MOST_NAMED)}: without {them} the {metric} is about "
        f"{decimal(without)}. {were_they} known at the time of the prediction? If not, the "
        "score is optimistic."
    )
