"""What is taken out of cases before any method sees them.

It is fitted once, to all cases, and every fold uses it: the score is then that of the saved model.
The labels of the scored cases only ever remove something.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from hilum.cohort.cases import Cohort
from hilum.parts import Part
from hilum.prepare.masking import Masker, name_masker, word_masker

if TYPE_CHECKING:
    from hilum.prepare.leaks import Leaks


class Rules(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    mask_words: tuple[str, ...] = ()
    mask: bool = True
    """False leaves notes untouched."""
    keep: tuple[str, ...] = ()
    """Columns that are never dropped."""


class Preparation(Part):
    """With no arguments it changes nothing."""

    names: tuple[str, ...] = ()
    """Disease names with their synonyms. They come from the task and the rules, not from notes."""
    removes_results: bool = False
    """Whether statements of a test result are taken out."""
    whole_clauses: bool = False
    """Whether a name takes the rest of its clause along, save for symptoms and signs."""
    removed_words: list[str] = Field(default_factory=list)
    """Words that gave the label away. Each rests on five patients or more."""
    dropped: dict[str, str] = Field(default_factory=dict)
    """Columns that gave the label away, with the reason."""

    @classmethod
    def fit(cls, cohort: Cohort, rules: Rules) -> Self:
        # Predicting does without the fitting code.
        from hilum.prepare.disease_names import disease_names
        from hilum.prepare.leaks import find_leaks, usable_questions

        names = disease_names(cohort.task, rules.mask_words) if rules.mask else None
        questions = usable_questions(cohort)
        return cls.removing(questions, [find_leaks(asked, names) for asked in questions], rules)

    @classmethod
    def removing(cls, questions: list[Cohort], leaks: list["Leaks"], rules: Rules) -> Self:
        """From the leaks of each question."""
        from hilum.prepare.leaks import columns_to_drop

        dropped = {name: leak.reason for name, leak in columns_to_drop(questions, leaks).items()}
        return cls(
            names=leaks[0].names,
            removes_results=any(each.results for each in leaks),
            whole_clauses=True,
            removed_words=sorted({word for each in leaks for word in each.removed_words}),
            dropped={name: why for name, why in dropped.items() if name not in rules.keep},
        )

    def mask_text(self, text: str) -> str:
        for masker in self._maskers:
            text = masker.mask(text)
        return text

    def apply(self, cohort: Cohort) -> Cohort:
        texts = {
            name: np.array([self.mask_text(text) for text in cells], dtype=object)
            for name, cells in self._kept(cohort.texts).items()
        }
        return replace(
            cohort,
            texts=texts,
            images=self._kept(cohort.images),
            numbers=self._kept(cohort.numbers),
            categories=self._kept(cohort.categories),
        )

    @property
    def _maskers(self) -> list[Masker]:
        maskers = []
        if self.names or self.removes_results:
            maskers.append(name_masker(self.names, self.removes_results, self.whole_clauses))
        if self.removed_words:
            maskers.append(word_masker(tuple(self.removed_words), self.whole_clauses))
        return maskers

    def _kept(self, columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {name: cells for name, cells in columns.items() if name not in self.dropped}
