"""The options that say what is predicted, and how an estimate becomes an answer."""

from hilum.options import Option, Options, PrevalenceOption, Several, option
from hilum.tables.options import FileOptions


class TaskOptions(FileOptions):
    label: str | None = None
    """The column to learn."""
    positive: str | None = None
    """The positive class of two."""
    finding: str | None = None
    """Learn this one finding against the rest."""
    order: Several[str] = option(())
    """The classes from mildest to worst."""
    unlabelled: Several[str] = option(("todo", "unknown", "pending", "?"))
    """Labels that mean not known, in place of todo, unknown, pending and ?."""


class DecisionOptions(Options):
    coverage: Option[float] = option(0.9, ge=0.5, le=0.99)
    """How often a prediction set holds the true class; 0.9 by default."""
    sensitivity: float | None = option(None, gt=0, le=1)
    """Save the operating point that reaches this sensitivity out of fold."""
    specificity: float | None = option(None, gt=0, le=1)
    """Save the operating point that reaches this specificity out of fold."""
    prevalence: PrevalenceOption = option()
