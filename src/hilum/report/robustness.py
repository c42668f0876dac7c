"""The metrics under corrupted images and withheld inputs, for the terminal and the page."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from hilum.evaluation.wording import LOWER_IS_BETTER, METRIC_NAMES, count, with_interval
from hilum.report.plots import Axis, IntervalPlot, LinePlot, Series
from hilum.report.terminal import aligned

_NAMES = {"noise": "Gaussian noise", "blur": "Blur", "jpeg": "JPEG"}

Row = dict[str, Any]


def describe_robustness(robustness: dict[str, list[Row]]) -> str:
    rows = [
        [name, *(with_interval(figure, 3) for figure in _figures(row)), count(row["cases"])]
        for name, row in _named(robustness)
    ]
    header = ["Robustness", *_columns(robustness), "Cases"]
    return "\n".join([*aligned([header, *rows]), *_notes(robustness)])


def robustness_section(robustness: dict[str, list[Row]]) -> dict[str, Any]:
    """What `robustness.html` shows."""
    corrupted, metrics = robustness["corrupted"], _metrics(robustness)
    losses = [(row["input"], row["lost"][metrics[0]]) for row in robustness["withheld"]]
    ends = [0, *(end for _, loss in losses for end in loss.values() if end is not None)]
    title = f"{_lost(metrics[0])} without each input" if metrics else ""
    return {
        "plots": [_falling(corrupted, metric) for metric in metrics] if corrupted else [],
        "withheld": IntervalPlot(title, losses, Axis.around("", ends), 0) if ends[1:] else "",
        "columns": _columns(robustness),
        "rows": [(name, _figures(row), row) for name, row in _named(robustness)],
        "notes": list(_notes(robustness)),
    }


def _metrics(robustness: dict[str, list[Row]]) -> list[str]:
    return next((list(row["lost"]) for _, row in _named(robustness)), [])


def _lost(metric: str) -> str:
    return f"{METRIC_NAMES[metric]} {'added' if metric in LOWER_IS_BETTER else 'lost'}"


def _columns(robustness: dict[str, list[Row]]) -> list[str]:
    return [title for name in _metrics(robustness) for title in (METRIC_NAMES[name], _lost(name))]


def _named(robustness: dict[str, list[Row]]) -> Iterator[tuple[str, Row]]:
    for row in robustness["corrupted"]:
        yield f"{_NAMES[row['corruption']]} {row['strength']:g} ({row['unit']})", row
    for row in robustness["withheld"]:
        yield f"Without {row['input']}", row


def _figures(row: Row) -> list[dict[str, Any]]:
    return [figure for metric in row["lost"] for figure in (row[metric], row["lost"][metric])]


def _notes(robustness: dict[str, list[Row]]) -> Iterator[str]:
    if not robustness["corrupted"]:
        yield "Nothing was corrupted: no case has an image that the model reads."
    for row in robustness["withheld"]:
        if not row["cases"]:
            yield f"Without {row['input']} no case can be scored: the model has no other input."


def _falling(corrupted: list[Row], metric: str) -> LinePlot:
    series, error = [], metric in LOWER_IS_BETTER
    for kind, steps in groupby(corrupted, lambda row: row["corruption"]):
        if rows := [row for row in steps if row[metric]["value"] is not None]:
            clean = (
                rows[0][metric]["value"] + (-1 if error else 1) * rows[0]["lost"][metric]["value"]
            )
            heights = [clean, *(row[metric]["value"] for row in rows)]
            across = [0, *(row["step"] for row in rows)]
            series.append(Series(_NAMES[kind], across, heights, "marked"))
    name = METRIC_NAMES[metric]
    span = [0] if error else [0.5, 1]
    y = Axis.around(name, [*span, *(height for each in series for height in each.y)])
    x = Axis("Step (0 is the image as it is)", 0, max(row["step"] for row in corrupted))
    return LinePlot(f"{name} by step", series, x, y)
