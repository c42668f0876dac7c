"""What `adapt` gives back to Python, and how it is written."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from hilum.cohort.table import TableSource
from hilum.files import replacing, to_json
from hilum.model.folder import METRICS, REPORT, private_folder
from hilum.model.model import Model
from hilum.model.private import TrainingPatients
from hilum.report.adaptation import describe_adapted, render_adaptation
from hilum.storage import write_part
from hilum.workflows.results import Evaluation


@dataclass(frozen=True, repr=False)
class Adaptation(Evaluation):
    model: Model
    metrics_for_sending: dict[str, Any]
    patients: TrainingPatients | None
    """Those whose labels the model has learned from, where they are known."""

    def __repr__(self) -> str:
        return describe_adapted(self.metrics)

    def report(self) -> str:
        return render_adaptation(self.metrics)

    def predict(self, table: TableSource, **options: Any) -> pd.DataFrame:
        return self.model.predict(table, **options)

    def write(self, folder: Path) -> None:
        """With no patients known there is no private folder, which `evaluate` then points out."""
        with replacing(folder.resolve()) as public:
            _write(self.model, self.metrics_for_sending, public)
            if self.patients is None:
                shutil.rmtree(private_folder(folder), ignore_errors=True)
                return
            with replacing(private_folder(folder)) as private:
                _write(self.patients, self.metrics, private)
                private.chmod(0o700)


def _write(part: Model | TrainingPatients, summary: dict[str, Any], folder: Path) -> None:
    write_part(part, folder)
    (folder / METRICS).write_text(to_json(summary), "utf-8")
    (folder / REPORT).write_text(render_adaptation(summary), "utf-8")
