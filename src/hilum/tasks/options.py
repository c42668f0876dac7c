"""The options that say what is predicted, and how an estimate becomes an answer."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field

from hilum.options import (
    Converted,
    Option,
    Options,
    PrevalenceOption,
    Several,
    by_name,
    option,
    pairs,
)
from hilum.tables.options import FileOptions


def _as_text(label: Any) -> Any:
    """A label from Python or TOML may be a number, or true or false."""
    return str(label) if isinstance(label, Real | np.bool_) else label


_AS_TEXT = BeforeValidator(_as_text)


def _assignments(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {_as_text(key): _as_text(each) for key, each in value.items()}
    if isinstance(value, str):
        return pairs([value])
    return pairs(map(str, value)) if isinstance(value, Sequence) else value


LabelAsOption = Annotated[
    Converted[dict[str, str], str | Sequence[str] | Mapping[Any, Any]],
    BeforeValidator(_assignments),
    Field(
        description="Read one label as another: FROM=TO. FROM may be blank, and TO may be unknown."
    ),
]
_Probability = Annotated[float, Field(gt=0, lt=1)]
ThresholdOption = Annotated[
    Converted[_Probability | Literal["likeliest"] | dict[str, _Probability] | None, str],
    BeforeValidator(by_name),
    Field(
        description="The probability at which the positive class or a finding is predicted; "
        "FINDING=0.1,FINDING=0.2; or likeliest, for the likeliest class."
    ),
]


class LabelOptions(FileOptions):
    """For a labelled table and a trained model."""

    label: Several[str] = option(())
    """The column of labels, if its header is not the one of training."""
    label_as: LabelAsOption = option({})
    follow_up: str | None = None
    """The column with the time to the event or to censoring."""


class TaskOptions(LabelOptions):
    label: Several[str] = option(())
    """The column to learn, or one for each finding."""
    task: Literal["classes", "multilabel", "ordinal", "regression", "survival"] | None = None
    """classes, multilabel, ordinal, regression or survival; inferred by default."""
    horizon: Several[Annotated[float, Field(gt=0, allow_inf_nan=False)]] = option(())
    """Times at which to give the risk of the event, in the unit of --follow-up."""
    positive: Annotated[Converted[str | None, float], _AS_TEXT] = option()
    """The positive class of two, or the label that means the event."""
    finding: str | None = None
    """Learn this one finding against the rest."""
    order: Converted[tuple[Annotated[str, _AS_TEXT], ...], str | Sequence[str | float]] = option(())
    """The classes from mildest to worst."""
    unlabelled: Several[str] = option(("todo", "unknown", "pending", "?"))
    """Labels that mean unknown; by default todo, unknown, pending and ?."""

    def reading(self) -> dict[str, Any]:
        """How label cells are read, as fields of a task."""
        return {"unlabelled": self.unlabelled, "label_as": self.label_as}


class DecisionOptions(Options):
    coverage: Option[float] = option(0.9, ge=0.5, le=0.99)
    """How often prediction sets or intervals should contain the truth; 0.9 by default."""
    sensitivity: float | None = option(None, gt=0, le=1)
    """Save the threshold that reaches this sensitivity out of fold."""
    specificity: float | None = option(None, gt=0, le=1)
    """Save the threshold that reaches this specificity out of fold."""
    threshold: ThresholdOption = option()
    prevalence: PrevalenceOption = option()
