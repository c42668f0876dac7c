"""A fast path for late fusion: only the branch whose input changes is scored again."""

import numpy as np

from hilum.attribution.probe import VARIANTS_AT_ONCE, ExplainedCase
from hilum.methods.capabilities import LateFusion


class BranchAblation:
    def __init__(self, case: ExplainedCase, fusion: LateFusion[object]) -> None:
        self._probe, self._fusion = case, fusion
        self._features, present = zip(
            *(branch.features(case.inputs) for branch in fusion.branches), strict=True
        )
        self._present = np.stack(present, axis=1)
        self._as_given = [
            branch.estimates(features)
            for branch, features in zip(fusion.branches, self._features, strict=True)
        ]

    def evidence(self, position: int, features: np.ndarray) -> np.ndarray:
        """How far the log-odds fall with each row of `features` in place of the branch's own."""
        estimates = [[each.repeat(len(features), 0) for each in own] for own in self._as_given]
        estimates[position] = self._fusion.branches[position].estimates(features)
        logits = self._fusion.fuse(estimates, self._present.repeat(len(features), 0))
        calibrated = self._probe.model.scorer.calibration(logits[None]) + self._probe.shift
        return self._probe.as_given - self._probe.score(calibrated)

    def term_evidence(self, position: int, terms: list[str]) -> dict[str, float]:
        """For each known term of the note: its entry is zeroed, and the vector normalised again."""
        vector = self._features[position][0]
        used = np.flatnonzero(vector)
        evidence: dict[str, float] = {}
        for start in range(0, len(used), VARIANTS_AT_ONCE):
            batch = used[start : start + VARIANTS_AT_ONCE]
            lengths = np.sqrt((vector @ vector - vector[batch] ** 2).clip(min=1e-12))
            variants = vector / lengths[:, None]
            variants[np.arange(len(batch)), batch] = 0
            names = (terms[index] for index in batch)
            evidence |= dict(zip(names, self.evidence(position, variants), strict=True))
        return evidence
