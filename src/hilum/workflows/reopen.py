"""The options and the analysed cases of a finished study, from its private folder."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from hilum.cohort.cases import Cohort
from hilum.cohort.load import Reading, read_training
from hilum.errors import HilumError
from hilum.model.folder import OUT_OF_FOLD, STUDY, private_folder
from hilum.options import PathLike, parse_options
from hilum.tables.table import TableSource
from hilum.workflows.options import TrainOptions
from hilum.workflows.study_record import SavedStudy, StudyRecord, TableRecord


@dataclass(frozen=True)
class ReopenedStudy:
    options: TrainOptions
    record: StudyRecord
    reading: Reading
    """The whole table, and the flow of cases."""
    cohort: Cohort
    """In the table's order, before masking and dropping. Its groups are those of the folds."""
    out_of_fold: pd.DataFrame
    """A row for each case of `cohort`."""


def reopen_study(model: PathLike, table: TableSource | None = None) -> ReopenedStudy:
    """Reads the table again, and opens no image. `table` is for a DataFrame or a moved file."""
    private = private_folder(Path(model))
    if (saved := SavedStudy.read(private / STUDY)) is None:
        raise HilumError(
            f"{private} has no readable {STUDY}. `train` writes one: train the model again, and "
            "keep its private folder beside it."
        )
    options = parse_options(TrainOptions, saved.chosen())
    source = saved.record.table.located(private / STUDY) if table is None else table
    reading = read_training(source, options)
    if TableRecord.of(source, reading.table).sha256 != saved.record.table.sha256:
        raise HilumError(
            f"{reading.table.name} has changed since the model was trained on {saved.record.date}. "
            f"Restore it, or train again with --config {private / STUDY}."
        )
    try:
        scored = pd.read_csv(private / OUT_OF_FOLD, dtype={"patient": str}, encoding="utf-8-sig")
        same = np.array_equal(scored["row"], reading.cohort.lines) and "group" in scored
    except (OSError, ValueError, KeyError) as error:
        raise HilumError(f"{private / OUT_OF_FOLD} cannot be read: {error}.") from error
    if not same:
        raise HilumError(
            f"The cases of {reading.table.name} are not those in {private / OUT_OF_FOLD}. Train "
            f"again with --config {private / STUDY}."
        )
    cohort = replace(reading.cohort, groups=scored["group"].to_numpy() - 1)
    return ReopenedStudy(options, saved.record, reading, cohort, scored)
