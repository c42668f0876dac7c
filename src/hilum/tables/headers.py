"""Matching headers regardless of letter case, spaces, underscores and a stated unit."""

import re
import unicodedata
from collections.abc import Callable, Collection
from functools import lru_cache

from hilum.tables.cells import normalised
from hilum.tables.units import is_unit, read_unit

NAMELESS = "Unnamed: "
"""With its position, the name of a column that has none; pandas writes the same."""
_LONGEST = 1000
"""Headers are cut to this length before their words are matched."""
_BRACKETED = re.compile(r"(?:[(\[]([^()\[\]]+)[)\]]|,([^,]+)$|(%)$)(.*)")
_LAST_WORDS = re.compile(
    r"(.*?[^\W\d]|.*?[a-z]\d)[\s_.]+(?:in[\s_.]+)?"
    r"(\S*/\S+|(?:[mμunp]?(?:g|mol|eq|i?u)|mcg)[\s_.]?(?:per[\s_.])?[dm]?l"
    r"|years|yrs|months|weeks|days|hours|kg|lbs?|cm|mm|mmhg|kpa|°[cf]|celsius|fahrenheit|[cf])"
    r"\.?",  # R writes "CRP (mg/dL)" as "CRP..mg.dL."
    re.IGNORECASE,
)
_WITHOUT_SLASH = re.compile(r"(?i)^(\w+?(?<=[glqu]))[\s_.]?(?:per[\s_.])?([dm]?l)$")
_AGE = re.compile(r"\b(age|alter|edad|eta|idade|leeftijd|wiek)\b|年龄|年齡")


@lru_cache(maxsize=1 << 15)
def header_key(header: str) -> str:
    """What is left of a header without letter case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", normalised(header)).casefold()


def match_header(name: str, headers: Collection[str]) -> str | None:
    if name in headers:
        return name
    matches = [header for header in headers if header_key(header) == header_key(name)]
    return matches[0] if len(matches) == 1 else None


def match_headers(names: Collection[str], headers: Collection[str]) -> dict[str, str]:
    """The header that each name means. Names that match none, or several, are left out.

    >>> match_headers(["crp", "d_dimer", "wbc"], ["CRP (mg/L)", "D-dimer"])
    {'crp': 'CRP (mg/L)', 'd_dimer': 'D-dimer'}
    """
    found = {name: name for name in names if name in headers}
    keys: tuple[Callable[[str], object], ...] = (
        header_key,
        lambda header: (_stem(header), split_unit(header)[1]),
        _stem,
    )
    for key in keys:
        if len(found) in (len(names), len(headers)):
            break
        spare = _by_key(set(headers) - set(found.values()), key)
        wanted = _by_key(set(names) - found.keys(), key)
        found |= {name: spare[each] for each, name in wanted.items() if each in spare}
    return {name: found[name] for name in names if name in found}


def remarked_headers(names: Collection[str], headers: Collection[str]) -> dict[str, str]:
    """For each name, a header that differs only by a remark in brackets, which may matter.

    >>> remarked_headers(["SpO2 (%)", "age"], ["SpO2 (on air)", "sex"])
    {'SpO2 (%)': 'SpO2 (on air)'}
    """

    def key(header: str) -> str:
        return _stem(re.sub(r"[(\[].*", "", header).strip() or header)

    spare = _by_key(set(headers), key)
    return {name: spare[key(name)] for name in names if key(name) in spare}


def _by_key(headers: set[str], key: Callable[[str], object]) -> dict[object, str]:
    """Without the headers that share a key."""
    grouped: dict[object, list[str]] = {}
    for header in headers:
        grouped.setdefault(key(header), []).append(header)
    return {each: group[0] for each, group in grouped.items() if len(group) == 1}


def _stem(header: str) -> str:
    return re.sub(r"(?<=\w)[-.](?=\w)", "", header_key(split_unit(header)[0]))


@lru_cache(maxsize=1 << 12)
def split_unit(header: str) -> tuple[str, str]:
    """The name, and the unit that the header states or "".

    >>> [split_unit(header) for header in ("CRP (mg/dL)", "temp_F", "Sex (M/F)", "Cystatin C")]
    [('CRP', 'mg/dl'), ('temp', '°F'), ('Sex (M/F)', ''), ('Cystatin C', '')]
    """
    if len(header) > _LONGEST // 5:
        return header, ""
    text = normalised(header.replace("º", "°"))
    choices = []
    for start in reversed(range(len(text))):
        if text[start] in "([,%" and (parts := _BRACKETED.fullmatch(text, start)):
            choices.append((text[:start] + parts[4], parts[1] or parts[2] or parts[3]))
    if parts := _LAST_WORDS.fullmatch(text):
        choices.append((parts[1], _WITHOUT_SLASH.sub(r"\1/\2", parts[2])))
    for name, stated in choices:
        unit = read_unit(stated.strip().removeprefix("in ")) or ""
        # "Hepatitis C" has no temperature.
        letter = re.fullmatch("[A-Zcf]", stated.strip()) and "temp" not in name.casefold()
        if (name := name.strip(" _,")) and not letter and is_unit(unit):
            return name, unit
    return header, ""


def is_age(header: str) -> bool:
    return bool(_AGE.search(header_words(header)))


@lru_cache(maxsize=1 << 15)
def header_words(header: str) -> str:
    plain = "".join(
        c for c in normalised(header[:_LONGEST], "NFKD") if not unicodedata.combining(c)
    )
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", plain)
    return " ".join(re.findall(r"[^\W_]+", spaced.replace("#", " no ").casefold()))
