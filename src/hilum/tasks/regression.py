"""A number, with a conformal interval. Estimates are standardised; answers are in its own unit."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self, cast

import numpy as np

from hilum.errors import HilumError
from hilum.parts import Array, misshapen
from hilum.privacy import MIN_PATIENTS, count_patients, enough_patients
from hilum.record import Record
from hilum.stats.regression_metrics import RegressionMetrics, bland_altman, errors, means
from hilum.stats.resampling import Sample, headcount
from hilum.tables.table import Table
from hilum.tables.units import written
from hilum.tasks import label_numbers
from hilum.tasks.conformal import COVERAGES, coverage_index
from hilum.tasks.links import IDENTITY, Link
from hilum.tasks.options import DecisionOptions, TaskOptions
from hilum.tasks.protocol import UNLABELLED, Decided, Decision, Prevalence, Question, Task
from hilum.tasks.relatives import of_label
from hilum.tasks.wording import TaskWording

STRATA = 5


class IntervalDecision(Decision):
    """Predictions are [cases, 3]: the number, and the two ends of its interval."""

    mean: float
    half_widths: Array
    """[coverages]: quantiles of the absolute errors on held-out cases."""

    @property
    def prior(self) -> np.ndarray:
        return np.array([self.mean])

    def decide(
        self,
        task: Task,
        estimates: np.ndarray,
        coverage: float | None = None,
        prevalence: Prevalence | None = None,
    ) -> Decided:
        if prevalence is not None:
            task.refuse("--prevalence")
        task = cast(Regression, task)
        half = self.half_widths[coverage_index(self.coverage if coverage is None else coverage)]
        answers = task.bounded(task.in_units(estimates)[:, None] + [0, -half, half])
        return Decided.without_sets(estimates, answers)

    def facts(self, task: Task) -> dict[str, Any]:
        half = self.half_widths[coverage_index(self.coverage)]
        return {"coverage": self.coverage, "interval": f"the prediction ± {half:.3g}"}

    def misfits(self, task: Task) -> Iterator[str]:
        yield from misshapen("half_widths", self.half_widths, len(COVERAGES))


class Regression(Task):
    kind: str = "regression"
    unit: str | None = None
    centre: float = 0
    """The median, rounded."""
    scale: float = 1
    """The standard deviation, rounded."""
    size: float = 0
    """How large the labels were in training, roughly; 0 before it."""
    floor: float = -np.inf
    ceiling: float = np.inf

    link: ClassVar[Link] = IDENTITY
    decision: ClassVar[type[Decision]] = IntervalDecision
    takes: ClassVar = ("coverage",)
    compared: ClassVar = "mae", "rmse", "r2"

    @classmethod
    def found_in(cls, table: Table, headers: Sequence[str], options: TaskOptions) -> Self:
        task = cls(label=headers[0], **options.reading())
        cells = task.cells(table, task.label, [])
        _, unit = label_numbers.numbers_in(table, task.label, cells, task.label_as)
        return task.model_copy(update={"unit": unit})

    def narrowed(
        self,
        table: Table,
        labels: np.ndarray,
        groups: np.ndarray,
        options: TaskOptions,
        notices: list[str],
        *,
        strict: bool,
    ) -> tuple[Self, np.ndarray]:
        known = ~np.isnan(labels[:, 0])
        values, groups = labels[known, 0], groups[known]
        if count_patients(groups) < (2 * MIN_PATIENTS if strict else 1) or not np.ptp(values):
            raise HilumError(
                f"{table.name}: {self.label!r} needs different numbers for at least "
                f"{2 * MIN_PATIENTS} patients. Check --label, or add patients."
            )
        scale = label_numbers.rounded(np.array([values.std()]))[0]
        # On a long tail, the deviation would round the median away.
        spread = np.subtract(*np.quantile(values, [0.75, 0.25])) or scale
        centre = round(np.median(values), 1 - int(np.floor(np.log10(spread))))
        changes = {"centre": centre, "scale": scale, "size": _size(values)}
        # A score's ends show as many patients at one extreme value.
        if enough_patients(groups[values == values.min()]):
            changes["floor"] = values.min()
        elif values.min() >= 0:
            changes["floor"] = 0
        if enough_patients(groups[values == values.max()]):
            changes["ceiling"] = values.max()
        return self.model_copy(update={key: float(each) for key, each in changes.items()}), labels

    def read(self, table: Table, headers: Sequence[str], notices: list[str]) -> np.ndarray:
        cells = self.cells(table, headers[0], notices)
        values, unit = label_numbers.numbers_in(table, headers[0], cells, self.label_as)
        label_numbers.check_unit(table, headers[0], unit, self.unit)
        if len(known := values[~np.isnan(values)]) >= MIN_PATIENTS:
            label_numbers.mention_other_scale(headers[0], _size(known), self.size, notices)
        return values[:, None]

    def relatives(
        self, labels: np.ndarray, numbers: Mapping[str, np.ndarray], categories: Table | None = None
    ) -> dict[str, str]:
        return of_label(labels[:, 0], numbers, categories)

    @property
    def outputs(self) -> int:
        return 1

    def encoded(self, labels: np.ndarray) -> np.ndarray:
        return (labels - self.centre) / self.scale

    def in_units(self, estimates: np.ndarray) -> np.ndarray:
        return self.bounded(estimates[:, 0] * self.scale + self.centre)

    def bounded(self, values: np.ndarray) -> np.ndarray:
        return values.clip(self.floor, self.ceiling)

    def strata(self, labels: np.ndarray) -> np.ndarray:
        values = labels[:, 0]
        return np.where(np.isnan(values), UNLABELLED, label_numbers.quantile_bins(values, STRATA))

    def questions(self) -> list[Question]:
        sign, high = (">", np.greater) if self.centre < self.ceiling else ("≥", np.greater_equal)

        def holds(labels: np.ndarray) -> np.ndarray:
            return np.where(np.isnan(labels[:, 0]), np.nan, high(labels[:, 0], self.centre))

        return [Question.yes_or_no(f"{self.label} {sign} {self.centre:g}", holds)]

    def terms(self) -> tuple[str, ...]:
        return (self.label,)

    def fit_decision(
        self,
        estimates: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray,
        options: DecisionOptions,
    ) -> IntervalDecision:
        absolute = np.abs(self.in_units(estimates) - labels[:, 0])
        # Cases of one patient are not independent, so the small-sample margin counts patients.
        levels = np.minimum(COVERAGES * (1 + 1 / count_patients(groups)), 1)
        half_widths = label_numbers.rounded(np.quantile(absolute, levels, method="inverted_cdf"), 3)
        mean = float(self.encoded(labels).mean())
        return IntervalDecision(coverage=options.coverage, mean=mean, half_widths=half_widths)

    def label_columns(self, labels: np.ndarray) -> dict[str, np.ndarray]:
        return {"label": labels[:, 0]}

    def estimate_columns(
        self, estimates: np.ndarray, predictions: np.ndarray
    ) -> dict[str, np.ndarray]:
        answers = np.where(np.isnan(estimates), np.nan, predictions)
        return dict(zip(("prediction", "low", "high"), answers.T, strict=True))

    def metrics(
        self, labels: np.ndarray, estimates: np.ndarray, predictions: np.ndarray, sample: Sample
    ) -> Record:
        truth, (predicted, low, high) = labels[:, 0], predictions.T

        def statistic(weights: np.ndarray) -> dict[str, np.ndarray]:
            covered, width = means(weights, (low <= truth) & (truth <= high), high - low)
            return errors(truth, predicted, weights) | {
                "coverage": covered,
                "interval_width": width,
            }

        found: dict[str, Any] = sample.intervals(statistic)
        return RegressionMetrics(**found, **self.counts(labels, sample.groups))

    def headline_statistic(
        self, labels: np.ndarray, estimates: np.ndarray, predictions: np.ndarray | None
    ) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
        return lambda weights: errors(labels[:, 0], self.in_units(estimates), weights)

    def counts(self, labels: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
        return headcount(groups) | {"class_patients": [count_patients(groups)] * 2}

    def plots(
        self, labels: np.ndarray, estimates: np.ndarray, groups: np.ndarray
    ) -> dict[str, Any]:
        return {"bland_altman": bland_altman(labels[:, 0], self.in_units(estimates), groups)}

    def answer_unit(self) -> str:
        return written(self.unit or "")

    def explained(self) -> tuple[str, ...]:
        return (f"a higher {self.label}",)

    def explained_value(self, score: float) -> float:
        return float(self.in_units(np.array([[score]]))[0])

    def wording(self) -> TaskWording:
        return TaskWording(
            claim=f"predicted “{self.label}” with a mean absolute error",
            outcome=f"The number in “{self.label}”{f', in {self.unit}' if self.unit else ''}.",
            output="A number, with a conformal prediction interval.",
            baseline="Always the mean",
            evidence=f"standard deviations of “{self.label}” (one is {self.scale:g})",
            value="Prediction",
        )

    def describe(self) -> dict[str, str]:
        return super().describe() | {"unit": self.unit or ""}


def _size(values: np.ndarray) -> float:
    return float(label_numbers.rounded(np.quantile(np.abs(values), [0.75]), 1)[0])
