"""Fitting a detector of a small lesion in clips and volumes, from labels of whole cases.

A few patches among ten thousand give a network too weak a gradient. So each case's most unusual
patches are searched for one that has close matches in the positive cases and not in the others
(Singh, Gupta and Efros, "Unsupervised discovery of mid-level discriminative patches", 2012). The
detector is a linear discriminant between those matches and the best matches in the other cases,
such as vessels that look like a nodule. The two are improved in turns (hard negative mining).
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from hilum.imaging.sampling import evenly
from hilum.methods.auto.experts import ExpertData
from hilum.methods.auto.local_head import Detector, Patches
from hilum.methods.auto.patch_data import sample_frames, score_basis
from hilum.privacy import enough_patients

CASES_SEARCHED, UNUSUAL_PATCHES, CANDIDATES = 256, 256, 2048
FOLDS, REFINEMENTS = 5, 5
RIDGE = 0.1
"""Added to the second moments of the hard negatives, which are of length one."""
SHARPNESS = 4.0
"""In units of the deviation of a patch's score. It makes the pooling nearly a maximum."""


class Search:
    """All that needs no label, done once for every fold."""

    def __init__(self, unusual: np.ndarray, groups: np.ndarray) -> None:
        """`unusual` is [cases, patches, width], of length one, the most unusual first."""
        self._unusual, self._groups = unusual, groups
        each = min(CANDIDATES // len(unusual), unusual.shape[1])
        self._candidates = unusual[:, :each].reshape(-1, unusual.shape[2])
        self._case = np.arange(len(unusual)).repeat(each)
        self._matches = np.array([(self._candidates @ own.T).max(axis=1) for own in unusual]).T

    def direction(self, cases: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        """[width], from the `residuals` of `cases`, a mask. Zero with too few positives."""
        positive = cases & (residuals > 0)
        if not enough_patients(self._groups[positive]):
            return np.zeros(self._unusual.shape[2], np.float32)
        offered = np.flatnonzero(positive[self._case])
        # A patch always matches its own patient.
        others = cases & (self._groups[self._case[offered], None] != self._groups)
        matches = self._matches[offered]
        matches = matches - matches.mean(axis=1, keepdims=True, where=others)
        start = self._candidates[offered[(matches * others @ residuals).argmax()]]
        return self._refined(start, positive, cases & ~positive, residuals)

    def _refined(
        self, direction: np.ndarray, positive: np.ndarray, negative: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        unusual, groups = self._unusual, self._groups[positive]
        # A positive case is searched without its patient's matches, or a wrong one would stay.
        others = (groups[:, None] != groups).astype(np.float32)
        directions = np.tile(direction, (len(unusual), 1))
        hard = np.zeros(unusual.shape[:2], bool)
        ridge = RIDGE * np.eye(len(direction), dtype=np.float32)
        for _ in range(REFINEMENTS):
            best = (unusual @ directions[..., None])[..., 0].argmax(axis=1)
            hard[negative, best[negative]] = True
            negatives = unusual[hard]
            moments = negatives.T @ negatives / max(int(negative.sum()), 1)
            matches = unusual[positive, best[positive]] * weights[positive, None].astype(np.float32)
            parts = np.linalg.solve(moments + ridge, matches.T).T
            directions[:] = direction = parts.sum(axis=0)
            directions[positive] = others @ parts
        return direction / max(np.linalg.norm(direction), 1e-12)


def fit_detector(
    cases: Sequence[Patches], data: ExpertData, seed: int
) -> tuple[Detector, np.ndarray, np.ndarray]:
    """The detector, each case's centred scores out of fold, and a weight for each score.

    Most classes have no lesion of their own, and their score is then noise.
    """
    usual, deviations = sample_frames(cases)
    variances, axes = np.linalg.eigh(deviations.T @ deviations / len(deviations))
    whitening = axes / np.sqrt(variances.clip(min=0) + 1e-3 * variances.mean() + 1e-12)
    # In the order of their strata, so that the search gets its part of a rare class.
    order = np.argsort(data.task.strata(data.labels), kind="stable")
    searched = order[evenly(len(cases), CASES_SEARCHED)]
    count = min(UNUSUAL_PATCHES, len(usual) * min(len(cases[at][1]) for at in searched))
    unusual = np.array([_unusual(cases[at], usual, whitening, count) for at in searched])
    search, folds = Search(unusual, data.groups[searched]), data.folds(FOLDS, seed)
    residuals = np.nan_to_num(data.targets - data.prior) @ score_basis(data.task).T
    residuals *= data.weights[:, None]

    def detector(learned: np.ndarray) -> Detector:
        directions = [search.direction(learned[searched], own) for own in residuals[searched].T]
        weights = whitening @ np.transpose(directions)
        return Detector(weights=weights, offset=-usual @ weights, sharpness=SHARPNESS)

    held_out = np.zeros((len(cases), residuals.shape[1]))
    for fold in np.unique(folds):
        held_out[folds == fold] = detector(folds != fold)(compress(cases, folds == fold))
    held_out -= held_out.mean(axis=0)
    lengths = [np.linalg.norm(each, axis=0).clip(min=1e-12) for each in (held_out, residuals)]
    correlations = (held_out * residuals).sum(axis=0) / lengths[0] / lengths[1]
    weights = correlations.clip(min=0) ** 2 * np.sqrt(len(cases)) / lengths[0]
    return detector(np.ones(len(cases), bool)), held_out, weights


def _unusual(case: Patches, usual: np.ndarray, whitening: np.ndarray, count: int) -> np.ndarray:
    """The patches with the largest Mahalanobis distance, whitened and of length one."""
    patches, steps = case
    whitened = (patches * steps[:, None, None] - usual).reshape(-1, len(whitening)) @ whitening
    lengths = np.sqrt(np.vecdot(whitened, whitened)).clip(min=1e-12)
    first = np.argsort(-lengths, kind="stable")[:count]
    return whitened[first] / lengths[first, None]
