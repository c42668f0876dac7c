"""Evidence laid over a note as it was written, with what masking removed."""

from bisect import bisect_left
from collections import defaultdict
from typing import Any

import numpy as np

from hilum.attribution.probe import rounded
from hilum.notes.tokens import token_spans, tokens


def marked_pieces(written: str, masked: str, by_character: np.ndarray) -> list[dict[str, Any]]:
    """`written`, cut into plain text, words with their evidence, and what masking removed.

    `by_character` holds the evidence at each character of `masked`.
    """
    original, places = tokens(written), token_spans(written)
    kept_places = places if written == masked else token_spans(masked)
    aligned = _aligned_positions(original, tokens(masked))
    pieces: list[dict[str, Any]] = []
    done = 0
    for position, (start, end) in enumerate(places):
        if start < done or not original[position][0].isalnum():
            continue
        removed = position not in aligned
        evidence = 0.0 if removed else rounded(by_character[kept_places[aligned[position]][0]])
        if removed and pieces and pieces[-1]["removed"]:
            pieces[-1]["text"] += written[done:end]
        else:
            pieces += [_piece(written[done:start]), _piece(written[start:end], evidence, removed)]
        done = end
    return [piece for piece in (*pieces, _piece(written[done:])) if piece["text"]]


def _aligned_positions(original: list[str], kept: list[str]) -> dict[int, int]:
    """For each word that masking left, its position afterwards.

    Masking only removes, so one pass aligns them; difflib takes minutes on a note that repeats.
    """
    before, after = _word_positions(original), _word_positions(kept)
    ranks = defaultdict(list)
    for rank, position in enumerate(before):
        ranks[original[position]].append(rank)
    pairs, next_rank = [], 0
    for done, position in enumerate(after):
        own = ranks[kept[position]]
        at = bisect_left(own, next_rank)
        # A cut may join two words into a new one, which must not be matched far ahead.
        if at < len(own) and len(before) - own[at] >= len(after) - done:
            pairs.append((own[at], position))
            next_rank = own[at] + 1
    aligned, following = {}, 0
    for rank, position in reversed(pairs):
        # In "The patient has COVID. The fever", it is the second "The" that stayed.
        if following and original[before[following - 1]] == kept[position]:
            rank = following - 1
        aligned[before[rank]], following = position, rank
    return aligned


def _word_positions(note: list[str]) -> list[int]:
    return [position for position, token in enumerate(note) if token[0].isalnum()]


def _piece(text: str, evidence: float = 0.0, removed: bool = False) -> dict[str, Any]:
    return {"text": text, "evidence": evidence, "removed": removed}
