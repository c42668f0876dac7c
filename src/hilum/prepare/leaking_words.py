"""Fitted rules for notes: which words and statements give the label away."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np

from hilum.notes.findings import FINDINGS
from hilum.notes.tokens import is_chinese
from hilum.prepare.lexicon import Lexicon
from hilum.prepare.masking import MaskedNote
from hilum.prepare.separation import NEARLY_SEPARATES, association, best_splits
from hilum.prepare.word_lists import EVERYDAY, GLUE, OBSERVATIONS
from hilum.privacy import MIN_PATIENTS

OWN_SHARE = 0.5
STRAY_RATIO = 0.02
"""A word is a class's own if `OWN_SHARE` of it has the word, and others this much as often."""

EMPTYING_SEPARATES = 0.57
"""The balanced accuracy from which emptied notes cost a column. A few of them do not."""

MOSTLY = 0.9
_CAPITALS = re.compile(r"(?a)\b[A-Z]{2,6}\b")
_LONE_CAPITALS = re.compile(r"(?:^|[.:\n])\s{0,4}([A-Z]{2,4})(?=[.\n]|\Z)")


@dataclass(frozen=True)
class WordLeak:
    word: str
    accuracy: float

    @property
    def removable(self) -> bool:
        if is_chinese(self.word[0]) and len(self.word) == 2:
            return not (set(self.word) & (EVERYDAY - GLUE) or set(self.word) <= GLUE)
        return self.word not in EVERYDAY


@dataclass(frozen=True)
class Suspects:
    """Words that may be a class's own however few of that class have them."""

    abbreviations: set[str]
    companions: set[str]
    """They keep to the sentences of masked names."""
    named: np.ndarray
    """Whether each note held such a name."""


def results_leak(readings: Sequence[MaskedNote], weights: np.ndarray, alpha: float) -> float | None:
    """The balanced accuracy of a positive, a negative or any stated result, if it is real."""
    stated = [(True in note.results, False in note.results, note.results) for note in readings]
    facts = np.array([list(map(bool, note)) for note in stated]).reshape(-1, 3)
    return association(facts.T @ weights, weights.sum(axis=0), alpha)


def emptying_leak(written: np.ndarray, masked: np.ndarray, weights: np.ndarray) -> float | None:
    """The balanced accuracy of being empty after masking, where masking made that a leak."""
    is_empty = np.array([not any(map(str.isalnum, note)) for note in masked])
    totals = weights.sum(axis=0)
    emptied, empty = (
        association(fact[None] @ weights, totals) or 0
        for fact in (is_empty & (written != ""), is_empty)
    )
    return empty if min(emptied, empty) >= EMPTYING_SEPARATES else None


def suspect_words(readings: Sequence[MaskedNote]) -> Suspects:
    counts = Counter(chain.from_iterable(note.words for note in readings))

    def mostly(notes: Iterable[Collection[str]]) -> set[str]:
        own = Counter(chain.from_iterable(notes)).items()
        return {w for w, n in own if n >= max(MIN_PATIENTS, MOSTLY * counts[w])}

    companions = mostly(note.companions for note in readings)
    return Suspects(
        mostly(_abbreviations(note.masked) for note in readings),
        {word for word in companions if _can_be_companion(word)},
        np.array([bool(note.removed) for note in readings]),
    )


def _can_be_companion(word: str) -> bool:
    """No symptom is one, but "severe" can be."""
    if is_chinese(word[0]):
        return len(word) > 1 and not _observations().occurs_in(word)
    return not (word in EVERYDAY or word in FINDINGS or word.isdigit())


def _abbreviations(text: str) -> set[str]:
    """In a note all in capitals, only a short word that makes a whole sentence is one."""
    pattern = _LONE_CAPITALS if text.isupper() else _CAPITALS
    return set(map(str.lower, pattern.findall(text)))


def leaking_words(
    notes: Sequence[Collection[str]], weights: np.ndarray, suspects: Suspects | None = None
) -> list[WordLeak]:
    """`notes` are sets of words, and `weights` is [notes, classes]. The worst come first."""
    totals = weights.sum(axis=0)
    fewest = max(MIN_PATIENTS, OWN_SHARE * totals[totals > 0].min(initial=np.inf))
    counts = Counter(chain.from_iterable(notes))
    tried = sum(count >= MIN_PATIENTS for count in counts.values())
    companions, suspected = set(), set()
    if suspects:
        # Each may be too rare to prove a leak, but the names that they stand by have proved it.
        if association(suspects.named[None] @ weights, totals):
            companions = suspects.companions
        suspected = companions | suspects.abbreviations
    # A word's notes are at least as many as its patients, so few words need weighing.
    words = sorted(word for word, count in counts.items() if count >= fewest or word in suspected)
    if not words:
        return []
    splits = best_splits(word_hits(notes, words, weights), totals)
    inside, outside = splits.shares
    is_own = (inside >= OWN_SHARE) | np.isin(words, list(suspected))
    is_own &= outside <= STRAY_RATIO * inside
    is_companion = is_own & np.isin(words, list(companions))
    for word in np.flatnonzero(is_own):
        is_own[word] = words[word] not in EVERYDAY and not _observations().occurs_in(words[word])
    predictive = is_own | (splits.cautious_accuracy >= NEARLY_SEPARATES)
    is_shared = splits.hits.sum(axis=0) >= MIN_PATIENTS
    found = splits.significant(predictive & is_shared, tried)
    found += [at for at in np.flatnonzero(is_companion & is_shared).tolist() if at not in found]
    return [WordLeak(words[word], float(splits.accuracy[word])) for word in found]


def word_hits(
    notes: Sequence[Collection[str]], words: list[str], weights: np.ndarray
) -> np.ndarray:
    """[words, classes]: the patients whose notes hold each word."""
    position = {word: index for index, word in enumerate(words)}
    wanted = frozenset(words)
    held = [wanted.intersection(note) for note in notes]
    word = np.fromiter(map(position.__getitem__, chain.from_iterable(held)), int)
    note = np.repeat(np.arange(len(notes)), list(map(len, held)))
    return np.stack([np.bincount(word, column[note], len(words)) for column in weights.T], axis=1)


@lru_cache(maxsize=1)
def _observations() -> Lexicon:
    return Lexicon(OBSERVATIONS | FINDINGS)
