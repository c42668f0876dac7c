"""Structured knowledge as (head, relation, tail) triples: Zheng et al. (2021), section 4.2.

The head is the case, the relation is a field or a finding, and the tail is its value: a number's
bin, a category's level, or whether the notes state, doubt or deny the finding.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from hilum.methods.inputs import Inputs
from hilum.methods.kg_attention.graph import NO_NODE
from hilum.notes.words import DENIED_PREFIX, UNCERTAIN_PREFIX
from hilum.parts import Part
from hilum.prepare.fields import FieldScales

BIN_EDGES = np.array([-0.84, -0.25, 0.25, 0.84])
"""In standard deviations: a normal distribution's quintiles, so no edge is a patient's value."""
ASSERTIONS = ("", UNCERTAIN_PREFIX, DENIED_PREFIX)
"""A finding's tails. Where the notes disagree, the first of these counts."""
MAX_FINDINGS = 32


class Triples(Part):
    scales: FieldScales
    notes: list[str]
    findings: list[str]
    """The words that most patients' notes deny or doubt, which needs no medical dictionary."""
    common: list[list[int]] | None = None
    """Each relation's tails that enough patients have. The others count as missing."""

    @classmethod
    def fit(cls, inputs: Inputs, notes: list[str]) -> Self:
        questioned = (
            {
                term.removeprefix(prefix)
                for term in terms
                for prefix in ASSERTIONS[1:]
                if term.startswith(prefix)
            }
            for terms in _terms(inputs, notes)
        )
        holders = inputs.cohort.holders
        counts = holders.common_items(questioned)
        findings = sorted(counts, key=lambda word: (-counts[word], word))[:MAX_FINDINGS]
        triples = cls(scales=FieldScales.fit(inputs.cohort), notes=notes, findings=findings)
        common = [holders.common(tails) for tails in triples.tails(inputs).T]
        return triples.model_copy(update={"common": common})

    @property
    def sizes(self) -> list[int]:
        """How many tails each relation has."""
        bins = [len(BIN_EDGES) + 1] * len(self.scales.numbers)
        levels = [len(each) for each in self.scales.levels.values()]
        return [*bins, *levels, *[len(ASSERTIONS)] * len(self.findings)]

    def tails(self, inputs: Inputs) -> np.ndarray:
        """[cases, relations]: each relation's tail, or `NO_NODE` where a case has none."""
        fields = self.scales.apply(inputs.cohort)
        bins = np.where(fields.measured, BIN_EDGES.searchsorted(fields.numbers), NO_NODE)
        said = np.full((len(inputs), len(self.findings)), NO_NODE)
        for row, terms in zip(said, _terms(inputs, self.notes), strict=True):
            for tail, prefix in reversed(list(enumerate(ASSERTIONS))):
                row[[prefix + finding in terms for finding in self.findings]] = tail
        tails = np.hstack([bins, fields.codes - 1, said], dtype=np.int64)
        for column, common in zip(tails.T, self.common or (), strict=False):
            column[~np.isin(column, common)] = NO_NODE
        return tails


def _terms(inputs: Inputs, notes: Sequence[str]) -> list[set[str]]:
    counts = [inputs.term_counts(column) for column in notes]
    return [{term for each in counts for term in each[case]} for case in range(len(inputs))]
