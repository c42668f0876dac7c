"""The metrics under corrupted images and withheld inputs, for the terminal and the page."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from hilum.evaluation.wording import METRIC_NAMES, count, with_interval
from hilum.report.plots import Axis, Series, interval_plot, line_plot
from hilum.report.terminal import aligned

METRICS = ("accuracy", "auroc")
_NAMES = {"noise": "Gaussian noise", "blur": "Blur", "jpeg": "JPEG"}
_COLUMNS = [f"{METRIC_NAMES[metric]}{lost}" for metric in METRICS for lost in ("", " lost")]

Row = dict[str, Any]


def describe_robustness(robustness: dict[str, list[Row]]) -> str:
    rows = [
        [name, *(with_interval(figure, 3) for figure in _figures(row)), count(row["cases"])]
        for name, row in _named(robustness)
    ]
    return "\n".join([*aligned([["Robustness", *_COLUMNS, "Cases"], *rows]), *_notes(robustness)])


def robustness_section(robustness: dict[str, list[Row]]) -> dict[str, Any]:
    """What `robustness.html` shows."""
    corrupted = robustness["corrupted"]
    losses = [(row["input"], row["lost"]["accuracy"]) for row in robustness["withheld"]]
    ends = [0, *(end for _, loss in losses for end in loss.values() if end is not None)]
    title = "Accuracy lost without each input"
    return {
        "plots": [_falling(corrupted, metric) for metric in METRICS] if corrupted else [],
        "withheld": interval_plot(title, losses, Axis.around("", ends), 0) if ends[1:] else "",
        "columns": _COLUMNS,
        "rows": [(name, _figures(row), row) for name, row in _named(robustness)],
        "notes": list(_notes(robustness)),
    }


def _named(robustness: dict[str, list[Row]]) -> Iterator[tuple[str, Row]]:
    for row in robustness["corrupted"]:
        yield f"{_NAMES[row['corruption']]} {row['strength']:g} ({row['unit']})", row
    for row in robustness["withheld"]:
        yield f"Without {row['input']}", row


def _figures(row: Row) -> list[dict[str, Any]]:
    return [figure for metric in METRICS for figure in (row[metric], row["lost"][metric])]


def _notes(robustness: dict[str, list[Row]]) -> Iterator[str]:
    if not robustness["corrupted"]:
        yield "Nothing was corrupted: no case has an image that the model reads."
    for row in robustness["withheld"]:
        if not row["cases"]:
            yield f"Without {row['input']} no case can be scored: the model has no other input."


def _falling(corrupted: list[Row], metric: str) -> str:
    series = []
    for kind, steps in groupby(corrupted, lambda row: row["corruption"]):
        if rows := [row for row in steps if row[metric]["value"] is not None]:
            clean = rows[0][metric]["value"] + rows[0]["lost"][metric]["value"]
            heights = [clean, *(row[metric]["value"] for row in rows)]
            across = [0, *(row["step"] for row in rows)]
            series.append(Series(_NAMES[kind], across, heights, "marked"))
    name = METRIC_NAMES[metric]
    y = Axis.around(name, [0.5, 1, *(height for each in series for height in each.y)])
    x = Axis("Step (0 is the image as it is)", 0, max(row["step"] for row in corrupted))
    return line_plot(f"{name} by step", series, x, y)
