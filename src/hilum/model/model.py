"""A trained model: everything that prediction needs, and nothing about any one patient."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from hilum.cohort.cases import Cohort
from hilum.cohort.schema import Schema
from hilum.command import method_with
from hilum.console import say
from hilum.methods.inputs import Inputs
from hilum.model.familiarity import Familiarity
from hilum.model.options import PredictOptions
from hilum.model.prediction import UNCHECKED, Prediction, Unseen
from hilum.model.profile import Profile
from hilum.model.scorer import Scorer
from hilum.options import parse_options
from hilum.parts import Array, Part
from hilum.tables.table import TableSource
from hilum.tasks.conformal import Conformal
from hilum.tasks.operating_point import OperatingPoint, Prevalence, at_shares, expected_shares

NO_INPUT = "No usable input: every column that the model reads is empty or unknown in this row."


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

    @method_with(PredictOptions)
    def predict(self, table: TableSource, **options: Any) -> pd.DataFrame:
        """Scores new cases.

        Parameters
        ----------
        table
            A file, a DataFrame, or a folder with one subfolder of images per class.

        Returns
        -------
        pandas.DataFrame
            One row per row of `table`, in order. `error` says why a row was not scored.

        Examples
        --------
        >>> model = hilum.load("model")
        >>> set(model.predict("new.csv")["prediction"]) <= set(model.classes)
        True
        >>> model.predict("missing.csv")
        Traceback (most recent call last):
        hilum.errors.HilumError: ...missing.csv...
        """
        return pd.concat(self.prediction(table, options).answers(bar=True))

    @method_with(PredictOptions)
    def predict_parts(self, table: TableSource, **options: Any) -> Iterator[pd.DataFrame]:
        """Scores new cases a part at a time, with constant memory use.

        Parameters
        ----------
        table
            A file, a DataFrame, or a folder with one subfolder of images per class.

        Returns
        -------
        Iterator[pandas.DataFrame]
            The rows of `predict`. A fault in the table raises before the first part.

        Examples
        --------
        >>> model = hilum.load("model")
        >>> sum(int((part["error"] != "").sum()) for part in model.predict_parts("new.csv"))
        0
        >>> model.predict_parts("missing.csv")
        Traceback (most recent call last):
        hilum.errors.HilumError: ...missing.csv...
        """
        return self.prediction(table, options).answers()

    def prediction(self, table: TableSource, options: dict[str, Any]) -> Prediction:
        """Checks the options and the whole table, and scores nothing yet."""
        chosen = parse_options(PredictOptions, options)

        def answer(inputs: Inputs) -> pd.DataFrame:
            return self.answers(self.score(inputs, chosen.coverage, chosen.prevalence))

        unseen = Unseen(self.familiarity.fields.levels)
        prediction = Prediction(table, chosen, self.table_schema, unseen, answer)
        if self.adapted == "unlabelled":
            say(UNCHECKED)
        return prediction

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
        unseen = Unseen(self.familiarity.fields.levels)
        unseen.add(cohort)
        return unseen.notices()

    def _errors(self, raw: Inputs) -> np.ndarray:
        cohort = raw.cohort
        errors = cohort.errors.astype(object)
        for column, sources in cohort.images.items():
            for case, source in enumerate(sources):
                if not errors[case] and (failure := raw.image_store.failure(source)):
                    errors[case] = f"Column {column!r}: {failure}"
        usable = cohort.filled()
        for name, levels in self.familiarity.fields.levels.items():
            usable[name] = np.isin(cohort.categories[name], levels)
        # A model whose every input leaked knows only the class shares, and still answers.
        read = [usable[name] for name in self.columns or usable]
        errors[(errors == "") & ~np.any(read, axis=0)] = NO_INPUT
        return errors
