"""Headers that name what happened later. No cell shows when it was written, so only a name can."""

import re
from functools import lru_cache

from hilum.tables.headers import header_words

_WARD = r"(hospital|hosp|inpatient|icu|itu|hdu|intensive care|ward)"
_BESIDE_STAY = rf"({_WARD}|total|overall|post\w*|op|ed|\w?icu|in|days?|hours?|hrs|[dh]|log|\d+)"
_SUPPORT = r"(vent|ventilator|ventilation|ventilated|mv|ecmo)"
_OUTCOME = re.compile(
    r"\b(deaths?|dead(?! space)|died|deceased|expired?(?! (volume|tidal|minute|air|co)\b)"
    r"|mortali\w+|fatal|survival|survived|survivors?|alive|discharged|outcomes?|vital ?status)\b"
    r"|^follow ?up\b(?! (no|number)$)|死亡|存活|生存|出院|转归|结局|预后"
)
_STAY = re.compile(
    rf"^({_BESIDE_STAY} )*({_WARD}|h|s|total)?l ?o ?s(days)?( {_BESIDE_STAY})*$"
    rf"|\blength ?of ?(\w+ )?stay\b|^stay$"
    rf"|\b({_WARD}|(duration|days) of) stay( d)?$|\bstay (length|duration|days)\b"
    rf"|\b({_WARD}|{_SUPPORT}|stay|hospitali[sz]ation|bed) (stay )?(free )?(days|duration)\b"
    rf"|\b(days|duration|length|hours|time) (in|on|of) (the |mechanical )?({_WARD}|{_SUPPORT}"
    r"|hospitali[sz]ation)\b(?! (admission|arrival))"
    r"|\bdays (hospitali[sz]ed|ventilated)$"
    r"|verweildauer|liegedauer|duree (de|du) sejour|\bdegenza\b|\bestancia\b|住院(天数|时长|日数)"
)
_EARLIER = re.compile(
    r"\b(prior|previous|pre|before|history|hx|family)\b(?! (to )?(death|discharge|day|\d))"
)
_LEAVING = re.compile(
    rf"(^|\b({_WARD}|at|on|to|of|until|after|post|patient|status|home|day|date|time|type) )"
    r"discharges?\b(?! (colou?r|amount|volume|from (the )?(wound|ear|eye|nose|nipple)))"
)


@lru_cache(maxsize=4096)
def names_an_outcome(header: str, measured: bool = False) -> bool:
    """`measured` says that the column holds measurements, and not a few answers.

    After another word, "discharge" is a symptom ("sputum discharge"), unless it dates a measurement
    ("CRP discharge").
    """
    words = " ".join(re.findall(r"\d+|[^\d ]+", header_words(header)))
    if _EARLIER.search(words):
        return False
    at_discharge = measured and words.endswith("discharge") and "volume" not in words
    return at_discharge or any(each.search(words) for each in (_OUTCOME, _STAY, _LEAVING))
