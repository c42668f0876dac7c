"""Fitted rules for notes: which words and statements give the label away."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np

from hilum.notes.tokens import is_chinese
from hilum.prepare.lexicon import Lexicon
from hilum.prepare.masking import MaskedNote
from hilum.prepare.separation import NEARLY_SEPARATES, association, best_splits
from hilum.prepare.word_lists import EVERYDAY, GLUE, OBSERVATIONS
from hilum.privacy import MIN_PATIENTS

OWN_SHARE = 0.5
STRAY_RATIO = 0.02
"""A word is a class's own if `OWN_SHARE` of it has the word, and others this much as often."""


@dataclass(frozen=True)
class WordLeak:
    word: str
    accuracy: float

    @property
    def removable(self) -> bool:
        if is_chinese(self.word[0]) and len(self.word) == 2:
            return not (set(self.word) & (EVERYDAY - GLUE) or set(self.word) <= GLUE)
        return self.word not in EVERYDAY


def results_leak(readings: Sequence[MaskedNote], weights: np.ndarray, alpha: float) -> float | None:
    """The balanced accuracy of a positive, a negative or any stated result, if it is real."""
    stated = [(True in note.results, False in note.results, note.results) for note in readings]
    facts = np.array([list(map(bool, note)) for note in stated]).reshape(-1, 3)
    return association(facts.T @ weights, weights.sum(axis=0), alpha)


def leaking_words(notes: Sequence[Collection[str]], weights: np.ndarray) -> list[WordLeak]:
    """`notes` are sets of words, and `weights` is [notes, classes]. The worst come first."""
    totals = weights.sum(axis=0)
    fewest = max(MIN_PATIENTS, OWN_SHARE * totals[totals > 0].min(initial=np.inf))
    counts = Counter(chain.from_iterable(notes))
    tried = sum(count >= MIN_PATIENTS for count in counts.values())
    # A word's notes are at least as many as its patients, so few words need weighing.
    words = sorted(word for word, count in counts.items() if count >= fewest)
    if not words:
        return []
    splits = best_splits(word_hits(notes, words, weights), totals)
    inside, outside = splits.shares
    is_own = (inside >= OWN_SHARE) & (outside <= STRAY_RATIO * inside)
    for word in np.flatnonzero(is_own):
        is_own[word] = words[word] not in EVERYDAY and not _observations().occurs_in(words[word])
    telling = is_own | (splits.cautious_accuracy >= NEARLY_SEPARATES)
    found = splits.significant(telling & (splits.hits.sum(axis=0) >= MIN_PATIENTS), tried)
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
    return Lexicon(OBSERVATIONS)
