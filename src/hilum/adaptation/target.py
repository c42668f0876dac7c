"""The target's cases as a model sees them, with no labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hilum.adaptation.sites import Distance, distances
from hilum.errors import HilumError
from hilum.methods.inputs import Inputs
from hilum.model.model import Model
from hilum.model.profile import Description, Profile, describe, map_dots, mean_distances
from hilum.privacy import count_patients

MIN_TARGET_CASES, MIN_TARGET_PATIENTS = 20, 10


@dataclass(frozen=True)
class Target:
    """Only the cases that the model can score."""

    model: Model
    profile: Profile
    scored: np.ndarray
    """Which rows of the table they are."""
    inputs: Inputs
    """Prepared."""
    logits: np.ndarray
    """Calibrated."""
    descriptions: dict[str, Description]
    distances: dict[str, Distance]

    @classmethod
    def of(cls, model: Model, raw: Inputs) -> Self:
        if model.profile is None:
            raise HilumError("This model holds no profile of its hospital. Train it again.")
        scorer = model.scorer
        scored = model.score(raw).errors == ""
        check_size(raw.cohort.groups[scored])
        inputs = scorer.prepared(raw.take(scored))
        logits = scorer.calibration(scorer.predictor.logits(inputs)[None])
        encoder = scorer.predictor.frozen_image_encoder()
        descriptions = describe(inputs, model.familiarity, encoder, model.columns)
        apart = distances(model.profile, descriptions, inputs.cohort.groups)
        return cls(model, model.profile, scored, inputs, logits, descriptions, apart)

    @property
    def groups(self) -> np.ndarray:
        return self.inputs.cohort.groups

    def dots(self, probabilities: np.ndarray) -> np.ndarray:
        """These cases on the map that holds the profile's dots."""
        away = mean_distances(self.profile.inputs, self.descriptions, len(self.inputs))
        return map_dots(probabilities, away, self.groups, self.model.table_schema.task)


def large_enough(groups: np.ndarray) -> bool:
    return len(groups) >= MIN_TARGET_CASES and count_patients(groups) >= MIN_TARGET_PATIENTS


def check_size(groups: np.ndarray) -> None:
    if not large_enough(groups):
        raise HilumError(
            f"The target is too small to adapt on. It needs at least {MIN_TARGET_CASES} cases that "
            f"can be scored, from at least {MIN_TARGET_PATIENTS} patients, and has {len(groups)} "
            f"from {count_patients(groups)}. Add cases; they need no labels."
        )
