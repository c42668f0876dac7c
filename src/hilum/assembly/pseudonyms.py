"""Which columns --pseudonymise allows: measurements, categories and prose, by their cells."""

import importlib
import pkgutil
import re
from collections.abc import Callable, Collection
from functools import cache

import numpy as np
import pandas as pd

from hilum.assembly import words
from hilum.assembly.ids import as_typed
from hilum.cohort import headers
from hilum.privacy import MIN_PATIENTS
from hilum.tables.cells import Cells, fold, mapped
from hilum.tables.date_formats import looks_like_date

_FEW = 10
"""With fewer patients, how often a value repeats shows little."""
_LONGEST_MEASUREMENT = 7
"""In digits. National ids, telephone numbers and dates have more."""
_LARGE_MEASUREMENTS = (
    r"\b(count|load|copies|plt|platelets?|thrombo\w+|wbc|rbc|leu[ck]o\w+|\w*(phils?|cytes?)|\w*bnp"
    r"|dimer|ferritin|trop\w*|c?pk|ck|hcg|cost|charges?|income|steps|per|[uµμm]l|mm3)\b|计数|血小板"
)
_CONTACT = re.compile(r"\S@\S+\.\w|(?<!code )(?<![\d.])\d(?:[-./ ()]{0,2}\d){6}")
_STREET = re.compile(
    r"(?=.*\d).*(\b(street|st|road|rd|avenue|ave|av|lane|drive|way|rue|calle|rua|via|ul)\b"
    r"|(strasse|str|straat|weg|gatan|vej|gade)\b|[路街巷村]|\bул\b)"
)
_CLINICAL = re.compile(
    r"(?:(?:not?|non|un|ex|very|never|former|current|past|yes|true|false|none|unknown|other"
    r"|(?:fe)?male|wo?man|man|pos(?:itive)?|neg(?:ative)?|(?:ab)?normal|detected|reactive|trace"
    r"|present|absent|mild|moderate|severe|critical|low|medium|high|left|right|bilateral"
    r"|smoker|smoking|alive|dead|died|single|married|divorced|widowed"
    r"|white|black|asian|hispanic|latino|caucasian|african|american|native|mixed"
    r"|clear|cloudy|yellow|green|brown|red|north|south|east|west|central|day|night|oral|nasal"
    r"|home|ward|icu|emergency|elective|urgent|inpatient|outpatient|medical|surgical"
    r"|stage|grade|class|type|[fmynabo]|ab|pa|ap|[iv]{1,3}[abc]?|(?:[cp]?[tnm][0-4x][abc]?)+"
    r"|[a-z]\d\d\.\d+|code \S+|\d{1,3}(?:[/:-]\d{1,4})?[abc]?"
    r"|[男女是否有无]性?|弱?[阴阳]性|正常|异常|[轻中重][度型症]?)(?:[-+ /,]+|$))+|[-+±]+"
)
"""Results and categories that are nobody's own, however few patients have them."""


def why_identifying(
    name: str, texts: Cells, numbers: np.ndarray, patients: np.ndarray, has_unit: bool = False
) -> str:
    """Why a test's values could identify a patient, or "" if they are allowed.

    `texts` are the values as typed, and `numbers` is NaN where one is no number.
    """
    cells = pd.DataFrame({"text": mapped(texts, as_typed), "number": numbers, "patient": patients})
    is_number = ~np.isnan(numbers)
    measured = cells[np.isfinite(numbers) & (cells["text"] != "")]
    others = cells[~is_number & (cells["text"] != "")]
    reason = _why_numbers(measured, has_unit or words.matches(name, _LARGE_MEASUREMENTS))
    # Stray words among numbers are never written.
    if reason or len(others) * 2 <= len(cells):
        return reason
    return _why_words(name, cells[cells["text"] != ""])


def _holders(cells: pd.DataFrame, column: str) -> pd.Series:
    """How many patients have each value."""
    return cells.groupby(column)["patient"].nunique()


def _share(values: Collection[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(value)) for value in values) / max(len(values), 1)


def _why_numbers(cells: pd.DataFrame, may_be_large: bool) -> str:
    """Each value counts once, so that a placeholder such as 0 hides nothing."""
    holders = _holders(cells, "number")
    if len(holders) <= _FEW and (holders >= MIN_PATIENTS).all():
        return ""
    values, texts = np.abs(holders.index.to_numpy()), cells["text"].unique()
    patients = cells["patient"].nunique()
    is_constant = holders.sum() < 1.2 * patients
    is_unique = (holders == 1).mean() > 0.95 and is_constant
    if (values % 1 != 0).mean() > 0.5:
        if _share(texts, re.compile(r"\d{6}[.,]\d{4}").fullmatch) > 0.5:
            return "long numbers, like ids or telephone numbers"
        precise = _share(texts, re.compile(r"-?\d+[.,]\d{5,8}").fullmatch) > 0.5
        is_local = values.min() > 15 and values.max() <= 180 and values.std() < 1.5
        return "map coordinates" if precise and is_local and is_unique and not may_be_large else ""
    digits = np.floor(np.log10(np.maximum(values, 1))) + 1
    is_exact = (values % 100 != 0).mean() > 0.5
    # A count as large as an id, such as a viral load, spans several orders of magnitude.
    is_even = (np.abs(digits - np.median(digits)) <= 1).mean() > 0.8
    if np.median(digits) > _LONGEST_MEASUREMENT and (is_even if may_be_large else True):
        return "long numbers, like ids or telephone numbers" if is_exact or digits.min() > 9 else ""
    if _share(texts, re.compile(r"0\d{2,}").fullmatch) > 0.05:
        return "numbers with leading zeros, like ids or postcodes"
    if may_be_large:
        return ""
    if np.median(digits) >= 5 and is_even and is_constant and (values % 10 != 0).mean() > 0.5:
        return "numbers of five digits or more, like ids, postcodes or dates"
    if is_constant and ((values >= 1900) & (values <= 2030)).all() and len(values) > 1:
        return "years"
    # By the birthday problem, so many measurements in so narrow a range would not all differ.
    if is_unique and len(values) ** 2 > 10 * (np.ptp(values) + 1) and (holders == 1).all():
        return "a different number for each patient"
    return ""


def _why_words(name: str, cells: pd.DataFrame) -> str:
    cells = cells.assign(key=cells["text"].map(fold))
    holders, patients = _holders(cells, "key"), cells["patient"].nunique()
    typed = dict(zip(cells["key"], cells["text"], strict=True))
    is_note = headers.is_note(name)
    if _share(typed.values(), lambda text: _is_prose(text, is_note)) > 0.5:
        return ""
    rare = holders.index[holders < MIN_PATIENTS]
    if any(_CONTACT.search(key) for key in rare) or _share(list(rare), _is_date) > 0.5:
        return "ids, dates or contact details"
    unknown = holders[[not _CLINICAL.fullmatch(key) for key in holders.index]]
    keys = list(unknown.index)
    if _share(keys, _STREET.match) > 0.5:
        return "addresses"
    singles = unknown.index[unknown == 1]
    is_site = headers.is_site(name)
    if (len(singles) or len(keys) > 3) and not is_site and _share(keys, _is_name) >= 0.6:
        return "names"
    if patients < _FEW:
        # Names, places and ids have a capital or a digit. Words in other scripts may be any.
        singles = [k for k in singles if not (is_site or re.fullmatch("[a-z /-]+", typed[k]))]
        if holders.sum() >= 2 * patients:  # they change for a patient
            return ""
    # The share of values that occur once is the chance that the next patient's is new (Good, 1953).
    return "words that few patients share" if len(singles) > 0.25 * holders.sum() else ""


def _is_date(text: str) -> bool:
    return looks_like_date(text) and not _CLINICAL.fullmatch(text)


def _is_prose(text: str, is_note: bool) -> bool:
    """Names and addresses are short, or have capitals."""
    tokens = re.findall(r"[^\W\d_]{2,}", text)
    chinese = len(re.findall(r"[\u3400-\u9fff]", text))
    if not is_note:
        return sum(map(str.islower, tokens)) >= 8 or (chinese >= 20 and "。" in text)
    is_sentence = text.endswith((".", "。")) or any(map(str.islower, tokens))
    is_personal = "@" in text or _STREET.match(text.casefold()) or _is_name(fold(text))
    return len(tokens) >= 6 or ((is_sentence or chinese > 3) and not is_personal)


def _is_name(key: str) -> bool:
    names, tokens = _known_names(), re.findall(r"[^\W\d_]+", key)
    if re.fullmatch(r"[\u3400-\u9fff\uac00-\ud7af]{1,3}", key):  # the family name comes first
        return key in names or key[0] in names
    tokens = [token for token in tokens if len(token) > 1]
    return 0 < len(tokens) <= 4 and _share(tokens, names.__contains__) > 0.5


@cache
def _known_names() -> frozenset[str]:
    """Common given and family names, in each language that Faker has."""
    from faker.providers import person

    names: set[str] = set()
    for locale in pkgutil.iter_modules(person.__path__, f"{person.__name__}."):
        for field, listed in vars(importlib.import_module(locale.name).Provider).items():
            if "_names" in field and isinstance(listed, Collection):
                names.update(map(str.casefold, listed))
    return frozenset(names)
