"""The options of `embed`, `train` and `evaluate`."""

from typing import Self

from pydantic import model_validator

from hilum.cohort.eligibility_options import EligibilityOptions
from hilum.evaluation.options import AgainstOptions
from hilum.options import Option, OverwriteOption, PathOption, PrevalenceOption, RayOption, option
from hilum.tasks.options import DecisionOptions, LabelOptions, ThresholdOption
from hilum.validation.options import FeatureOptions, StudyOptions


class EmbedOptions(FeatureOptions):
    ray: RayOption = None


class TrainOptions(AgainstOptions, StudyOptions, DecisionOptions):
    method: Option[str] = option("auto")
    """The method; auto by default."""
    repeats: int | None = option(None, ge=1, le=1000)
    """How many times to repeat the cross-validation; by default up to 10 on a small table."""
    learning_curve: Option[bool] = option(False)
    """Draw a learning curve for a slow method too. It takes about two more cross-validations."""
    time_limit: float | None = option(None, gt=0)
    """Seconds for the whole run. Image size, epochs and folds are reduced to fit."""
    ray: RayOption = None
    overwrite: Option[bool] = option(False)
    """Replace the model that is at --out."""

    @model_validator(mode="after")
    def _no_clash(self) -> Self:
        if sum(map(bool, (self.sensitivity, self.specificity, self.threshold))) > 1:
            raise ValueError("give one of --sensitivity, --specificity and --threshold, not both")
        if self.ray and self.time_limit:
            raise ValueError("give --ray or --time-limit, not both: a cluster is not timed")
        return self


class EvaluateOptions(AgainstOptions, EligibilityOptions, LabelOptions):
    same_ids: Option[bool] = option(False)
    """The table uses the training table's patient ids, so leave out patients whose id is there."""
    prevalence: PrevalenceOption = option()
    threshold: ThresholdOption = option()
    seed: Option[int] = option(0, ge=0, lt=2**31)
    """The random seed of the bootstrap; 0 by default."""
    robustness: Option[bool] = option(False)
    """Also score with added noise, blur and JPEG compression, and with each input withheld."""
    out: PathOption = option()
    """An .html file for the report with exact counts, or a folder, which `report` can read."""
    overwrite: OverwriteOption = option(False)
