"""The keys of `metrics.json`, and of what `train` and `evaluate` give back."""

from typing import Any, Literal

from hilum.evaluation.sample_size import SampleSize
from hilum.record import Record
from hilum.stats.calibration import RiskCalibration
from hilum.stats.class_metrics import ClassHeadline, GradeMetrics
from hilum.stats.regression_metrics import RegressionMetrics
from hilum.stats.survival_metrics import SurvivalMetrics
from hilum.tasks.wording import TaskWording


class StudyFacts(Record):
    """What a `Study` says of itself under the same names. It tells of no patient."""

    inputs: list[str]
    scheme: Literal["patient", "row", "external"]
    folds: int
    repeats: int
    seed: int
    actions: list[str]
    unsafe: list[str]
    caveats: list[str]
    training: dict[str, Any] | None
    """In `evaluate`: the `statements` and `scores` of the model's own verdict."""
    method: str
    method_summary: str
    settings: dict[str, Any]
    encoders: list[dict[str, Any]]
    tables: dict[str, list[dict[str, Any]]]
    history: dict[str, Any] | None
    decision: dict[str, Any]
    version: str


class PublicFacts(StudyFacts):
    """Sent as they are. A key declared elsewhere stays private unless `for_sending` treats it."""

    task: str
    compared: list[str]
    """The metrics that tables compare. The first ranks models."""
    label: str
    classes: list[str]
    positive: str | None
    ordered: bool
    wording: TaskWording
    roles: dict[str, str]
    patient_ids: Literal["all", "some", "none"]
    """Which cases name their patient. Each of the others counts as a patient of its own."""
    resamples: int
    answers_likeliest: bool
    skipped_splits: dict[str, str]


class Metrics(GradeMetrics, RegressionMetrics, SurvivalMetrics, RiskCalibration, PublicFacts):
    """A dictionary whose keys are also attributes, as in `metrics.auroc.low`.

    Only the metrics of the task's own kind are there; those of `RiskCalibration` need two classes.
    """

    private: bool
    statements: list[dict[str, str]]
    """The verdict, worst first: each has a `severity`, a `topic` and a `text`."""
    verdict: list[str]
    """Their texts alone."""
    by_repeat: list[float | None]
    """The first of `compared`, in each repeat of the folds."""
    sample_size: SampleSize | None
    baseline: ClassHeadline | None
    """The same answer for every case."""
    alone: dict[str, ClassHeadline]
    reliance: dict[str, Any] | None
    """The `inputs` that the score rests on most, and the headline metric `without` them."""
    splits: dict[str, ClassHeadline | None]
    input_facts: dict[str, Any]
    """Each input's description, the shares absent and unfamiliar, and complete cases' metrics."""
    each_patient_once: ClassHeadline
    subgroups: dict[str, list[ClassHeadline]]
    pooled_subgroups: dict[str, list[ClassHeadline]]
    curves: dict[str, dict[str, Any]]
    plots: dict[str, Any]
    against: dict[str, dict[str, Any]]
    """With `--against`: by column, the model beside it on the cases that have it."""
    flow: list[dict[str, Any]]
    findings: list[dict[str, Any]]
