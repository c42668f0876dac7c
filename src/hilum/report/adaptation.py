"""The report on a model that was moved to another hospital, as a page and as text."""

import textwrap
from typing import Any

from hilum.console import printable
from hilum.evaluation.wording import METRIC_NAMES, population, with_interval
from hilum.report.pages import readable, render
from hilum.report.plots import Axis, LinePlot, Series
from hilum.report.terminal import aligned
from hilum.report.training_curves import TrainingCurves

COMPARED = ("auroc", "accuracy", "balanced_accuracy", "f1", "sensitivity", "specificity")
SHARE_NAMES = {
    "source": "Source",
    "target": "Target",
    "before": "Answers before",
    "after": "Answers after",
}


def render_adaptation(summary: dict[str, Any]) -> str:
    return render(
        "adaptation.html",
        **summary,
        summary=summary,
        caveats=_caveats(summary),
        maps=[_map(summary["map"], when) for when in ("before", "after") if summary["map"]],
        COMPARED=_compared(summary),
        SHARE_NAMES=SHARE_NAMES,
        training_curves=TrainingCurves(summary.get("history")),
    )


def describe_adapted(summary: dict[str, Any]) -> str:
    paragraphs = [f"WARNING: {warning}" for warning in summary["warnings"]]
    paragraphs += [f"Target: {population(summary)}. {summary['done']}", *_caveats(summary)]
    blocks = [textwrap.wrap(paragraph, 100, break_on_hyphens=False) for paragraph in paragraphs]
    distances = [
        [name, *(f"{row[key]:.2f}" for key in ("between_sites", "by_chance", "between_classes"))]
        for name, row in summary["distances"].items()
    ]
    shares = [[name, *map(readable, row.values())] for name, row in summary["shares"].items()]
    if shares:
        blocks.append(aligned([["Distance", "Sites", "By chance", "Classes"], *distances]))
        blocks.append(aligned([["Class share", *SHARE_NAMES.values()], *shares]))
    if summary["after"]:
        figures = [
            [
                METRIC_NAMES[name],
                *(with_interval(summary[when][name], 3) for when in ("before", "after")),
            ]
            for name in _compared(summary)
        ]
        blocks.append(aligned([[population(summary["after"]), "Before", "After"], *figures]))
    if wanted := summary.get("label_next"):
        rows = ", ".join(str(row) for each in wanted for row in each["rows"])
        blocks.append(textwrap.wrap(f"Label these {len(wanted)} patients next: rows {rows}.", 100))
    return printable("\n\n".join("\n".join(block) for block in blocks))


def _compared(summary: dict[str, Any]) -> list[str]:
    names = dict.fromkeys([*summary["compared"], *COMPARED])
    return [name for name in names if name in (summary["after"] or ())]


def _caveats(summary: dict[str, Any]) -> list[str]:
    first = "The training hospital's figures and coverage do not hold at the target."
    if summary["used_labels"]:
        return [f"{first} Any prediction sets or intervals rest on the target's labelled patients."]
    return [
        f"{first} Until --use-labels is given, every prediction set holds all classes.",
        f"To check the model, label {summary['patients_to_label']} of the target's patients, "
        "drawn at random. With those labels in the table, adapt shows the score before and after.",
    ]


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
