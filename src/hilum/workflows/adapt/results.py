"""What `adapt` gives back to Python, and how it is written."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from hilum.command import method_with
from hilum.model.folder import replacing_model
from hilum.model.model import Model
from hilum.model.options import PredictOptions
from hilum.model.private import TrainingPatients
from hilum.report.adaptation import describe_adapted, render_adaptation
from hilum.storage import write_part
from hilum.tables.table import TableSource
from hilum.workflows.results import Evaluation, write_metrics


@dataclass(frozen=True, repr=False)
class Adaptation(Evaluation):
    metrics: dict[str, Any]  # type: ignore[assignment]
    model: Model
    metrics_for_sending: dict[str, Any]
    patients: TrainingPatients | None
    """Those whose labels the model has learned from, where they are known."""

    def __repr__(self) -> str:
        return describe_adapted(self.metrics)

    def report(self) -> str:
        return render_adaptation(self.metrics)

    @method_with(PredictOptions)
    def predict(self, table: TableSource, **options: Any) -> pd.DataFrame:
        """Scores new cases, as `Model.predict` does."""
        return self.model.predict(table, **options)

    def write(self, folder: Path, *, overwrite: bool = True) -> None:
        """With no patients known there is no private folder, which `evaluate` then points out."""
        with replacing_model(folder, overwrite=overwrite) as (public, private):
            write_part(self.model, public)
            write_metrics(self.metrics_for_sending, render_adaptation, public)
            if self.patients is not None:
                write_part(self.patients, private, beside=public)
                write_metrics(self.metrics, render_adaptation, private)
