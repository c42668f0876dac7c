"""The options of `adapt`."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from hilum.options import Option, PrevalenceOption, option
from hilum.tables.options import FileOptions
from hilum.validation.options import StudyOptions

FOR_A_MODEL = {
    *FileOptions.model_fields,
    "label",
    "label_as",
    "follow_up",
    "prevalence",
    "use_labels",
    "folds",
    "seed",
    "overwrite",
}
"""The options that mean something when the model is already trained."""


class AdaptOptions(StudyOptions):
    split: ClassVar[Literal["patient"]] = "patient"  # type: ignore[misc]
    method: Option[str] = option("auto")
    """The method to fit to the source; auto by default. marpda also learns from the target."""
    prevalence: Annotated[PrevalenceOption, Field(description=None)] = option()
    """The target's expected prevalence of the positive class, or of each: CLASS=0.1,CLASS=0."""
    use_labels: Option[bool] = option(False)
    """Learn from the target's labelled cases, which are then scored out of fold."""
    no_guard: Option[bool] = option(False)
    """Keep marpda's network even if it may do harm. Unsafe: use it only to reproduce papers."""
    folds: Option[int] = option(10, ge=2)
    """The number of folds for --use-labels; 10 by default."""
    overwrite: Option[bool] = option(False)
    """Replace the model that is at --out."""
