"""The real tasks, found through HILUM_TEST_DATA, and what every benchmark on them shares."""

import os
from pathlib import Path
from typing import Any

from hilum.console import silence
from hilum.validation.setup import Setup
from hilum.workflows.options import TrainOptions

TASKS = {
    "cohen diagnosis": ("cohen/diagnosis.csv", "diagnosis"),
    "cohen icu": ("cohen/icu.csv", "went_icu"),
    "covid-ct": ("covid-ct/cases.csv", "label"),
    "pocus": ("pocus/cases.csv", "label"),
    "nih": ("nih/cases.csv", "label"),
    "ictcf severity": ("ictcf/severity.csv", "Morbidity"),
}


def data_folder() -> Path:
    return Path(os.environ["HILUM_TEST_DATA"]).resolve()


def table_of(task: str) -> Path:
    return data_folder() / TASKS[task][0]


def set_up(task: str, **options: Any) -> tuple[Setup, TrainOptions]:
    chosen = TrainOptions(label=TASKS[task][1], **options)
    with silence():
        return Setup.of(table_of(task), chosen), chosen


def markdown(rows: list[dict[str, Any]]) -> str:
    def line(cells: Any) -> str:
        shown = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
        return "| " + " | ".join(shown) + " |"

    return "\n".join(
        [line(rows[0]), "|---" * len(rows[0]) + "|", *(line(row.values()) for row in rows)]
    )
