"""The evidence of each word of a note, laid over the note as it was written."""

from collections import Counter, defaultdict
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any

import numpy as np

from hilum.encoders.image import ImageEncoder
from hilum.encoders.network import Network
from hilum.explain.fields import strongest_first
from hilum.explain.memory import CaseLibrary
from hilum.explain.probe import Probe, rounded
from hilum.methods.protocol import Predictor
from hilum.notes.tokens import token_spans, tokens
from hilum.notes.words import Word, words
from hilum.parts import parts_within

MOST_COUNTED, MOST_ENCODED = 2000, 96
"""How many variants of one note are scored: as word counts, and through a network."""
_EXACT_ALIGNMENT = 2000


def note_evidence(probe: Probe, library: CaseLibrary, column: str, written: str) -> dict[str, Any]:
    """Every word is withheld in turn, at all its places at once."""
    text = probe.inputs.cohort.texts[column][0]
    most = MOST_ENCODED if _runs_a_network(probe.model.scorer.predictor) else MOST_COUNTED
    units = _units(words(text), most)
    variants = [_without(text, unit) for unit in units]
    # A denied finding stays denied when its "no" is withheld: each word answers for itself.
    counts = library.term_counts(text)
    for variant, unit in zip(variants, units, strict=True):
        library.told[variant] = _fewer(counts, unit)
    evidence = probe.evidence([{column: variant} for variant in variants])
    library.told.clear()

    by_character = np.zeros(len(text))
    for unit, each in zip(units, evidence, strict=True):
        for word in unit:
            by_character[word.start : word.end] += each
    rows = [
        {"word": _name(text, unit), "denied": all(word.denied for word in unit), "evidence": each}
        for unit, each in zip(units, rounded(evidence), strict=True)
    ]
    return {
        "column": column,
        "words": strongest_first(rows),
        "pieces": _pieces(written, text, by_character),
    }


def _runs_a_network(predictor: Predictor) -> bool:
    """For every variant, that is: what a frozen image encoder gives is remembered."""
    parts = list(parts_within(predictor))
    networks = sum(isinstance(part, Network) for part in parts)
    return networks > sum(isinstance(part, ImageEncoder) for part in parts)


def _units(found: list[Word], most: int) -> list[list[Word]]:
    """The places of each distinct word; past `most` of them, runs of neighbouring words."""
    places = defaultdict(list)
    for word in found:
        places[word.marked_term].append(word)
    if len(places) <= most:
        return list(places.values())
    edges = np.linspace(0, len(found), most + 1).astype(int)
    return [found[start:end] for start, end in pairwise(edges)]


def _name(text: str, unit: list[Word]) -> str:
    is_one_word = len({word.term for word in unit}) == 1
    return unit[0].term if is_one_word else text[unit[0].start : unit[-1].end]


def _without(text: str, unit: list[Word]) -> str:
    """Never empty, since a missing note is another question."""
    starts = [0, *(word.end for word in unit)]
    ends = [*(word.start for word in unit), len(text)]
    return " ".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _fewer(counts: Counter[str], unit: list[Word]) -> Counter[str]:
    left = counts.copy()
    for word in unit:
        left[word.marked_term] -= 1
        if left[word.marked_term] <= 0:
            del left[word.marked_term]
    return left


def _pieces(written: str, masked: str, by_character: np.ndarray) -> list[dict[str, Any]]:
    """`written`, cut into plain text, words with their evidence, and what masking removed."""
    original, places = tokens(written), token_spans(written)
    kept_places = places if written == masked else token_spans(masked)
    twins = _twins(original, tokens(masked))
    pieces: list[dict[str, Any]] = []
    done = 0
    for position, (start, end) in enumerate(places):
        if start < done or not original[position][0].isalnum():
            continue
        removed = position not in twins
        evidence = 0.0 if removed else rounded(by_character[kept_places[twins[position]][0]])
        if removed and pieces and pieces[-1]["removed"]:
            pieces[-1]["text"] += written[done:end]
        else:
            pieces += [_piece(written[done:start]), _piece(written[start:end], evidence, removed)]
        done = end
    return [piece for piece in (*pieces, _piece(written[done:])) if piece["text"]]


def _twins(original: list[str], kept: list[str]) -> dict[int, int]:
    """For each token that masking left, its position afterwards."""
    if original == kept:
        return {position: position for position in range(len(kept))}
    matcher = SequenceMatcher(None, original, kept, autojunk=len(kept) > _EXACT_ALIGNMENT)
    blocks = matcher.get_matching_blocks()
    return {first + step: second + step for first, second, size in blocks for step in range(size)}


def _piece(text: str, evidence: float = 0.0, removed: bool = False) -> dict[str, Any]:
    return {"text": text, "evidence": evidence, "removed": removed}
