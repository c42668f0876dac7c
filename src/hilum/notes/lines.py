"""Tell real line breaks from those that only wrap a long line."""

import re

_OTHER_BREAK = re.compile(r"\r(?!\n)|[\v\f\x1c-\x1f\x85\u2028\u2029]")
_FULL_LINE, _NARROWEST, _RAGGED = 40, 20, 0.85
_LOWER_START = re.compile(r" {0,8}[a-z]")
_NEW_ITEM = re.compile(r"\s*(?:\Z|[-*•·\[☐☑☒]|\d{1,2}[.)]\s|[^\W\d][\w /]{0,24}[:=：])")
_LINKS = "or|and|nor|of|to|with|without|for|than|is|are|was|were"
_LEFT_OPEN = re.compile(rf"(?i)\s(?:{_LINKS}|in|the|an|any|not)\s*\Z")
_CARRIES_ON = re.compile(r"(?i)\s*(?:or|and|nor|of)\s")
_FULL_STOP = re.compile(r"[.!?](?!\d)")


def unwrapped(text: str) -> str:
    """`text` at the same length, with a line feed at every real line break and nowhere else."""
    lines = _OTHER_BREAK.sub("\n", text.replace("\t", " ")).split("\n")
    if len(lines) == 1:
        return lines[0]
    full = max(_NARROWEST, min(_FULL_LINE, _RAGGED * max(map(len, lines))))
    pieces = [lines[-1]]
    # Read upwards, to know whether what follows a break runs on to a full stop.
    reaches_stop = False
    for line, below in zip(lines[-2::-1], lines[:0:-1], strict=True):
        reaches_stop = reaches_stop or bool(_FULL_STOP.search(below))
        is_wrap = _is_wrap(line, below, full, reaches_stop)
        reaches_stop = reaches_stop and is_wrap
        pieces += [" " if is_wrap else "\n", line]
    return "".join(reversed(pieces))


def _is_wrap(line: str, below: str, full: float, reaches_stop: bool) -> bool:
    if len(line) >= _FULL_LINE and _LOWER_START.match(below):
        return True
    if _NEW_ITEM.match(below) or not line.strip() or line.rstrip()[-1] in ".!?:。！？：":
        return False
    if _LEFT_OPEN.search(line[-_NARROWEST:]) or _CARRIES_ON.match(below):
        return True
    word = below.split(maxsplit=1)[0]
    # Where both cases are used, a capital opens a new sentence. A list has no full stops.
    if word.istitle() and not below.isupper():
        return False
    return line.rstrip()[-1] == "," or (reaches_stop and len(line) + 1 + len(word) > full)
