"""Cut words out of a note and close the gap, so that nothing shows where they stood."""

import re
from collections.abc import Iterable

_CUT = "\0"
_OPEN, _CLOSE = r"(\[{（【《“‘「<", r")\]}）】》”’」>"
_STOPS = ".!?。！？"
_SEPARATOR = rf"[\s{_STOPS},;:，；：、/\\|&=_•·‐-—−-]"
_ATTACHED = re.compile(rf"(?:(?<!\w)[?#]{{1,8}})?{_CUT}(?:['’]s\b|\+(?!\w))?")
_NEIGHBOURS = re.compile(rf"{_CUT}(?:[^\S\n]|[,，、/&_‐-—−-]){{0,8}}(?={_CUT})")
_WRAPPED = re.compile(
    rf"[{_OPEN}]{_SEPARATOR}{{0,8}}{_CUT}{_SEPARATOR}{{0,8}}[{_CLOSE}]|([\"'*]){_CUT}\1"
)
_LEADING = re.compile(rf"{_SEPARATOR}*")
_OPENS, _CLOSES = re.compile(f"[{_OPEN}]"), re.compile(f"[{_CLOSE}]")
_LOWER_START = re.compile(r"[.!?]\s+[a-z]")
_STRENGTHS = ",，、", ";；", ":：" + _STOPS
_DEEPEST_BRACKETS = 4


def cut(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """`text` without the characters of `spans`, which are in order and do not overlap."""
    text = text.replace(_CUT, " ")
    kept, done = [], 0
    for start, end in spans:
        kept += [text[done:start], _CUT, _unpaired_brackets(text[start:end]), _CUT]
        done = end
    marked = _ATTACHED.sub(_CUT, "".join([*kept, text[done:]]))
    for _ in range(_DEEPEST_BRACKETS):
        marked = _WRAPPED.sub(_CUT, _NEIGHBOURS.sub("", marked))
    is_prose = any(stop in text for stop in ".!?") and not _LOWER_START.search(marked)
    capitals = is_prose and not text.islower()
    first, *rest = marked.split(_CUT)
    pieces = [first]
    for piece in rest:
        pieces[-1:] = _joined(pieces[-1], piece, capitals)
    return "".join(pieces).strip()


def _unpaired_brackets(removed: str) -> str:
    """They stay, since their partners do."""
    surplus = len(_OPENS.findall(removed)) - len(_CLOSES.findall(removed))
    return "".join((_OPENS if surplus > 0 else _CLOSES).findall(removed)[: abs(surplus)])


def _joined(before: str, after: str, capitals: bool) -> list[str]:
    """The two sides of a cut with one separator between them, as finished text and an open end."""
    left, right = _separator(before[::-1])[::-1], _separator(after)
    before, after = before[: len(before) - len(left)], after[len(right) :]
    if not before or _OPENS.match(before[-1]):
        gap = left if not before and "\n" not in right and after else ""
    elif _CLOSES.match(after):
        gap = ""
    elif not after and not right:
        gap = left if _strength(left) == len(_STRENGTHS) else ""
    else:
        gap = _stronger(left, right)
    opens_sentence = not before or any(stop in gap for stop in _STOPS)
    was_inside = _strength(right) < len(_STRENGTHS) and "\n" not in right
    if capitals and opens_sentence and was_inside and after.partition(" ")[0].islower():
        after = after[0].upper() + after[1:]
    # With nothing after the cut, the next one still needs the last character before the gap.
    return [before, gap + after] if after else [before[:-1], before[-1:] + gap]


def _separator(text: str) -> str:
    return text[: len(text) - len(_LEADING.sub("", text, count=1))]


def _strength(separator: str) -> int:
    ranked = enumerate(_STRENGTHS, start=1)
    return max((rank for rank, marks in ranked if set(marks) & set(separator)), default=0)


def _stronger(left: str, right: str) -> str:
    """The weightier punctuation of the two, and a line break if either had one."""
    if "\n" in left:
        return left if "\n" not in right else left[: left.index("\n")] + right[right.index("\n") :]
    chosen = left if _strength(left) >= _strength(right) else right
    if "\n" in right:
        marks = chosen.split("\n")[0].rstrip() if _strength(chosen) else ""
        return marks + right[right.index("\n") :]
    if _strength(chosen):
        return chosen
    return " " if any(map(str.isspace, left + right)) else left
