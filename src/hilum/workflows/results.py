"""What the commands give back to Python, and how a trained model is written."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from hilum.command import method_with
from hilum.evaluation.public import for_sending
from hilum.evaluation.results import Metrics
from hilum.evaluation.study_cases import StudyCases
from hilum.files import to_json
from hilum.model.folder import (
    CASES,
    METRICS,
    OUT_OF_FOLD,
    REPEATS,
    REPORT,
    STUDY,
    private_folder,
    replacing_model,
)
from hilum.model.model import Model
from hilum.model.options import PredictOptions
from hilum.model.private import TrainingPatients
from hilum.model.verdict import with_verdict
from hilum.report.notebook import framed
from hilum.report.terminal import describe_metrics
from hilum.report.training import render_report
from hilum.storage import write_part
from hilum.tables.table import TableSource
from hilum.tables.write import write_table
from hilum.workflows.study_record import SavedStudy


@dataclass(frozen=True, repr=False)
class Evaluation:
    metrics: Metrics
    """The metrics, with exact counts."""
    cases: StudyCases | None = field(default=None, kw_only=True, compare=False)
    """The rows from which `write_report` makes Table 1."""

    def __getitem__(self, key: str) -> Any:
        return self.metrics[key]

    def __repr__(self) -> str:
        return describe_metrics(self.metrics)

    def _repr_html_(self) -> str:
        return framed(self.report(), "Report")

    def report(self) -> str:
        """The full report, as HTML."""
        return self.render(self.metrics)

    @staticmethod
    def render(summary: dict[str, Any]) -> str:
        return render_report(summary)


@dataclass(frozen=True, repr=False)
class WithModel(Evaluation):
    model: Model
    patients: TrainingPatients | None
    """Those whose labels the model has learned from, where they are known."""

    def __post_init__(self) -> None:
        """The model goes nowhere without the verdict on it."""
        object.__setattr__(self, "model", with_verdict(self.model, self.metrics_for_sending))

    @cached_property
    def metrics_for_sending(self) -> dict[str, Any]:
        return for_sending(self.metrics)

    @method_with(PredictOptions)
    def predict(self, table: TableSource, **options: Any) -> pd.DataFrame:
        """Scores new cases, as `Model.predict` does."""
        return self.model.predict(table, **options)

    def write(self, folder: Path, *, overwrite: bool = True) -> None:
        """With no patients known there is no private folder, which `evaluate` then points out."""
        with replacing_model(folder, overwrite=overwrite) as (public, private):
            write_part(self.model, public)
            self._write_metrics(self.metrics_for_sending, public)
            if self.patients is not None:
                write_part(self.patients, private, beside=public)
                self._write_metrics(self.metrics, private)
                self._write_rows(private, private_folder(folder))

    def _write_metrics(self, summary: dict[str, Any], folder: Path) -> None:
        (folder / METRICS).write_text(to_json(summary), "utf-8")
        (folder / REPORT).write_text(self.render(summary), "utf-8")

    def _write_rows(self, draft: Path, place: Path) -> None:
        """Whatever else belongs in the private folder, which is drafted before it is placed."""


@dataclass(frozen=True, repr=False)
class Training(WithModel):
    out_of_fold: pd.DataFrame
    """Each training case's ids, label and out-of-fold probabilities, in the first repeat."""
    repeated: pd.DataFrame | None
    """The same for every repeat, if there were several."""
    study: SavedStudy
    """What `study.toml` holds. `study.record.changes` says how a rerun differed."""

    def _write_rows(self, draft: Path, place: Path) -> None:
        if self.cases:
            self.cases.write(draft / CASES)
        write_table(self.out_of_fold, draft / OUT_OF_FOLD)
        if self.repeated is not None:
            write_table(self.repeated, draft / REPEATS)
        (draft / STUDY).write_text(self.study.text(place), "utf-8")
