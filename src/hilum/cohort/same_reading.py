"""Other findings from the reading that gave the label, as a report labeller writes them.

They are known no sooner than the label is. Plain 0/1 columns look like a patient's history, so
there only the names can tell.
"""

import re
from collections.abc import Collection

import numpy as np

from hilum.cohort.outcome_names import names_an_outcome
from hilum.tables.cells import Cells, as_category, distinct
from hilum.tables.headers import header_words
from hilum.tables.table import Table

SAME_READING = "findings from the same reading as the label"

_FEWEST = 3
"""Columns beside the label that make a reading, where the label does not share a rare coding."""
_MOST_GRADES = 5
_BLANK, _YES, _NO, _DOUBT = "", "yes", "no", "doubt"
_ANSWERS = {
    _BLANK: r"|not mentioned|unmentioned|-2(\.0+)?",
    _YES: r"1(\.0+)?|y|yes|true|pos|positive|present",
    _NO: r"0(\.0+)?|n|no|false|neg|negative|absent",
    _DOUBT: r"-1(\.0+)?|u|uncertain|unsure|possible|probable|equivocal|indeterminate|maybe",
}
_FINDING = re.compile(
    r"atelecta|cardiomegal|cardiomediastin|consolidation|o?edema|effusion|emphysema|fibrosis|hernia"
    r"|infiltrat|\bmass\b|nodule|pleural|pneumo(nia|thorax)|opacit|fracture|lesion|no finding"
    r"|support device|ground glass|cavit|calcification|granuloma|bronchiectasis"
)
_CLINICAL = re.compile(r"\b(history|hx|prior|previous|known|chronic|leg|ankle|pedal|peripheral)\b")

Coding = dict[str, float]
"""The share of the rows with each kind of answer."""


def same_reading(table: Table, labels: Collection[str], inputs: Collection[str]) -> list[str]:
    """Those of `inputs` that were read off the same image or report as one of `labels`."""
    asked = {name: coding for name in labels if (coding := _coding(table.columns[name]))}
    if not asked or all(map(names_an_outcome, asked)):
        return []
    codings = {name: coding for name in inputs if (coding := _coding(table.columns[name]))}
    doubting = [name for name, coding in codings.items() if {_YES, _DOUBT} <= coding.keys()]
    # A labeller has four answers, and is silent on most findings in any one report.
    mined = [name for name in doubting if codings[name].get(_BLANK, 0) >= 0.3]
    three_way = [name for name in doubting if codings[name].keys() & {_NO, _BLANK}]
    graded = (name for name in inputs if _names_a_finding(name))
    named = [n for n in graded if n in codings or len(table.columns[n].unique()) <= _MOST_GRADES]
    found = set()
    if any({_YES, _DOUBT} < coding.keys() for coding in asked.values()) and len(three_way) > 1:
        found |= {*three_way}
    if len(mined) >= _FEWEST and any(_NO in codings[name] for name in mined):
        found |= {*mined}
    if found or (len(named) >= _FEWEST and any(map(_names_a_finding, asked))):
        found |= {*named}
    return _with_neighbours(list(table.columns), found, codings, labels)


def _with_neighbours(
    order: list[str], found: set[str], codings: dict[str, Coding], labels: Collection[str]
) -> list[str]:
    """A finding that is never in doubt, such as "no finding", stands among or beside the others."""
    places = [place for place, name in enumerate(order) if name in found]
    if not places:
        return []
    for start, step in [(place, step) for place in places for step in (1, -1)]:
        run: list[str] = []
        for name in order[start::step][1:]:
            if name in found:
                found.update(run)
            if name in found or not (name in codings or name in labels):
                break
            if name in codings and not run and codings[name].get(_BLANK, 0) >= 0.3:
                found.add(name)
            elif name in codings:
                run.append(name)
    return [name for name in order if name in found]


def _coding(cells: Cells) -> Coding:
    """Empty unless every cell is such an answer."""
    if not all(_answer(cell or "") is not None for cell in cells[:8].to_pylist()):
        return {}
    values, codes = distinct(cells)
    coding: Coding = {}
    for value, rows in zip(values, np.bincount(codes, minlength=len(values)), strict=True):
        if (answer := _answer(value)) is None:
            return {}
        if rows:
            coding[answer] = coding.get(answer, 0) + rows / len(codes)
    return coding


def _answer(cell: str) -> str | None:
    text = as_category(cell)
    return next((kind for kind, words in _ANSWERS.items() if re.fullmatch(words, text)), None)


def _names_a_finding(header: str) -> bool:
    words = header_words(header)
    return bool(_FINDING.search(words)) and not _CLINICAL.search(words)
