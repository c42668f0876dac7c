"""Notes that state the label or the test result."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from hilum.checks.finding import (
    ACCURACY,
    MOST_EXAMPLES,
    Finding,
    leak_severity,
    patients_in,
    public_patients,
    row_numbers,
)
from hilum.cohort.cases import Cohort
from hilum.prepare.leaking_words import WordLeak, results_leak, word_hits
from hilum.prepare.leaks import Leaks
from hilum.prepare.masking import MaskedNote, name_masker, word_masker
from hilum.prepare.separation import ALPHA, association, best_splits, class_weights
from hilum.privacy import MIN_PATIENTS
from hilum.tables.cells import counted, quoted

_CONTEXT = 50
_MOST_WORDS = 20
_ANY_NAME = ""


def check_notes(cohort: Cohort, leaks: Leaks, masked: bool) -> list[Finding]:
    """`leaks` are those that masking would find; `masked` says whether training will mask."""
    findings = []
    for column, cells in cohort.texts.items():
        notes = _Notes(cohort, column, masked)
        named = list(map(name_masker(leaks.names, False).study, cells))
        findings += notes.names(named)
        if leaks.results:
            findings += notes.results(list(map(name_masker(leaks.names, True).study, cells)))
        findings += notes.words(leaks.words[column])
    return findings


class _Notes:
    def __init__(self, cohort: Cohort, column: str, masked: bool) -> None:
        self._cohort, self._column, self._cells = cohort, column, cohort.texts[column]
        self._weights = class_weights(cohort) * (self._cells != "")[:, None]
        self._remedy = (
            "Training and prediction remove these words; add others with --mask. Best of all, use "
            "notes written before the diagnosis was known."
            if masked
            else "They stay because of --no-mask, so the score is too good. Leave that option out."
        )

    def names(self, readings: list[MaskedNote]) -> list[Finding]:
        found = [reading.removed for reading in readings]
        spelled = [{_ANY_NAME, *map(str.casefold, own)} if own else set() for own in found]
        counts = Counter(name for own in spelled for name in own)
        if not counts:
            return []
        names = [name for name, count in counts.items() if count >= MIN_PATIENTS or not name]
        hits, totals = word_hits(spelled, names, self._weights), self._weights.sum(axis=0)
        what = "name a class or a disease"
        if accuracy := association(hits, totals):
            return [self._finding(what, found, accuracy)]
        by_chance = self._finding(what, found, float(best_splits(hits, totals).accuracy.max()))
        return [by_chance.model_copy(update={"kind": "disease-in-text", "severity": "note"})]

    def results(self, readings: list[MaskedNote]) -> list[Finding]:
        if not (accuracy := results_leak(readings, self._weights, ALPHA)):
            return []
        found = [reading.statements for reading in readings]
        return [self._finding("state a test result", found, accuracy)]

    def words(self, leaks: list[WordLeak]) -> list[Finding]:
        if not leaks:
            return []
        shown = [leak for leak in leaks if leak.removable] or leaks
        masker = word_masker(tuple(sorted(leak.word for leak in shown)))
        found = [masker.study(text).removed for text in self._cells]
        finding = self._finding("hold words that give the label", found, shown[0].accuracy)
        if shown[0].removable:
            return [finding]
        remedy = (
            "Denials and everyday words are never removed. If they only answer the question that "
            "the label asks, leave the column out with --ignore."
        )
        return [finding.model_copy(update={"remedy": remedy})]

    def _finding(self, what: str, found: Sequence[Collection[str]], accuracy: float) -> Finding:
        cases = np.flatnonzero(list(map(bool, found)))
        patients = patients_in(self._cohort, cases)
        counts = Counter(" ".join(words.split()) for own in found for words in own)
        words = [words for words, _ in counts.most_common(_MOST_WORDS)]
        told = f"{what}; that alone gives a balanced accuracy of {accuracy:.2f}"
        where = f"In {self._column!r}, the notes of"
        return Finding(
            kind="label-in-text",
            severity=leak_severity(accuracy),
            columns=[self._column],
            message=f"{where} {counted(patients, 'patient')} {told}. Words: {quoted(words, 6)}.",
            public_message=f"{where} {public_patients(patients)} {told}.",
            remedy=self._remedy,
            effect=accuracy,
            measure=ACCURACY,
            evidence={
                "words": words,
                "quotes": self._quotes(cases, found),
                "rows": row_numbers(self._cohort, cases),
            },
        )

    def _quotes(self, cases: np.ndarray, found: Sequence[Collection[str]]) -> list[str]:
        distinct = {self._cells[case]: next(iter(found[case])) for case in cases}
        return [quote(*each) for each in list(distinct.items())[:MOST_EXAMPLES]]


def quote(text: str, words: str) -> str:
    """The words in their context. A script without spaces ends where the room does."""
    before, found, after = text.partition(words)
    lead, trail = _opening(before[::-1])[::-1], _opening(after)
    return " ".join(f"{lead}{found}{trail}".split())


def _opening(text: str) -> str:
    if len(text) <= _CONTEXT:
        return text
    whole = re.match(r".*(?=\s)", text[: _CONTEXT + 1], re.DOTALL)
    return f"{whole[0] if whole else text[:_CONTEXT]} …"
