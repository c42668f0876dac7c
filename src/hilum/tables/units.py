"""What may follow a number: a laboratory's flag, a unit, or both."""

import re
from functools import lru_cache
from typing import NamedTuple

LONGEST_NUMBER = 60
"""In characters, with its unit and flags."""

_SPELLINGS = {
    "°C": "°c c oc degc celsius 度",
    "°F": "°f f degf fahrenheit",
    "%": "% percent pct",
    "years": "y yr yrs year years yo y/o y.o. yearsold a. jahre ans años 岁",
    "months": "mo mos month months 月 个月",
    "weeks": "w wk wks week weeks 周",
    "days": "day days 天",
    "hours": "hr hrs hour hours 小时",
    "min": "min mins minute minutes",
    "s": "s sec secs second seconds 秒",
    "/min": "/min bpm beats/min breaths/min 次/分",
    "kg": "kg kgs kilograms",
    "lb": "lb lbs pounds",
    "in": "in inch inches",
    "mmHg": "mmhg torr",
    "kPa": "kpa",
    "mL": "ml cc",
    "L": "litre litres liter liters",
}
_UNITS = {spelling: unit for unit, all_ in _SPELLINGS.items() for spelling in all_.split()}
_PLAIN = frozenset(
    {"g", "mg", "ug", "ng", "pg", "fl", "dl", "ul", "m", "cm", "mm", "ft", "ms", "u", "iu", "d"}
    | {"mmol", "umol", "meq", "mosm", "cmh2o", "hu", "gy", "mgy", "kv", "kvp", "mas", "kcal"}
    | {"m2", "cm2", "mm2", "cm3", "mm3", "°", "‰", "ppm", "packyears", "pack-years"}
)
_RATIO = re.compile(r"([x*]?10[\^*e]?\d+|[a-z]{1,7}\d?|)(/(\d+\.?\d*)?[a-z]{1,5}\^?\d?){1,2}[a-z]*")
_ARROWS = re.compile(r"[↑↓▲▼⬆⬇!]+|[*+]+$")
_FLAG = re.compile(r"(^|\s)(hh?|ll?|high|low)(?=\s|$)|[(\[](hh?|ll?|high|low|[-+*]|)[)\]]")

LETTER_UNITS = {"l": ("L", {"mL", "dl"}), "h": ("hours", {"min", "days", "d"})}
"""Flags that are units beside certain others: "3 L" is low, but not beside "500 mL"."""

_PREFIXES = {"": "", "k": "kilo", "d": "deci", "c": "centi", "m": "milli", "u": "micro"}
_PREFIXES |= {"n": "nano", "p": "pico", "f": "femto"}
_BASES = {"g": "gram", "l": "liter", "mol": "mole", "u": "enzyme_unit", "iu": "enzyme_unit"}
_BASES |= {"kat": "katal", "eq": "equivalent", "osm": "osmole"}
_TERMS = {
    **{p + b: prefix + base for p, prefix in _PREFIXES.items() for b, base in _BASES.items()},
    **{name: name for name in ("years", "months", "weeks", "days", "hours", "min", "s", "ms")},
    **{name: name for name in ("m", "cm", "mm", "ft", "lb", "mmHg", "kPa", "mL", "L")},
    **{f"{name}{n}": f"({name}**{n})" for name in ("m", "cm", "mm") for n in (2, 3)},
    **{"°C": "degC", "°F": "degF", "%": "percent", "‰": "permille", "in": "inch", "d": "day"},
    **{"h": "hour", "hr": "hour", "day": "day", "cumm": "(mm**3)", "cmh2o": "cmH2O"},
}
"""Each in Pint's spelling."""
_COUNTS = {"": 1.0, "cells": 1.0, "k": 1e3, "thou": 1e3, "mill": 1e6}
_QUOTIENT = re.compile(r"(?P<top>[^/]*)/(?P<bottom>.+?)(?P<qualifier>feu|ddu|/1\.73m2)?")


class UnitExpression(NamedTuple):
    text: str
    """In Pint's spelling."""
    multiple: float = 1.0
    """The factor in a unit such as 10^9/L."""
    qualifier: str = ""
    """What else must agree, such as a D-dimer's FEU."""


@lru_cache(maxsize=4096)
def read_unit(suffix: str) -> str | None:
    """The unit in one spelling, "" where there is none, or None where this is no unit."""
    if len(suffix) > LONGEST_NUMBER:
        return None
    text = suffix.casefold().replace("μ", "u").replace("×", "x").replace("˚", "°")
    text = _FLAG.sub("", _ARROWS.sub("", re.sub(r"\bper ", "/", text))).replace(" ", "")
    text = text.replace("mcg", "ug").replace("/100ml", "/dl").strip("()[]")
    if text in _UNITS:
        return _UNITS[text]
    if not text or text in _PLAIN:
        return text
    if _RATIO.fullmatch(text):
        return re.sub(r"^[x*]?10[\^*e]?", "10^", text).replace("iu/", "u/")
    return None


def unit_expression(unit: str) -> UnitExpression | None:
    """Of a result of `read_unit`. None where a part of it is unknown, as in "m/f"."""
    if unit in _TERMS:
        return UnitExpression(_TERMS[unit])
    if not (parts := _QUOTIENT.fullmatch(unit)):
        return None
    top, below = parts["top"], [_TERMS.get(term, "") for term in parts["bottom"].split("/")]
    count = 10.0 ** int(top[3:]) if re.fullmatch(r"10\^\d\d?", top) else _COUNTS.get(top)
    # "M/uL" is millions, but its capital is gone.
    if not all(below) or (count is None and (top not in _TERMS or top == "m")):
        return None
    text = "/".join([_TERMS.get(top, "1"), *below])
    return UnitExpression(text, count or 1.0, parts["qualifier"] or "")


def is_unit(unit: str) -> bool:
    """Of a result of `read_unit`. Anything per litre is a unit, known or not. "m/f" is none."""
    return bool(unit_expression(unit) or re.fullmatch(r"\w{2,}/[dmu]?l", unit))


def written(unit: str) -> str:
    """With the capital of the litre, which `read_unit` folds away."""
    return re.sub(r"(^|(?<=/))([dcmunf]?)l\b", r"\2L", unit)
