"""The options of `predict`."""

from hilum.options import PrevalenceOption, RayOption, option
from hilum.tables.options import FileOptions


class AnswerOptions(FileOptions):
    coverage: float | None = option(None, ge=0.5, le=0.99)
    """How often the prediction set holds the true class; by default as in training."""
    prevalence: PrevalenceOption = option()


class PredictOptions(AnswerOptions):
    ray: RayOption = None
