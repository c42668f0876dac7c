"""Labels that name findings: joined by | or ;, written as a list, or inside a phrase."""

import re
from collections.abc import Iterable

from hilum.errors import HilumError, nearest_names
from hilum.notes.words import DENIED_PREFIX, terms, without_doubt
from hilum.tables.cells import fold, tidy

NO_FINDING = "No Finding"
_NONE = re.compile(r"no[ _]?findings?|normal|none|healthy|negative|正常|无")
_LIST = re.compile(r"[\[({]\s*['\"].*[\])}]|\[.*]", re.DOTALL)
_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^,'"\s][^,]*)""")
_NEGATING = {"non", "非"}


def is_joined(label: str) -> bool:
    return bool(_LIST.fullmatch(label) or re.search(r"\S\s*[|;]\s*\S", label))


def names_in(label: str, separators: str = "|;") -> list[str]:
    if _LIST.fullmatch(label):
        parts = ["".join(groups) for groups in _ITEM.findall(label[1:-1])]
    else:
        parts = re.split(f"[{separators}]", label)
    return [name for name in map(tidy, parts) if name]


def means_none(name: str) -> bool:
    return bool(_NONE.fullmatch(fold(name)))


def holds(label: str, finding: str) -> bool:
    """Whether a label names the finding, also with other words, and does not deny it."""
    if fold(label) == fold(finding):
        return True
    parts = names_in(label, "|;/,") + names_in(label)
    if fold(finding) in map(fold, parts):
        return True
    # A number or a code is no word inside another one, as 1 is not in -1 or 1.5.
    wanted = without_doubt(terms(finding)) if re.search(r"[^\W\d_]", finding) else []
    return bool(wanted) and any(_mentions(without_doubt(terms(part)), wanted) for part in parts)


def _mentions(words: list[str], wanted: list[str]) -> bool:
    for start in range(len(words) - len(wanted) + 1):
        negated = _NEGATING.intersection(words[max(start - 2, 0) : start])
        if not negated and all(map(_same_word, words[start:], wanted)):
            return True
    return False


def _same_word(word: str, wanted: str) -> bool:
    """Also its plural, and after a combining form as in bronchopneumonia."""
    stem = re.escape(wanted)
    return word.startswith(DENIED_PREFIX) == wanted.startswith(DENIED_PREFIX) and bool(
        re.fullmatch(rf"{stem}|((?!pseudo)[a-z]{{3,}}o)?(?=.{{4}}){stem}(e?s)?", word)
    )


def spelled_finding(labels: Iterable[str], header: str, finding: str) -> str:
    """The finding as the labels spell it."""
    labels = list(labels)
    parts = [name for label in labels for name in names_in(label, "|;/,")]
    if not any(holds(label, finding) for label in labels):
        nearest = nearest_names(finding, parts)
        raise HilumError(f"No label in {header!r} holds the finding {finding!r}. {nearest}")
    return next((name for name in parts + labels if fold(name) == fold(finding)), finding)
