"""The target's table: its cases, and apart from them any labels that it has."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hilum.adaptation.labelled import check_labels, next_to_label
from hilum.adaptation.target import check_size
from hilum.checks.survey import survey_images
from hilum.cohort.cases import Cohort
from hilum.cohort.load import read_new
from hilum.cohort.schema import Schema
from hilum.console import say
from hilum.errors import HilumError
from hilum.features.image_store import ImageStore
from hilum.model.model import Scores
from hilum.model.private import TrainingPatients
from hilum.privacy import count_patients
from hilum.tables.headers import match_headers
from hilum.tables.table import TableSource
from hilum.workflows.adapt.options import AdaptOptions

FEWEST_MORE = 20
"""Patients. Fewer labels than this would change little."""


@dataclass(frozen=True)
class TargetTable:
    cohort: Cohort
    """Read without its label column."""
    labels: np.ndarray

    @classmethod
    def read(cls, table: TableSource, schema: Schema, options: AdaptOptions) -> Self:
        """A target that cannot be adapted on fails here, before the long work."""
        reading = read_new(table, schema, options)
        cohort, notices = reading.cohort, reading.notices
        labels = cohort.labels
        has_labels = match_headers({schema.task.label}, reading.table.columns)
        if has_labels or reading.table.from_folders or options.use_labels:
            try:
                labelled = read_new(table, schema, options, labelled=True)
                labels, notices = labelled.cohort.labels, labelled.notices
            except HilumError as error:
                if options.use_labels:
                    raise
                notices.append(f"The target's labels were not read. {error}")
        for notice in notices:
            say(notice)
        check_size(cohort.groups)
        if options.use_labels:
            check_labels(schema.task.strata(labels), cohort.groups)
        return cls(cohort, labels)

    def labelled(
        self, scored: np.ndarray, trained: TrainingPatients | None, image_store: ImageStore
    ) -> Cohort:
        """The `scored` cases with their labels, less those of patients who were in training."""
        cohort = replace(self.cohort, labels=self.labels).take(scored)
        known = cohort.labelled
        if trained is None or not known.any():
            return cohort
        seen = trained.share_a_picture(len(cohort), survey_images(cohort, image_store))
        seen |= trained.share_a_record(cohort, image_store) | trained.share_an_id(cohort)[1]
        seen = np.isin(cohort.groups, cohort.groups[seen])
        if count := count_patients(cohort.groups[seen & known]):
            say(f"Left out the labels of {count} patients who were in training.")
        return replace(cohort, labels=np.where(seen[:, None], np.nan, cohort.labels))

    def to_label(
        self, scored: np.ndarray, scores: Scores, total: int, seed: int
    ) -> list[dict[str, Any]]:
        """The patients to label next, towards `total`. `scores` are those of the `scored` cases."""
        cohort = replace(self.cohort, labels=self.labels).take(scored)
        count = max(total - count_patients(cohort.groups[cohort.labelled]), FEWEST_MORE)
        chosen = next_to_label(scores.probabilities, cohort.groups, cohort.labelled, count, seed)
        return [
            {"patient": cohort.patients[cases[0]], "rows": cohort.lines[cases].tolist()}
            for cases in chosen
        ]


def with_patients(
    trained: TrainingPatients | None, cohort: Cohort, image_store: ImageStore
) -> TrainingPatients:
    """`trained`, and the patients of `cohort` too."""
    new = TrainingPatients.of(cohort, image_store, survey_images(cohort, image_store))
    if trained is None:
        return new
    columns = list(enumerate((each, name) for each in (trained, new) for name in each.fingerprints))
    return TrainingPatients(
        ids=sorted({*trained.ids, *new.ids}),
        other_ids={
            name: sorted({*trained.other_ids.get(name, ()), *new.other_ids.get(name, ())})
            for name in trained.other_ids | new.other_ids
        },
        records=np.union1d(trained.records, new.records),
        fingerprints={str(at): each.fingerprints[name] for at, (each, name) in columns},
        miniatures={
            str(at): each.miniatures[name]
            for at, (each, name) in columns
            if name in each.miniatures
        },
        mean_fingerprints=trained.mean_fingerprints + new.mean_fingerprints,
    )
