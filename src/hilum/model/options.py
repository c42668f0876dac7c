"""The options of `predict`."""

from hilum.options import PrevalenceOption, RayOption, option
from hilum.tables.options import FileOptions
from hilum.tasks.options import ThresholdOption


class AnswerOptions(FileOptions):
    coverage: float | None = option(None, ge=0.5, le=0.99)
    """How often the prediction set or interval holds the truth; by default as in training."""
    prevalence: PrevalenceOption = option()
    threshold: ThresholdOption = option()


class PredictOptions(AnswerOptions):
    ray: RayOption = None
