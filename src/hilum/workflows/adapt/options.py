"""What a user may say to `adapt`. Each docstring is the option's help."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from hilum.options import PrevalenceOption
from hilum.tables.options import FileOptions
from hilum.validation.options import StudyOptions

FOR_A_MODEL = {
    *FileOptions.model_fields,
    "label",
    "prevalence",
    "use_labels",
    "folds",
    "seed",
    "overwrite",
}
"""The options that mean something when the model is already trained."""


class AdaptOptions(StudyOptions):
    split: ClassVar[Literal["patient"]] = "patient"  # type: ignore[misc]
    method: str = "auto"
    """The method to fit to the source; auto by default. marpda also learns from the target."""
    prevalence: Annotated[PrevalenceOption, Field(description=None)] = None
    """The target's expected share of the positive class, or its shares: CLASS=0.1,CLASS=0."""
    use_labels: bool = False
    """Recalibrate on the target's labelled cases, which are then scored out of fold."""
    no_guard: bool = False
    """Keep marpda's network even if it may do harm. Unsafe: it is there to reproduce papers."""
    folds: int = Field(10, ge=2)
    """The number of folds for --use-labels; 10 by default."""
    overwrite: bool = False
    """Replace the model that is at --out."""
