"""Evidence laid over a note as it was written, with what masking removed."""

from difflib import SequenceMatcher
from typing import Any

import numpy as np

from hilum.explain.probe import rounded
from hilum.notes.tokens import token_spans, tokens

_EXACT_ALIGNMENT = 2000
"""Past this many tokens the commonest ones start no match, which keeps the alignment quick."""


def marked_pieces(written: str, masked: str, by_character: np.ndarray) -> list[dict[str, Any]]:
    """`written`, cut into plain text, words with their evidence, and what masking removed.

    `by_character` holds the evidence at each character of `masked`.
    """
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
