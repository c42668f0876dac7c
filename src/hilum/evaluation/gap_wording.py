"""Paired gaps as a table of text, and in words whether each is real."""

from collections.abc import Mapping
from typing import Any

from hilum.evaluation.wording import (
    estimate,
    in_a_sentence,
    listed,
    population,
    some,
    span,
    with_interval,
)

Row = Mapping[str, Any]

PLACES = 3


def gap_rows(gaps: Mapping[str, Row], own: str, other: str) -> list[list[str]]:
    """A header, and a row for each gap."""
    return [["", own, other, "Difference", "Better"]] + [
        [
            gap["name"],
            *(with_interval(gap[side], PLACES) for side in ("own", "other", "difference")),
            {"own": own, "other": other, "neither": "unclear"}.get(gap["favours"], ""),
        ]
        for gap in gaps.values()
    ]


def gap_sentences(gaps: Mapping[str, Row], own: str, other: str) -> str:
    """On the first gap, and then on the Brier score and the net benefit."""
    lead, *rest = gaps.values()
    name, difference = in_a_sentence(lead["metric"]), lead["difference"]
    if difference["low"] is None:
        return f"too few patients have each outcome to compare {own} with {other}."
    said = (
        f"the {name} was {estimate(lead['own'], PLACES)} for {own} and "
        f"{estimate(lead['other'], PLACES)} for {other}"
    )
    if not span(difference):
        return f"{said}, alike in every resample."
    said += (
        f", a difference of {estimate(difference, PLACES)} "
        f"(95% interval {span(difference, PLACES)})."
    )
    conclusion = {
        "neither": "The interval includes 0, so these patients do not show a real gap.",
        "own": f"The gap is beyond chance, in favour of {own}.",
        "other": f"The gap is beyond chance, in favour of {other}.",
        None: "Too few patients have each outcome to call the gap real.",
    }[lead["favours"]]
    briers = [gap for gap in rest if gap["metric"] == "brier"]
    briers = [gap for gap in briers if gap["outcome"] is None] or briers
    benefits = [gap for gap in rest if gap["threshold"]]
    more = [
        _tally("The Brier score", briers, "horizons", own, other),
        _tally("Net benefit", benefits, "thresholds", own, other),
    ]
    return " ".join(filter(None, [said, conclusion, *more]))


def _tally(subject: str, gaps: list[Row], units: str, own: str, other: str) -> str:
    sides = [gap["favours"] for gap in gaps if gap["favours"]]
    if not sides:
        return ""
    several = len(sides) > 1
    favours = [
        name + f" at {sides.count(side)} of {len(sides)} {units}" * several
        for side, name in (("own", own), ("other", other))
        if side in sides
    ]
    if favours:
        return f"{subject} favours {listed(favours)}."
    return f"{subject} shows no clear gap{f' at any of {len(sides)} {units}' * several}."


def added_value_sentence(pair: Row) -> str:
    own, other = (f"set {number}" for number in pair["sets"])
    changes = [
        f"{word} {some(pair[key])}"
        for word, key in (("with", "added"), ("without", "removed"))
        if pair[key]
    ]
    if not changes:
        return f"The runs on {own} and {other} read the same inputs, so there is no gap to find."
    return f"Set {pair['sets'][0]} is {other} {', and '.join(changes)}: " + gap_sentences(
        pair["metrics"], own, other
    )


def against_sentence(column: str, result: Row) -> str:
    who = f"On {population(result)} with “{column}”,"
    return f"{who} {gap_sentences(result['metrics'], 'the model', f'“{column}”')}"


def against_sentences(summary: Row) -> str:
    """For the verdict."""
    return " ".join(result["verdict"] for result in summary.get("against", {}).values())
