"""A case's notes and dialogues as a sequence of vectors, a step per sentence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hilum.encoders.text import TextEncoder
from hilum.methods.inputs import Inputs
from hilum.methods.kg_attention.scale import Scale
from hilum.notes.words import DENIED_PREFIX, without_doubt, words
from hilum.parts import Part
from hilum.prepare.vocabulary import Vocabulary

CASES_AT_ONCE = 128

Sentence = tuple[str, str]
"""Its column, and its text."""
Step = list[Sentence]


@dataclass(frozen=True)
class SparseSteps:
    """One case's steps, without the features that are zero in all of them."""

    features: np.ndarray
    values: np.ndarray
    """[steps, len(features)]"""


def steps_of(inputs: Inputs, columns: Sequence[str], limit: int) -> list[list[Step]]:
    """Each case's steps. Past `limit`, neighbouring sentences share one, so that none is lost."""
    by_column = {column: inputs.sentences(column) for column in columns}
    cases = []
    for case in range(len(inputs)):
        said = [(column, text) for column in columns for text in by_column[column][case]]
        count = min(len(said), limit)
        cuts = [len(said) * step // max(count, 1) for step in range(count + 1)]
        cases.append([said[start:stop] for start, stop in pairwise(cuts)])
    return cases


def step_text(step: Step) -> str:
    return " ".join(text for _, text in step)


def term_counts(inputs: Inputs, sentences: Sequence[Sentence], denials: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    for _, text in sentences:
        marked = inputs.text_store.term_counts(text)
        if denials:
            counts.update(marked)
        else:
            counts.update(t.removeprefix(DENIED_PREFIX) for t in without_doubt(marked.elements()))
    return counts


class SentenceEmbedder(Part):
    """An encoder puts "no opacity" next to "opacity", so what is denied is embedded again."""

    encoder: TextEncoder
    scale: Scale

    def vectors(self, inputs: Inputs, steps: list[Step], denials: bool) -> np.ndarray:
        """[steps, 2 * width]: the whole step, then its denied words, or zeros."""
        whole = [step_text(step) for step in steps]
        denied = [_denied_text(text) if denials else "" for text in whole]
        halves = [inputs.text_embeddings(texts, self.encoder) for texts in (whole, denied)]
        return np.hstack([self.scale(half) * half.any(axis=1, keepdims=True) for half in halves])


class DialogueReader(Part):
    columns: list[str]
    max_steps: int
    denials: bool
    vocabulary: Vocabulary | None
    meanings: SentenceEmbedder | None

    @property
    def width(self) -> int:
        """At least 1, so that a table without text gives tensors like any other."""
        terms = len(self.vocabulary.terms) if self.vocabulary else 0
        return max(terms + (2 * self.meanings.encoder.width if self.meanings else 0), 1)

    def steps(self, inputs: Inputs) -> list[list[Step]]:
        return steps_of(inputs, self.columns, self.max_steps)

    def sparse_steps(self, inputs: Inputs) -> list[SparseSteps]:
        cases, sparse_steps = self.steps(inputs), []
        for start in range(0, len(cases), CASES_AT_ONCE):
            chunk = cases[start : start + CASES_AT_ONCE]
            vectors = self._vectors(inputs, [step for case in chunk for step in case])
            for rows in np.split(vectors, np.cumsum([len(case) for case in chunk])[:-1]):
                used = np.flatnonzero(rows.any(axis=0))
                sparse_steps.append(SparseSteps(used, rows[:, used]))
        return sparse_steps

    def _vectors(self, inputs: Inputs, steps: list[Step]) -> np.ndarray:
        parts = [np.zeros((len(steps), 0), np.float32)]
        if self.vocabulary:
            counts = [term_counts(inputs, step, self.denials) for step in steps]
            parts.append(self.vocabulary.vectors(counts))
        if self.meanings:
            parts.append(self.meanings.vectors(inputs, steps, self.denials))
        return np.hstack(parts, dtype=np.float32)


def _denied_text(text: str) -> str:
    # Chinese words come as characters and as pairs of them, so collect positions.
    places = {at for word in words(text) if word.denied for at in range(word.start, word.end)}
    return " ".join("".join(c if at in places else " " for at, c in enumerate(text)).split())
