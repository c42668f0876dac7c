"""Every fitted rule, run in order. `Preparation` stores the outcome and the audit explains it."""

from dataclasses import dataclass, replace

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.prepare.leaking_columns import Cause, ColumnLeak, leaking_columns
from hilum.prepare.leaking_words import (
    WordLeak,
    emptying_leak,
    leaking_words,
    results_leak,
    suspect_words,
)
from hilum.prepare.masking import MaskedNote, Masker, name_masker, word_masker
from hilum.prepare.separation import class_weights
from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.tables.headers import header_key

RESULTS_ALPHA = 0.02
"""Looser than for an alarm: little is lost by taking out a result that did not leak."""

MANY_PATIENTS, COMMON = 30, 0.05
"""The patients, and the prevalence, from which one of several questions can drop a column."""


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
        name: leaking_words(_storable(cohort, notes), written[name], suspect_words(notes))
        for name, notes in readings.items()
    }
    leaks = Leaks(names, results, words, {})
    if removed := tuple(leaks.removed_words):
        readings = _studied(_masked(readings), word_masker(removed))
    # A note that held nothing but the answer is now empty, and that may leak in its turn.
    masked = _masked(readings)
    emptied = {
        name: ColumnLeak(name, Cause.EMPTIED, accuracy=accuracy)
        for name, cells in cohort.texts.items()
        if (accuracy := emptying_leak(cells, masked[name], weights))
    }
    return replace(leaks, columns=emptied | leaking_columns(replace(cohort, texts=masked)))


def usable_questions(cohort: Cohort) -> list[Cohort]:
    """The questions with two classes of enough patients, or the first if none has them."""
    questions = list(cohort.questions())
    return [each for each in questions if _rarer_class(each) >= MIN_PATIENTS] or questions[:1]


def columns_to_drop(questions: list[Cohort], leaks: list[Leaks]) -> dict[str, ColumnLeak]:
    """One rare finding does not drop an input for all, unless the column is that finding."""
    found: dict[str, list[tuple[Cohort, ColumnLeak]]] = {}
    for asked, each in zip(questions, leaks, strict=True):
        for name, leak in each.columns.items():
            found.setdefault(name, []).append((asked, leak))
    dropped = {}
    for name, pairs in found.items():
        if 2 * len(pairs) <= len(questions):
            pairs = [pair for pair in pairs if _decides_alone(pair[0], name)]
        if pairs:
            asked, leak = max(pairs, key=lambda pair: pair[1].accuracy or 0)
            dropped[name] = replace(leak, question=asked.task.label) if questions[1:] else leak
    return dropped


def _decides_alone(asked: Cohort, column: str) -> bool:
    many = max(MANY_PATIENTS, COMMON * count_patients(asked.groups[asked.labelled]))
    return _rarer_class(asked) >= many or header_key(column) == header_key(asked.task.label)


def _rarer_class(asked: Cohort) -> int:
    """The patients in the second largest class."""
    labels = asked.class_indices
    sizes = [count_patients(asked.groups[labels == k]) for k in range(len(asked.classes))]
    return sorted([0, *sizes])[-2]


def _storable(cohort: Cohort, notes: list[MaskedNote]) -> list[list[str]]:
    """The removed words are stored, and rarer ones are in no vocabulary."""
    common = cohort.holders.common_items(note.words for note in notes)
    return [[word for word in note.words if word in common] for note in notes]


def _studied(texts: dict[str, np.ndarray], masker: Masker) -> dict[str, list[MaskedNote]]:
    return {name: list(map(masker.study, cells)) for name, cells in texts.items()}


def _masked(readings: dict[str, list[MaskedNote]]) -> dict[str, np.ndarray]:
    return {
        name: np.array([note.masked for note in notes], dtype=object)
        for name, notes in readings.items()
    }
