"""The report on a model that was moved to another hospital, as a page and as text."""

import textwrap
from typing import Any

from hilum.console import printable
from hilum.evaluation.wording import METRIC_NAMES, population, with_interval
from hilum.report.pages import readable, render
from hilum.report.plots import Axis, LinePlot, Series
from hilum.report.terminal import aligned, verdict_lines
from hilum.report.training_curves import TrainingCurves

COMPARED = ("auroc", "accuracy", "balanced_accuracy", "f1", "sensitivity", "specificity")
SHARE_NAMES = {
    "source": "Source",
    "target": "Target",
    "assumed": "Assumed by adapt",
    "before": "Answers before",
    "after": "Answers after",
}


def render_adaptation(summary: dict[str, Any]) -> str:
    return render(
        "adaptation.html",
        **summary,
        summary=summary,
        maps=[_map(summary["map"], when) for when in ("before", "after") if summary["map"]],
        COMPARED=_compared(summary),
        SHARE_NAMES=_prevalence_columns(summary),
        training_curves=TrainingCurves(summary.get("history")),
    )


def describe_adapted(summary: dict[str, Any]) -> str:
    blocks = [[f"Target: {population(summary)}"]]
    if summary["after"]:
        metrics = [
            [
                METRIC_NAMES[name],
                *(with_interval(summary[when][name], 3) for when in ("before", "after")),
            ]
            for name in _compared(summary)
        ]
        blocks[0] += aligned(
            [[f"Labelled: {population(summary['after'])}", "Before", "After"], *metrics]
        )
    blocks.append(verdict_lines(summary["statements"]))
    if columns := _prevalence_columns(summary):
        keys = "between_sites", "by_chance", "between_classes"
        distances = [
            [name, *(f"{row[key]:.2f}" for key in keys)]
            for name, row in summary["distances"].items()
        ]
        shares = [
            [name, *(readable(row[key]) for key in columns)]
            for name, row in summary["shares"].items()
        ]
        header = ["Distance", "Between the sites", "By chance alone", "Between the classes"]
        blocks.append(aligned([header, *distances]))
        blocks.append(aligned([["Prevalence", *columns.values()], *shares]))
        blocks[-1].append(f"The target's prevalence: {summary['shares_from']}")
    if wanted := summary.get("label_next"):
        rows = ", ".join(str(row) for each in wanted for row in each["rows"])
        blocks.append(textwrap.wrap(f"Label these {len(wanted)} patients next: rows {rows}.", 100))
    return printable("\n\n".join("\n".join(block) for block in blocks))


def _prevalence_columns(summary: dict[str, Any]) -> dict[str, str]:
    first: dict[str, Any] = next(iter(summary["shares"].values()), {})
    return {key: name for key, name in SHARE_NAMES.items() if first.get(key) is not None}


def _compared(summary: dict[str, Any]) -> list[str]:
    names = dict.fromkeys([*summary["compared"], *COMPARED])
    return [name for name in names if name in (summary["after"] or ())]


def _map(dots: dict[str, Any], when: str) -> LinePlot:
    every = [dot for site in ("source", "before", "after") for dot in dots[site]]
    across = Axis.around(f"Log-odds of “{dots['class']}”", [0, *(dot[0] for dot in every)])
    up = Axis.around("Distance from the source’s mean", [0, *(dot[1] for dot in every)])
    series = [
        Series(name, [dot[0] for dot in dots[site]], [dot[1] for dot in dots[site]], "dots")
        for name, site in (("Source", "source"), ("Target", when))
    ]
    even = Series("Even odds", (0, 0), (up.low, up.high), "guide")
    return LinePlot(when.capitalize(), [*series, even], across, up)
