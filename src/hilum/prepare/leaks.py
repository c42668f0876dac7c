"""Every fitted rule, run in order. `Preparation` stores the outcome and the audit explains it."""

from dataclasses import dataclass, replace

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.prepare.leaking_columns import ColumnLeak, leaking_columns
from hilum.prepare.leaking_words import WordLeak, leaking_words, results_leak
from hilum.prepare.masking import MaskedNote, Masker, name_masker, word_masker
from hilum.prepare.separation import class_weights

RESULTS_ALPHA = 0.02
"""Looser than for an alarm: little is lost by taking out a result that did not leak."""


@dataclass(frozen=True)
class Leaks:
    names: tuple[str, ...]
    results: bool
    """Whether statements of a test result go with the label."""
    words: dict[str, list[WordLeak]]
    """By text column, once names and results are gone."""
    columns: dict[str, ColumnLeak]

    @property
    def removed_words(self) -> list[str]:
        leaks = (leak for column in self.words.values() for leak in column)
        return sorted({leak.word for leak in leaks if leak.removable})


def find_leaks(cohort: Cohort, names: tuple[str, ...] | None) -> Leaks:
    """For one of a cohort's questions. With no disease `names`, notes are not masked."""
    if names is None or not cohort.texts:
        return Leaks((), False, {}, leaking_columns(cohort))
    weights = class_weights(cohort)
    written = {name: weights * (cells != "")[:, None] for name, cells in cohort.texts.items()}
    readings = _studied(cohort.texts, name_masker(names, True))
    results = any(results_leak(readings[name], written[name], RESULTS_ALPHA) for name in readings)
    readings = _studied(cohort.texts, name_masker(names, results))
    words = {
        name: leaking_words([note.words for note in notes], written[name])
        for name, notes in readings.items()
    }
    leaks = Leaks(names, results, words, {})
    if removed := tuple(leaks.removed_words):
        readings = _studied(_masked(readings), word_masker(removed))
    # A note that held nothing but the answer is now empty, and that may leak in its turn.
    return replace(leaks, columns=leaking_columns(replace(cohort, texts=_masked(readings))))


def _studied(texts: dict[str, np.ndarray], masker: Masker) -> dict[str, list[MaskedNote]]:
    return {name: list(map(masker.study, cells)) for name, cells in texts.items()}


def _masked(readings: dict[str, list[MaskedNote]]) -> dict[str, np.ndarray]:
    return {
        name: np.array([note.masked for note in notes], dtype=object)
        for name, notes in readings.items()
    }
