"""A trained model: everything that prediction needs, and nothing about any one patient."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self, cast

import numpy as np
import pandas as pd
from pydantic import Field, SerializeAsAny, ValidationInfo, field_validator, model_validator

from hilum.cohort.completeness import chief_gaps, incomplete
from hilum.cohort.schema import Role, Schema
from hilum.command import method_with
from hilum.console import say
from hilum.evaluation.verdict import Verdict
from hilum.methods.inputs import Inputs
from hilum.model.described_inputs import from_moments
from hilum.model.familiarity import Familiarity
from hilum.model.options import PredictOptions
from hilum.model.prediction import UNCHECKED, Prediction
from hilum.model.profile import Profile
from hilum.model.scorer import Scorer
from hilum.options import parse_options
from hilum.parts import Part
from hilum.tables.table import TableSource
from hilum.tasks.class_decision import ClassDecision
from hilum.tasks.classes import Classes
from hilum.tasks.protocol import Decided, Decision, Prevalence, Task, Threshold

NO_INPUT = "No usable input: every column that the model reads is empty or unknown in this row."
_MARKED = (Role.NUMBER, Role.CATEGORY, Role.IMAGE, Role.TEXT)


@dataclass(frozen=True)
class Scores(Decided):
    """One entry per case. Where `errors` is not empty, the probabilities are NaN."""

    unfamiliar: dict[str, np.ndarray]
    incomplete: np.ndarray
    """Whether a case lacks most of what the model relies on."""
    gaps: dict[str, np.ndarray]
    """The inputs that count as unfamiliar because such a case lacks them."""
    errors: np.ndarray

    @property
    def any_unfamiliar(self) -> np.ndarray:
        return np.any([np.zeros(len(self.errors), bool), *self.unfamiliar.values()], axis=0)


class Model(Part):
    version: str
    """Of the release that trained it."""
    settings: dict[str, Any]
    table_schema: Schema
    scorer: Scorer
    familiarity: Familiarity
    decision: SerializeAsAny[Decision]
    profile: Profile | None = None
    """What `adapt` compares another hospital with."""
    adapted: Literal["unlabelled", "labelled"] | None = None
    """What `adapt` had of the target's cases, if it made this model."""
    folder: Path | None = Field(default=None, exclude=True)
    """Where it was opened from or written to."""
    verdict: Verdict | None = Field(default=None, exclude=True)
    """That of the run which made it, while it is in memory. Ask `verdict_of`."""

    @field_validator("decision", mode="before")
    @classmethod
    def _of_its_task(cls, decision: Any, info: ValidationInfo) -> Decision:
        kind = info.data["table_schema"].task.decision
        return kind.model_validate(decision, context=info.context)

    @model_validator(mode="after")
    def _described(self) -> Self:
        """A folder from before inputs were described gets what its contents allow."""
        if not self.table_schema.descriptions:
            older = from_moments(self.table_schema, self.familiarity.fields, self.columns)
            object.__setattr__(self, "table_schema", older)
        return self

    def __repr__(self) -> str:
        facts = ", ".join(f"{key} {value}" for key, value in self.task.describe().items() if value)
        return f"<hilum model, {self.scorer.method}: {facts}>"

    __str__ = __repr__

    @property
    def task(self) -> Task:
        return self.table_schema.task

    @property
    def classes(self) -> tuple[str, ...]:
        return Classes.required(self.task, "`classes`").classes

    def class_decision(self, feature: str) -> ClassDecision:
        """For a feature that serves only classes."""
        Classes.required(self.task, feature)
        return cast(ClassDecision, self.decision)

    def at_threshold(self, threshold: Threshold | None) -> Self:
        if threshold is None:
            return self
        return self.model_copy(
            update={"decision": self.decision.at_threshold(self.task, threshold)}
        )

    def with_decision(self, **changes: Any) -> Self:
        return self.model_copy(update={"decision": self.decision.model_copy(update=changes)})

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
        model = self.at_threshold(chosen.threshold)

        def answer(inputs: Inputs) -> pd.DataFrame:
            return model.answers(model.score(inputs, chosen.coverage, chosen.prevalence))

        prediction = Prediction(table, chosen, self.table_schema, answer)
        if self.adapted == "unlabelled":
            say(UNCHECKED)
        return prediction

    def score(
        self, raw: Inputs, coverage: float | None = None, prevalence: Prevalence | None = None
    ) -> Scores:
        inputs = self.scorer.prepared(raw)
        calibrated = self.scorer.probabilities(inputs)
        decided = self.decision.decide(self.task, calibrated, coverage, prevalence)
        unfamiliar = self.familiarity.unfamiliar(
            inputs, self.scorer.predictor.frozen_image_encoder()
        )
        lacking = incomplete(raw.cohort, self.table_schema)
        if self.table_schema.usual_lack is None:  # an older folder
            more = self.familiarity.far_numbers(inputs.cohort)
        else:
            more = chief_gaps(raw.cohort, self.table_schema, lacking)
        for marks in (raw.cohort.unfamiliar, more):
            unfamiliar |= {name: unfamiliar.get(name, False) | each for name, each in marks.items()}
        # In one order, whichever marks a batch happens to hold.
        names = (name for role in _MARKED for name in self.table_schema.names(role))
        unfamiliar = {name: unfamiliar[name] for name in names if name in unfamiliar}
        filled = raw.cohort.filled() if lacking.any() else {}
        gaps = {
            name: unfamiliar[name] & lacking & ~filled[name]
            for name in filled
            if name in unfamiliar
        }
        errors = self._errors(raw)
        decided.probabilities[errors != ""] = np.nan
        return Scores(
            **vars(decided), unfamiliar=unfamiliar, incomplete=lacking, gaps=gaps, errors=errors
        )

    def answers(self, scores: Scores) -> pd.DataFrame:
        """The columns that `predict` writes and the server answers with."""
        scored = scores.errors == ""
        columns = np.array(list(scores.unfamiliar), dtype=object)
        flags = (
            np.array(list(scores.unfamiliar.values()), bool).reshape(len(columns), len(scored)).T
        )
        flags &= scored[:, None]
        return pd.DataFrame(
            {
                **self.task.estimate_columns(scores.probabilities, scores.predictions),
                **self.task.set_columns(scores, scored),
                "unfamiliar": flags.any(axis=1),
                "unfamiliar_inputs": ["|".join(columns[row]) for row in flags],
                "incomplete": scores.incomplete & scored,
                "error": scores.errors,
            }
        )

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
        # A model whose every input leaked knows only the class prevalences, and still answers.
        read = [usable[name] for name in self.columns or usable]
        errors[(errors == "") & ~np.any(read, axis=0)] = NO_INPUT
        return errors
