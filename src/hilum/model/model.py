"""A trained model: everything that prediction needs, and nothing about any one patient."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from hilum.cohort.cases import Cohort
from hilum.cohort.headers import AN_ID, reason_to_ignore
from hilum.cohort.load import read_new
from hilum.cohort.schema import Role, Schema
from hilum.cohort.table import Table, TableSource
from hilum.console import say
from hilum.methods.inputs import Inputs
from hilum.model.conformal import Conformal
from hilum.model.decision import OperatingPoint, Prevalence, at_shares, expected_shares
from hilum.model.familiarity import Familiarity
from hilum.model.options import PredictOptions
from hilum.model.profile import Profile
from hilum.model.scorer import Scorer
from hilum.options import parse_options
from hilum.parts import Array, Part

CASES_AT_ONCE = 2048
NO_INPUT = "No usable input: every column that the model reads is empty or unknown in this row."
UNCHECKED = (
    "This model was adapted without labels, so its probabilities are unchecked and every "
    "prediction set holds all classes. `hilum adapt --use-labels` gives sets for this hospital."
)


@dataclass(frozen=True)
class Scores:
    """One entry per case. Where `errors` is not empty, the probabilities are NaN."""

    probabilities: np.ndarray
    predictions: np.ndarray
    sets: np.ndarray
    unfamiliar: dict[str, np.ndarray]
    errors: np.ndarray


class Model(Part):
    version: str
    """Of the release that trained it."""
    settings: dict[str, Any]
    table_schema: Schema
    scorer: Scorer
    familiarity: Familiarity
    conformal: Conformal
    coverage: float
    operating_point: OperatingPoint | None = None
    trained_shares: Array
    expected_shares: Array | None = None
    """The classes' shares in the population that the probabilities are corrected for."""
    profile: Profile | None = None
    """What `adapt` compares another hospital with."""
    adapted: Literal["unlabelled", "labelled"] | None = None
    """What `adapt` had of the target's cases, if it made this model."""
    folder: Path | None = Field(default=None, exclude=True)
    """Where it was opened from or written to."""

    def __repr__(self) -> str:
        task = self.table_schema.task
        return f"<hilum model of {task.label!r}: {self.scorer.method}, classes {task.classes}>"

    __str__ = __repr__

    @property
    def classes(self) -> tuple[str, ...]:
        return self.table_schema.task.classes

    @property
    def columns(self) -> list[str]:
        """The input columns that it reads."""
        return self.scorer.predictor.columns()

    def predict(self, table: TableSource, **options: Any) -> pd.DataFrame:
        """One row per row of `table`, in order. The options are those of `hilum predict`."""
        chosen = parse_options(PredictOptions, options)
        reading = read_new(table, self.table_schema, chosen)
        for notice in (*reading.notices, *self.unseen_values(reading.cohort)):
            say(notice)
        if self.adapted == "unlabelled":
            say(UNCHECKED)
        cohort = reading.cohort
        parts = np.array_split(np.arange(len(cohort)), len(cohort) // CASES_AT_ONCE + 1)
        answers = [
            self.answers(self.score(Inputs(cohort.take(part)), chosen.coverage, chosen.prevalence))
            for part in parts
        ]
        frame = pd.concat(answers, ignore_index=True)
        identifiers = row_identifiers(reading.table, self.table_schema)
        frame = pd.concat([identifiers.drop(columns=frame.columns, errors="ignore"), frame], axis=1)
        return frame.set_index(table.index) if isinstance(table, pd.DataFrame) else frame

    def score(
        self, raw: Inputs, coverage: float | None = None, prevalence: Prevalence | None = None
    ) -> Scores:
        expected = self.expected_shares
        if prevalence is not None:
            expected = expected_shares(prevalence, self.table_schema.task, self.trained_shares)
        inputs = self.scorer.prepared(raw)
        calibrated = self.scorer.probabilities(inputs)
        # Sets and operating points hold per class, so they use the uncorrected probabilities.
        sets = self.conformal.sets(calibrated, self.coverage if coverage is None else coverage)
        probabilities = calibrated
        if expected is not None:
            probabilities = at_shares(calibrated, self.trained_shares, expected)
        point = self.operating_point
        predictions = point.decide(calibrated) if point else probabilities.argmax(axis=1)
        unfamiliar = self.familiarity.unfamiliar(
            inputs, self.scorer.predictor.frozen_image_encoder()
        )
        errors = self._errors(raw)
        probabilities[errors != ""] = np.nan
        return Scores(probabilities, predictions, sets, unfamiliar, errors)

    def answers(self, scores: Scores) -> pd.DataFrame:
        """The columns that `predict` writes and the server answers with."""
        classes = np.array(self.classes, dtype=object)
        scored = scores.errors == ""
        columns = np.array(list(scores.unfamiliar), dtype=object)
        flags = (
            np.array(list(scores.unfamiliar.values()), bool).reshape(len(columns), len(scored)).T
        )
        flags &= scored[:, None]
        return pd.DataFrame(
            {
                "prediction": np.where(scored, classes[scores.predictions], np.array(None)),
                **{f"p_{name}": p for name, p in zip(classes, scores.probabilities.T, strict=True)},
                "prediction_set": ["|".join(classes[row]) for row in scores.sets & scored[:, None]],
                "unfamiliar": flags.any(axis=1),
                "unfamiliar_inputs": ["|".join(columns[row]) for row in flags],
                "error": scores.errors,
            }
        )

    def unseen_values(self, cohort: Cohort) -> list[str]:
        """A notice per category column with values that the model does not know."""
        notices = []
        for name, levels in self.familiarity.fields.levels.items():
            cells = cohort.categories[name]
            if len(unseen := cells[~np.isin(cells, ["", *levels])]):
                examples = ", ".join(map(repr, pd.unique(unseen)[:5].tolist()))
                notices.append(
                    f"Column {name!r}: {len(unseen)} of {len(cells)} values were unseen or rare in "
                    f"training ({examples}), and count as missing."
                )
        return notices

    def _errors(self, raw: Inputs) -> np.ndarray:
        cohort = raw.cohort
        errors = cohort.errors.astype(object)
        for column, sources in cohort.images.items():
            for case, source in enumerate(sources):
                if not errors[case] and (failure := raw.gallery.failure(source)):
                    errors[case] = f"Column {column!r}: {failure}"
        usable = cohort.filled()
        for name, levels in self.familiarity.fields.levels.items():
            usable[name] = np.isin(cohort.categories[name], levels)
        # A model whose every input leaked knows only the class shares, and still answers.
        read = [usable[name] for name in self.columns or usable]
        errors[(errors == "") & ~np.any(read, axis=0)] = NO_INPUT
        return errors


def row_identifiers(table: Table, schema: Schema) -> pd.DataFrame:
    """The ids and image paths, as they were typed, so that an answer can be traced to its row."""
    known = {table.find(name) for name in schema.names(Role.PATIENT, Role.IMAGE)}
    headers = [name for name in table.columns if name in known or reason_to_ignore(name) == AN_ID]
    return pd.DataFrame({name: table.columns[name].fill_null("").to_pandas() for name in headers})
