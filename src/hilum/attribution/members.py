"""A quick path for a predictor made of members: only the one that changes is scored again."""

from typing import Any

import numpy as np

from hilum.attribution.probe import VARIANTS_AT_ONCE, Probe, log_odds
from hilum.prepare.vocabulary import Vocabulary


class Members:
    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        predictor: Any = probe.model.scorer.predictor
        self._predictor = predictor
        self.sources = [member.source for member in predictor.members]
        self._features, present = zip(
            *(source.features(probe.inputs) for source in self.sources), strict=True
        )
        self._present = np.stack(present, axis=1)
        self._as_given = [self._scored(*each) for each in enumerate(self._features)]

    def evidence(self, member: int, features: np.ndarray) -> np.ndarray:
        """How far the log-odds fall with each row of `features` in place of the member's own."""
        each = [scores.repeat(len(features), axis=1) for scores in self._as_given]
        each[member] = self._scored(member, features)
        logits = self._predictor.fused(np.concatenate(each), self._present.repeat(len(features), 0))
        calibrated = self._probe.model.scorer.calibration(logits[None]) + self._probe.shift
        return self._probe.as_given - log_odds(calibrated, self._probe.towards)

    def term_evidence(self, member: int, vocabulary: Vocabulary) -> dict[str, float]:
        """For each known term of the note: its entry is zeroed, and the vector made unit again."""
        vector = self._features[member][0]
        used = np.flatnonzero(vector)
        evidence: dict[str, float] = {}
        for start in range(0, len(used), VARIANTS_AT_ONCE):
            terms = used[start : start + VARIANTS_AT_ONCE]
            lengths = np.sqrt((vector @ vector - vector[terms] ** 2).clip(min=1e-12))
            variants = vector / lengths[:, None]
            variants[np.arange(len(terms)), terms] = 0
            names = (vocabulary.terms[term] for term in terms)
            evidence |= dict(zip(names, self.evidence(member, variants), strict=True))
        return evidence

    def _scored(self, member: int, features: np.ndarray) -> np.ndarray:
        """[experts, rows, classes]"""
        experts = self._predictor.members[member].experts
        scores = np.array([expert.evidence(expert.head(features)) for expert in experts])
        return scores * self._present[0, member]
