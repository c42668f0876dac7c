"""Unsafe options and the audit's findings, as every command states them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from hilum.evaluation.verdict import SEVERITIES, Statement, Summary, error, note, warning
from hilum.evaluation.wording import count, listed, some

_FAULTS = {
    "duplicate-images": "repeated pictures",
    "label-in-text": "notes that give the label away",
    "label-in-column": "columns that give the label away",
    "site-confounding": "sites that predict the label",
    "image-shortcut": "shortcuts in the images",
    "id-conflict": "an id that may stand for two people",
    "label-changes": "a label that may describe the present and not the future",
    "small-class": "a class with very few patients",
    "mostly-missing": "records that are mostly empty",
}
_OTHER = "other faults in the table"


def unsafe(marks: Sequence[str]) -> Iterator[Statement]:
    for mark in marks:
        yield error("unsafe", f"Unsafe: {mark}")


def audit(findings: Sequence[Summary], table: str = "") -> Iterator[Statement]:
    """`table` says whose audit it was, where a run has two tables."""
    who = f"The audit of {table}" if table else "The audit"
    errors = [each for each in findings if each["severity"] == "error"]
    for kind in dict.fromkeys(each["kind"] for each in errors):
        yield _errors(who, [each for each in errors if each["kind"] == kind])
    tally = Counter(each["severity"] for each in findings)
    if not findings:
        yield note("audit", f"{who} found nothing, but it finds only some faults.")
        return
    found = f"{who} gave {listed([count(tally[each], each) for each in SEVERITIES if tally[each]])}"
    if tally["note"] == len(findings):
        yield note("audit", f"{found} and no warning, but it finds only some faults.")
        return
    kinds = {each["kind"] for each in findings if each["severity"] != "note"}
    faults = [fault for kind, fault in _FAULTS.items() if kind in kinds]
    if kinds - _FAULTS.keys():
        faults.append(_OTHER if faults else _OTHER.removeprefix("other "))
    yield warning("audit", f"{found}. What could be fooling the model: {listed(faults)}.")


def _errors(who: str, alike: Sequence[Summary]) -> Statement:
    advice = " ".join(each.get("remedy") or "" for each in alike)
    remedies = " ".join(dict.fromkeys(re.split(r"(?<=\.) ", advice)))
    if len(alike) == 1:
        return error("audit", f"{who} found an error. {alike[0]['public_message']} {remedies}")
    columns = list(dict.fromkeys(name for each in alike for name in each.get("columns") or ()))
    fault = _FAULTS.get(alike[0]["kind"], _OTHER)
    return error("audit", f"{who} found {len(alike)} errors: {fault} ({some(columns)}). {remedies}")
