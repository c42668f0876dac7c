"""The evidence of each word of a note."""

from collections import defaultdict
from itertools import pairwise
from typing import Any

import numpy as np

from hilum.attribution.branches import BranchAblation
from hilum.attribution.fields import strongest_first
from hilum.attribution.marking import marked_pieces
from hilum.attribution.probe import ExplainedCase, rounded
from hilum.methods.capabilities import LateFusion
from hilum.notes.words import UNCERTAIN_PREFIX, Word, words

MAX_VARIANTS = 96
"""A note with more distinct words is withheld in this many runs of neighbouring words."""
ENCODED_RUNS = 5
"""The number of runs for a text encoder. Few suffice, as the word counts give single words."""

Unit = list[Word]
"""What is withheld at once: all the places of one word, or a run of neighbouring words."""


def note_evidence(case: ExplainedCase, column: str, written: str) -> dict[str, Any]:
    text = case.inputs.cohort.texts[column][0]
    found = words(text)
    units = _by_term(found)
    if fusion := case.model.scorer.predictor.late_fusion():
        evidence = _by_branch(case, fusion, column, found, units)
    else:
        units = units if len(units) <= MAX_VARIANTS else _runs(found, MAX_VARIANTS)
        evidence = case.evidence([{column: _without(text, unit)} for unit in units])

    by_character = np.zeros(len(text))
    for unit, each in zip(units, evidence, strict=True):
        for word in unit:
            by_character[word.start : word.end] += each
    rows = [
        {
            "word": _name(text, unit),
            "denied": all(word.denied for word in unit),
            "uncertain": all(word.uncertain for word in unit),
            "evidence": each,
        }
        for unit, each in zip(units, rounded(evidence), strict=True)
    ]
    return {
        "column": column,
        "words": strongest_first(rows),
        "pieces": marked_pieces(written, text, by_character),
    }


def _by_branch(
    case: ExplainedCase,
    fusion: LateFusion[object],
    column: str,
    found: list[Word],
    units: list[Unit],
) -> np.ndarray:
    """Exact for word counts. A run's evidence through a text encoder is shared among its words."""
    text, ablation = case.inputs.cohort.texts[column][0], BranchAblation(case, fusion)
    by_term: defaultdict[str, float] = defaultdict(float)
    for position, branch in enumerate(fusion.branches):
        if branch.columns != [column] or not found:
            continue
        if branch.terms is not None:
            marked = {word.marked_term for word in found}
            for term, evidence in ablation.term_evidence(position, branch.terms).items():
                # A vocabulary that does not mark doubt counts an uncertain word as the plain one.
                by_term[term if term in marked else UNCERTAIN_PREFIX + term] += evidence
            continue
        runs = _runs(found, min(ENCODED_RUNS, len(found)))
        features, _ = branch.features(
            case.variants([{column: _without(text, run)} for run in runs])
        )
        falls = ablation.evidence(position, features)
        # What any shortening does to the embedding is no evidence about one run.
        for run, evidence in zip(runs, falls - np.median(falls), strict=True):
            for word in run:
                by_term[word.marked_term] += evidence / len(run)
    return np.array([by_term[unit[0].marked_term] for unit in units])


def _by_term(found: list[Word]) -> list[Unit]:
    places = defaultdict(list)
    for word in found:
        places[word.marked_term].append(word)
    return list(places.values())


def _runs(found: list[Word], count: int) -> list[Unit]:
    edges = np.arange(count + 1) * len(found) // count
    return [found[start:end] for start, end in pairwise(edges)]


def _name(text: str, unit: Unit) -> str:
    is_one_word = len({word.term for word in unit}) == 1
    return unit[0].term if is_one_word else text[unit[0].start : unit[-1].end]


def _without(text: str, unit: Unit) -> str:
    """Never empty, since that would count as a missing note."""
    starts = [0, *(word.end for word in unit)]
    ends = [*(word.start for word in unit), len(text)]
    return " ".join(text[start:end] for start, end in zip(starts, ends, strict=True))
