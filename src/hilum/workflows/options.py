"""What a user may say to the verbs that learn. Each docstring is the option's help."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from hilum.options import PrevalenceOption, RayOption
from hilum.tables.options import FileOptions
from hilum.validation.options import FeatureOptions, StudyOptions


class EmbedOptions(FeatureOptions):
    ray: RayOption = None


class TrainOptions(StudyOptions):
    method: str = "auto"
    """The method; auto by default."""
    coverage: float = Field(0.9, ge=0.5, le=0.99)
    """How often a prediction set holds the true class; 0.9 by default."""
    sensitivity: float | None = Field(None, gt=0, le=1)
    """Save the operating point that reaches this sensitivity out of fold."""
    specificity: float | None = Field(None, gt=0, le=1)
    """Save the operating point that reaches this specificity out of fold."""
    prevalence: PrevalenceOption = None
    time_limit: float | None = Field(None, gt=0)
    """Seconds for the whole run. Image size, epochs and folds are cut to fit."""
    ray: RayOption = None
    overwrite: bool = False
    """Replace the model that is at --out."""

    @model_validator(mode="after")
    def _no_clash(self) -> Self:
        if self.sensitivity and self.specificity:
            raise ValueError("give --sensitivity or --specificity, not both")
        if self.ray and self.time_limit:
            raise ValueError("give --ray or --time-limit, not both: a cluster's pace is not timed")
        return self


class EvaluateOptions(FileOptions):
    label: str | None = None
    """The column with the true classes, if its header is not the one of training."""
    same_ids: bool = False
    """The table uses the training table's patient ids, so leave out patients whose id is there."""
    prevalence: PrevalenceOption = None
    seed: int = Field(0, ge=0, lt=2**31)
    """The same seed gives the same intervals."""
    robustness: bool = False
    """Also score under rising noise, blur and JPEG compression, and with each input withheld."""
    out: Path | None = None
    """Write the report to this HTML file. It holds exact counts."""
