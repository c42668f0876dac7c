"""Cases to calibrated probabilities: all that is fitted inside one fold."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import Field, SerializeAsAny, ValidationInfo, field_validator

from hilum.errors import HilumError
from hilum.imaging.sampling import Sampling
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Fitted, Predictor
from hilum.methods.refitted import predictor_of
from hilum.methods.stacking import Stacking
from hilum.parts import Part
from hilum.prepare.blanking import Blanking
from hilum.prepare.preparation import Preparation
from hilum.privacy import count_patients
from hilum.tasks.protocol import Task

CALIBRATION_PENALTY = 2.0


class Scorer(Part):
    method: str
    preparation: Preparation
    blanking: dict[str, Blanking]
    sampling: Sampling = Sampling()
    predictor: SerializeAsAny[Predictor]
    calibration: Stacking
    """A temperature, and an offset per class."""
    from_folder: bool = Field(default=False, exclude=True)

    @field_validator("predictor", mode="before")
    @classmethod
    def _of_its_method(cls, predictor: Any, info: ValidationInfo) -> Predictor:
        return predictor_of(info.data["method"], predictor, info.context)

    @classmethod
    def calibrated(
        cls, method: str, preparation: Preparation, inputs: Inputs, labels: np.ndarray, fit: Fitted
    ) -> Self:
        return cls(
            method=method,
            preparation=preparation,
            blanking=inputs.blanking,
            sampling=inputs.image_store.sampling,
            predictor=fit.predictor,
            calibration=fit_calibration(
                inputs.cohort.task, fit.held_out, labels, inputs.cohort.groups
            ),
        )

    def prepared(self, raw: Inputs) -> Inputs:
        """Notes masked, leaking columns dropped, frames sampled and blanked, as in training."""
        with self._doubting_the_folder():
            cohort = self.preparation.apply(raw.cohort)
            store = raw.image_store.sampled(self.sampling)
            return replace(raw, cohort=cohort, image_store=store, blanking=self.blanking)

    def probabilities(self, prepared: Inputs) -> np.ndarray:
        with self._doubting_the_folder():
            logits = self.predictor.logits(prepared)
            if logits.shape != (len(prepared), prepared.outputs):
                raise ValueError(f"The logits have the shape {logits.shape}.")
            probabilities = self.from_logits(logits, prepared.cohort.task)
            if self.from_folder and np.isnan(probabilities).any():
                raise FloatingPointError("Some probabilities are not numbers.")
            return probabilities

    def from_logits(self, logits: np.ndarray, task: Task) -> np.ndarray:
        return task.link(self.calibration(logits[None]))

    @contextmanager
    def _doubting_the_folder(self) -> Iterator[None]:
        """Whether a network fits its weights and its inputs shows only when it runs."""
        try:
            yield
        except Exception as error:
            if not self.from_folder or isinstance(error, HilumError | MemoryError | OSError):
                raise
            # The error's own words may quote a patient's data.
            raise HilumError(
                f"The model failed on these cases ({type(error).__name__}). If its folder was "
                "edited, copy or train it again. If not, report this as a fault in hilum."
            ) from error


def fit_calibration(
    task: Task, logits: np.ndarray, labels: np.ndarray, groups: np.ndarray
) -> Stacking:
    """On the rows of `logits` that are not NaN. Few patients change them little."""
    unchanged = Stacking.uniform(task, 1, 1, np.zeros(task.outputs))
    known = ~np.isnan(logits).any(axis=1)
    if not known.any():
        return unchanged
    weights = np.full(known.sum(), count_patients(groups[known]) / known.sum())
    return unchanged.refitted(
        logits[None, known], task.encoded(labels[known]), weights, CALIBRATION_PENALTY, task.link
    )
