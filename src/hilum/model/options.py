"""The options of `predict`."""

from hilum.options import PrevalenceOption, RayOption, option
from hilum.tables.options import FileOptions
from hilum.tasks.options import ThresholdOption


class AnswerOptions(FileOptions):
    coverage: float | None = option(None, ge=0.5, le=0.99)
    """How often prediction sets or intervals should contain the truth; by default as trained."""
    prevalence: PrevalenceOption = option()
    threshold: ThresholdOption = option()


class PredictOptions(AnswerOptions):
    ray: RayOption = None
