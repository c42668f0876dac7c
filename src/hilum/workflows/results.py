"""What the commands give back to Python, and how a trained model is written."""

from collections.abc import Callable
from dataclasses import dataclass, field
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
        return render_report(self.metrics)


@dataclass(frozen=True, repr=False)
class Training(Evaluation):
    model: Model
    out_of_fold: pd.DataFrame
    """Each training case's ids, label and out-of-fold probabilities, in the first repeat."""
    repeated: pd.DataFrame | None
    """The same for every repeat, if there were several."""
    patients: TrainingPatients
    study: SavedStudy
    """What `study.toml` holds. `study.record.changes` says how a rerun differed."""

    @method_with(PredictOptions)
    def predict(self, table: TableSource, **options: Any) -> pd.DataFrame:
        """Scores new cases, as `Model.predict` does."""
        return self.model.predict(table, **options)

    def write(self, folder: Path, *, overwrite: bool = True) -> None:
        with replacing_model(folder, overwrite=overwrite) as (public, private):
            write_part(self.model, public)
            write_metrics(for_sending(self.metrics), render_report, public)
            write_part(self.patients, private, beside=public)
            write_metrics(self.metrics, render_report, private)
            if self.cases:
                self.cases.write(private / CASES)
            write_table(self.out_of_fold, private / OUT_OF_FOLD)
            if self.repeated is not None:
                write_table(self.repeated, private / REPEATS)
            (private / STUDY).write_text(self.study.text(private_folder(folder)), "utf-8")


def write_metrics(
    summary: dict[str, Any], render: Callable[[dict[str, Any]], str], folder: Path
) -> None:
    (folder / METRICS).write_text(to_json(summary), "utf-8")
    (folder / REPORT).write_text(render(summary), "utf-8")
