"""A case's fields and notes as one string of character codes."""

import unicodedata
from typing import Self

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.parts import Part
from hilum.prepare.fields import FieldScales

PADDING, RARE, SEPARATOR, FIRST_LETTER = range(4)
THRESHOLDS = np.array([-1.0, 0.0, 1.0])
"""In standard deviations. A number is one symbol per threshold, for the side that it is on."""


class Alphabet(Part):
    """For any writing system. A character that fewer than five patients have is `RARE`."""

    letters: str
    notes: list[str]
    scales: FieldScales
    spell_fields: bool
    fold_case: bool
    length: int

    @classmethod
    def fit(cls, cohort: Cohort, *, spell_fields: bool, fold_case: bool, length: int) -> Self:
        bare = cls(
            letters="",
            notes=list(cohort.texts),
            scales=FieldScales.fit(cohort),
            spell_fields=spell_fields,
            fold_case=fold_case,
            length=length,
        )
        common = sorted(cohort.holders.common_items(map("".join, bare._texts(cohort))))
        return bare.model_copy(update={"letters": "".join(common)})

    @property
    def columns(self) -> list[str]:
        return [*self.scales.columns, *self.notes]

    @property
    def size(self) -> int:
        """One more than the highest code."""
        return FIRST_LETTER + len(self.letters) + (0 if self.spell_fields else sum(self._ranges))

    def encode(self, cohort: Cohort) -> np.ndarray:
        """[cases, length]: the fields, then each note. What is missing leaves no trace."""
        known = np.array([*map(ord, self.letters), np.iinfo(np.uint32).max], np.uint32)
        codes = np.full((len(cohort), self.length), PADDING, np.int32)
        for row, symbols, texts in zip(
            codes, self._symbols(cohort), self._texts(cohort), strict=True
        ):
            pieces = [symbols[symbols != PADDING]]
            for text in filter(None, texts):
                points = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
                places = known.searchsorted(points)
                letters = np.where(known[places] == points, FIRST_LETTER + places, RARE)
                pieces.append(np.append(SEPARATOR, letters))
            limit = _fair_limit([len(piece) for piece in pieces], self.length)
            string = np.concatenate([piece[:limit] for piece in pieces])[: self.length]
            row[: len(string)] = string
        return codes

    @property
    def _ranges(self) -> list[int]:
        """How many symbols each place in the fields' part of the string has."""
        sides = [2] * (len(self.scales.numbers) * len(THRESHOLDS))
        return sides + [len(levels) for levels in self.scales.levels.values()]

    def _symbols(self, cohort: Cohort) -> np.ndarray:
        if self.spell_fields:
            return np.zeros((len(cohort), 0), int)
        fields = self.scales.apply(cohort)
        above = fields.numbers.repeat(len(THRESHOLDS), axis=1) > np.tile(
            THRESHOLDS, fields.numbers.shape[1]
        )
        sides = (1 + above) * fields.measured.repeat(len(THRESHOLDS), axis=1)
        values, ranges = np.hstack([sides, fields.codes]), np.array(self._ranges, int)
        firsts = FIRST_LETTER + len(self.letters) + ranges.cumsum() - ranges
        return np.where(values > 0, firsts + values - 1, PADDING)

    def _texts(self, cohort: Cohort) -> list[list[str]]:
        """Per case, what is read letter by letter."""
        columns = [self._spelled(cohort)] if self.spell_fields else []
        columns += [list(cohort.texts[name]) for name in self.notes]
        return [[self._plain(cells[row]) for cells in columns] for row in range(len(cohort))]

    def _spelled(self, cohort: Cohort) -> list[str]:
        phrases = [
            ["" if np.isnan(cell) else f"{name} {cell:.4g}" for cell in cohort.numbers[name]]
            for name in self.scales.numbers
        ] + [
            [f"{name} {cell}" if cell in levels else "" for cell in cohort.categories[name]]
            for name, levels in self.scales.levels.items()
        ]
        rows = range(len(cohort))
        return ["; ".join(cells[row] for cells in phrases if cells[row]) for row in rows]

    def _plain(self, text: str) -> str:
        text = " ".join(unicodedata.normalize("NFKC", text).split())[: self.length]
        return text.casefold() if self.fold_case else text


def _fair_limit(lengths: list[int], room: int) -> int:
    """The length that the longest pieces are cut to so that all fit and none is crowded out."""
    for taken, length in enumerate(sorted(lengths)):
        share = room // (len(lengths) - taken)
        if length > share:
            return max(share, 1)
        room -= length
    return max(lengths)
