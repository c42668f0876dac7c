"""Notes as TF-IDF vectors over words that enough patients share."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from hilum.notes.words import without_doubt
from hilum.parts import Array, Part
from hilum.privacy import Holders, count_patients

MAX_TERMS = 5000
MAX_CELLS = 100_000_000
"""Cases times terms: a very long table keeps fewer words, so that its matrix fits in memory."""


class Vocabulary(Part):
    terms: list[str]
    idf: Array
    """Inverse document frequency, with each patient as one document."""
    marks_doubt: bool = False
    """Whether an uncertain word is a term of its own."""

    @classmethod
    def fit(cls, notes: Sequence[Counter[str]], holders: Holders) -> Self:
        common = holders.common_items(notes)
        shared = sorted((-count, term) for term, count in common.items())
        terms = sorted(term for _, term in shared[: min(MAX_TERMS, MAX_CELLS // len(notes))])
        counts = np.array([common[term] for term in terms])
        patients = count_patients(holders.groups)
        return cls(terms=terms, idf=1 + np.log((1 + patients) / (1 + counts)), marks_doubt=True)

    @cached_property
    def index(self) -> dict[str, int]:
        return {term: position for position, term in enumerate(self.terms)}

    def vectors(self, notes: Sequence[Counter[str]]) -> np.ndarray:
        """[notes, terms], each of length one; zeros for a note with no known word."""
        if not self.marks_doubt:
            notes = [Counter(without_doubt(note.elements())) for note in notes]
        counts = np.zeros((len(notes), len(self.terms)), np.float32)
        for row, note in zip(counts, notes, strict=True):
            known = note.keys() & self.index.keys()
            row[[self.index[term] for term in known]] = [note[term] for term in known]
        used = counts > 0
        counts[used] = 1 + np.log(counts[used])
        counts *= self.idf.astype(np.float32)
        counts /= np.linalg.norm(counts, axis=1, keepdims=True).clip(min=1e-9)
        return counts
