"""What the explanations of a table's cases show, in sentences."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hilum.attribution.probe import MIN_EVIDENCE
from hilum.evaluation.wording import count, listed

NAMED = 3
Row = Mapping[str, Any]


def summary_sentences(summary: Row) -> list[str]:
    """From what `explain_table` returned. The reasons for doubt come first."""
    return [*_doubts(summary), *_reliance(summary), *_directions(summary), *_unranked(summary)]


def _doubts(summary: Row) -> Iterator[str]:
    if failures := summary["failures"]:
        yield (
            f"{count(len(failures), 'row')} could not be scored. The first is row "
            f"{failures[0]['row']}: {failures[0]['error']}"
        )
    of_all = f"of the {count(summary['cases'], 'case')}"
    if unfamiliar := summary["unfamiliar"]:
        yield f"In {unfamiliar} {of_all}, an input was unlike the training data."
    if incomplete := summary["incomplete"]:
        yield f"In {incomplete} {of_all}, most of what the model relies on was missing."
    if undecided := summary["undecided"]:
        yield f"In {undecided} {of_all}, the answer was undecided."


def _reliance(summary: Row) -> Iterator[str]:
    total = sum(row["evidence"] for row in summary["inputs"])
    if total < MIN_EVIDENCE:
        yield "No input moves the answers in this table."
        return
    shares = [
        f"{_name(row)} ({row['evidence'] / total:.0%})"
        for row in summary["inputs"]
        if row["evidence"] >= MIN_EVIDENCE or row is summary["inputs"][0]
    ]
    if len(summary["inputs"]) == 1:
        yield f"All of the evidence comes from {_name(summary['inputs'][0])}."
    else:
        yield f"By their part of the evidence, the answers rest on {listed(shares)}."
    idle = [row for row in summary["inputs"][1:] if row["evidence_where_given"] < MIN_EVIDENCE]
    if idle:
        yield f"Almost nothing comes from {listed(list(map(_name, idle)))}."
    if fields := _leading(summary["fields"]):
        yield f"Among the fields, most comes from {listed(list(map(_name, fields)))}."


def _directions(summary: Row) -> Iterator[str]:
    for group in summary["classes"]:
        for title, sign in (("For", 1), ("Against", -1)):
            words, values = (
                _leading([row for row in group[key] if sign * row["evidence"] > 0])
                for key in ("words", "values")
            )
            signs = [f"{row['name']} {_value(row['value'])}" for row in values]
            signs += map(_word, words)
            if signs:
                yield f"{title} {group['towards']}: {', '.join(signs)}."


def _unranked(summary: Row) -> Iterator[str]:
    if few := [f"{_name(row)} ({row['cases']})" for row in summary["fields"] if row["few_cases"]]:
        shown = few[:8] + [f"{len(few) - 8} more"] * (len(few) > 8)
        yield f"Too few cases have these fields to rank them: {listed(shown)}."


def _leading(rows: Sequence[Row]) -> list[Row]:
    strong = (row for row in rows if abs(row["evidence"]) >= MIN_EVIDENCE)
    return [row for row in strong if not row["few_cases"]][:NAMED]


def _name(row: Row) -> str:
    return f"“{row['name']}”"


def _value(value: str) -> str:
    return value if value.startswith(tuple("<>≤≥")) else f"= {value}"


def _word(row: Row) -> str:
    return f"“{row['word']}”" + (" denied" if row["denied"] else " in doubt" * row["uncertain"])
