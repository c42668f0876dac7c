"""What a user may say when predicting."""

from pydantic import Field

from hilum.options import PrevalenceOption, RayOption
from hilum.tables.options import FileOptions


class AnswerOptions(FileOptions):
    coverage: float | None = Field(None, ge=0.5, le=0.99)
    """How often the prediction set holds the true class; by default as in training."""
    prevalence: PrevalenceOption = None


class PredictOptions(AnswerOptions):
    ray: RayOption = None
