"""Split English and Chinese text into sentences."""

import re

from hilum.notes.dialogue import turns
from hilum.notes.lines import unwrapped

ABBREVIATIONS = frozenset(
    {"dr", "mr", "mrs", "prof", "st", "vs", "approx", "fig", "e.g", "i.e", "cf", "tab", "inj", "pt"}
)
_END = re.compile(r"""[.!?。！？]+["'”’)）\]]*|\n""")
_LAST_WORD = re.compile(r"[A-Za-z0-9.]*\Z")
_LONGEST_ABBREVIATION = max(map(len, ABBREVIATIONS))
_HAS_WORD = re.compile(r"[^\W_]")


def sentences(text: str) -> list[str]:
    """The sentences in order, without speaker labels. None runs across two turns."""
    return [sentence for turn in turns(text) for sentence in _split(unwrapped(turn.text))]


def _split(text: str) -> list[str]:
    pieces = []
    start = 0
    for mark in _END.finditer(text):
        if mark.group() != "." or _is_full_stop(text, start, mark.start()):
            pieces.append(text[start : mark.end()])
            start = mark.end()
    pieces.append(text[start:])
    return [" ".join(piece.split()) for piece in pieces if _HAS_WORD.search(piece)]


def _is_full_stop(text: str, sentence_start: int, dot: int) -> bool:
    reach = max(sentence_start, dot - _LONGEST_ABBREVIATION - 1)
    last_word = _LAST_WORD.search(text, reach, dot)
    before = last_word.group() if last_word else ""
    after = text[dot + 1 : dot + 3]
    if before.lower() in ABBREVIATIONS:
        return False
    if before.isdigit() and text[reach:dot].strip() == before and reach == sentence_start:
        return False  # the number of a list item
    if after[:1].isascii() and after[:1].isalnum():
        return len(before) > 1 and after.istitle() and after.isalpha()  # a forgotten space
    is_initial = before[-1:].isalpha() and (len(before) == 1 or before[-2] == ".")
    return not (is_initial and after[1:].islower())  # S. aureus, b.i.d. for a week
