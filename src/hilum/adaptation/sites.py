"""How far the target lies from the training hospital, by each input and by the model's scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hilum.model.profile import Description, InputProfile, Profile
from hilum.privacy import enough_patients

MOVED, MOVED_IF_WIDE, WIDE = 1.75, 1.4, 100
"""An input has shifted at this multiple of the distance expected by chance. The limit is lower
with over `WIDE` features, where that distance varies less."""
MIN_DISTANCE = 0.1
SCORE_ERRORS, MIN_SCORE_SHIFT = 3.0, 0.5
"""Scores have shifted if their mean is off by both these: standard errors, standard deviations."""


@dataclass(frozen=True)
class Distance:
    between_sites: float
    """From the target's mean to the nearest mixture of the source's classes, in deviations."""
    by_chance: float
    between_classes: float
    beyond: float
    """The share of the target's cases that lie further out than nine in ten of the source's."""
    moved: bool

    @classmethod
    def of(cls, profile: InputProfile, features: np.ndarray, groups: np.ndarray) -> Self:
        from scipy.optimize import nnls

        centres, mean = profile.centres, profile.standardised(features).mean(axis=0)
        # A heavily weighted last equation makes the mixture's weights add up to one.
        heavy = 100 * np.sqrt(len(mean))
        equations = np.vstack([centres.T, np.full(len(centres), heavy)])
        shares = nnls(equations, np.append(mean, heavy))[0]
        between_sites = float(np.sqrt(np.square(mean - shares @ centres).mean()))
        by_chance = _sampling_variance(groups, profile.patients) ** 0.5
        limit = by_chance * (MOVED_IF_WIDE if len(mean) > WIDE else MOVED)
        return cls(
            between_sites=between_sites,
            by_chance=by_chance,
            moved=between_sites > max(limit, MIN_DISTANCE),
            between_classes=float(np.sqrt(np.square(centres[:, None] - centres).mean(2).max())),
            beyond=float((profile.distances(features) > profile.far).mean()),
        )

    @property
    def foreign(self) -> bool:
        """The model has seen few such cases, so even its ranking may be wrong."""
        return self.moved and self.beyond > 0.5


def distances(
    profile: Profile, descriptions: dict[str, Description], groups: np.ndarray
) -> dict[str, Distance]:
    """For each input that enough of the target's patients have."""
    return {
        name: Distance.of(profile.inputs[name], features[has], groups[has])
        for name, (features, has) in descriptions.items()
        if name in profile.inputs and enough_patients(groups[has])
    }


class ScoreSpace:
    """Coordinates for logits in which each class of the source has a deviation of about 1."""

    def __init__(self, profile: Profile) -> None:
        classes = len(profile.score_centres)
        # Adding a constant to all logits changes nothing, so one direction is left out.
        contrasts = np.linalg.eigh(np.eye(classes) - 1 / classes)[1][:, 1:]
        variances, axes = np.linalg.eigh(contrasts.T @ profile.score_covariance @ contrasts)
        self._axes = contrasts @ axes / np.sqrt(variances.clip(min=0.05 * variances.max() + 1e-6))
        self._patients = profile.patients
        self.centres = self(profile.score_centres)

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        return logits @ self._axes

    def displaced(self, logits: np.ndarray, shares: np.ndarray, groups: np.ndarray) -> bool:
        """Whether the scores lie elsewhere than the source's would with these class shares."""
        points = self(logits)
        shift = np.linalg.norm(points.mean(axis=0) - shares @ self.centres)
        error = np.sqrt(points.var(axis=0).sum() * _sampling_variance(groups, self._patients))
        return bool(shift > max(SCORE_ERRORS * error, MIN_SCORE_SHIFT))


def shares_differ(
    shares: np.ndarray, trained: np.ndarray, groups: np.ndarray, source_patients: int
) -> bool:
    error = np.sqrt(trained * (1 - trained) * _sampling_variance(groups, source_patients))
    return bool((np.abs(shares - trained) > SCORE_ERRORS * error).any())


def _sampling_variance(groups: np.ndarray, source_patients: int) -> float:
    """The variance of the difference between two means, if a patient's cases were all alike."""
    cases = np.unique(groups, return_counts=True)[1]
    return float(np.square(cases / cases.sum()).sum() + 1 / source_patients)
