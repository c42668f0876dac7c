"""Cut a text into case-folded words, Chinese characters and punctuation."""

import re
import unicodedata
from functools import lru_cache

from hilum.notes.lines import unwrapped

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"
_MARKS = "\u0300-\u036f\u1160-\u11ff\u3099\u309a\uff9e\uff9f"
_LETTERS = rf"[^\W\d_{_HAN}]+"
_TOKEN = re.compile(
    rf"(?:{_LETTERS}|\d{{1,2}}(?!\d))+(?:'t\b)?"  # a word, which may hold short numbers: spo2, h1n1
    r"|\d+|\.(?=\d)\d*"
    r"|[\S\n]"
    rf"|(?<=[{_HAN}]) (?= *[{_HAN}])"  # Chinese writers use a space as a comma
)
# Folding a character at a time, with its accents, keeps track of where each one came from.
_FOLDABLE = re.compile(rf"[^\x00-\x7f{_HAN}][{_MARKS}]{{0,4}}|[A-Za-z][{_MARKS}]{{1,4}}")
_TYPOGRAPHY = {"’": "'", "\u00ad": "", "\u200b": "", "\ufeff": ""}


def tokens(text: str) -> list[str]:
    """Every token in order, punctuation and line breaks included."""
    text = unwrapped(text)
    if not text.isascii():
        text = _FOLDABLE.sub(lambda match: _fold(match.group()), text)
    return _TOKEN.findall(text.lower())


def token_spans(text: str) -> list[tuple[int, int]]:
    """Where in `text` each of `tokens(text)` stands."""
    text = unwrapped(text)
    pieces: list[str] = []
    starts: list[int] = []
    ends: list[int] = []

    def copy(start: int, end: int) -> None:
        pieces.append(text[start:end])
        starts.extend(range(start, end))
        ends.extend(range(start + 1, end + 1))

    done = 0
    for match in _FOLDABLE.finditer(text):
        copy(done, match.start())
        folded = _fold(match.group())
        pieces.append(folded)
        starts.extend([match.start()] * len(folded))
        ends.extend([match.end()] * len(folded))
        done = match.end()
    copy(done, len(text))
    matches = _TOKEN.finditer("".join(pieces).lower())
    return [(starts[match.start()], ends[match.end() - 1]) for match in matches]


def is_word(token: str) -> bool:
    """Punctuation is no word; nor are long numbers, which are ids and dates more often than not."""
    return token[0].isalnum() and not (len(token) > 2 and token.isdigit())


def is_chinese(token: str) -> bool:
    return "\u3400" <= token <= "\u9fff" or "\U00020000" <= token <= "\U0003134f"


@lru_cache(maxsize=4096)
def _fold(character: str) -> str:
    if character in _TYPOGRAPHY:
        return _TYPOGRAPHY[character]
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", character).casefold())
