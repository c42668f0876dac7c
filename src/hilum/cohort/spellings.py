"""Category values that are plainly the same, such as "Male" and "M", or "yes" and "TRUE"."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from hilum.tables.cells import normalised

_YES = "yes y true t 1 ja oui si sim tak evet да 是 有"
_NO = "no n false f 0 nein non nao nee nie hayır нет 否 无"
_PAIRS = (
    (
        "male m man men boy mannlich maennlich masculin masculino maschio homme hombre 男 男性",
        "female f w woman women girl weiblich feminin femenino femmina femme mujer 女 女性",
    ),
    (_YES, _NO),
    (f"positive pos + detected 阳性 {_YES}", f"negative neg notdetected 阴性 {_NO}"),
    (f"present {_YES}", f"absent {_NO}"),
    ("left l", "right r"),
)
_UNSURE = {"0", "1", "t", "f"}
"""Beside other values these mean other things: 1 and 2 may be no and yes."""


def respellings(
    cells: Iterable[str], known: Collection[str], usual: Collection[str] = ()
) -> dict[str, str]:
    """For each of the folded `cells` that spells a `known` value another way, that value.

    `usual` are the column's common values, which may show that it uses other codes.

    >>> respellings(["male", "non smoker", "2"], ["m", "f", "non-smoker"])
    {'male': 'm', 'non smoker': 'non-smoker'}
    """
    keys = [_key(value) for value in known]
    meanings = {key: value for key, value in zip(keys, known, strict=True) if keys.count(key) == 1}
    for pair in _PAIRS:
        sides = [[_key(word) for word in side.split()] for side in pair]
        ours = [next((meanings[key] for key in side if key in meanings), None) for side in sides]
        # Both sides must be known: beside "h", "m" is a woman. And 1 and 0 alone mean nothing.
        if None in ours or (set(ours) == {"0", "1"} and len(known) > 2):
            continue
        other_codes = any(
            len(key) == 1 and key not in (*sides[0], *sides[1], *keys) for key in usual
        )
        for side, value in zip(sides, ours, strict=True):
            sure = (key for key in side if not (other_codes and key in _UNSURE))
            meanings = dict.fromkeys(sure, value or "") | meanings
    others = (cell for cell in cells if cell and cell not in known)
    return {cell: meanings[key] for cell in others if (key := _key(cell)) in meanings}


def _key(value: str) -> str:
    """Without accents, and without what stands between words."""
    plain = "".join(c for c in normalised(value, "NFKD") if not unicodedata.combining(c))
    return re.sub(r"(?<=[^\W\d_])[\s_.-]+(?=[^\W_])|(?<=[^\W\d_])\.$", "", plain)
