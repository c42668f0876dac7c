"""The report on a trained or evaluated model."""

import math
from typing import Any

from markupsafe import Markup

from hilum.evaluation.earlier import up_to_date
from hilum.evaluation.verdict import CHANCE
from hilum.evaluation.wording import METRIC_NAMES, SCHEME_NAMES
from hilum.report.pages import render
from hilum.report.plots import Axis, Series, interval_plot, line_plot
from hilum.report.robustness import robustness_section
from hilum.report.task_plots import task_plots
from hilum.stats.auroc_interval import RANKING_METRICS

_DIAGONAL = ((0, 1), (0, 1))
MOST_CURVES = 6
"""In one plot: there are as many colours."""


def render_report(summary: dict[str, Any]) -> str:
    """One self-contained page, from a summary or from its form for sending."""
    summary = up_to_date(summary)
    curves = summary["curves"]
    return render(
        "training/report.html",
        **summary,
        summary=summary,
        external=summary["scheme"] == "external",
        SCHEME_NAMES=SCHEME_NAMES,
        metric=summary["compared"][0],
        overview=_overview(summary),
        site_plot=_sites(summary["splits"]["site"], summary["compared"][0]),
        stresses="robustness" in summary and robustness_section(summary["robustness"]),
        own_plots=task_plots(summary["plots"]),
        curve_plots=[
            draw(some)
            for some in _in_panels(curves)
            for draw in (_roc, _precision_recall, _calibration)
        ],
        decision_plots=[_decision(name, each) for name, each in curves.items()],
    )


def _in_panels(curves: dict[str, Any]) -> list[dict[str, Any]]:
    """Those of like prevalence together, since that sets the scale of their curves."""
    if len(curves) <= MOST_CURVES:
        return [curves] if curves else []
    names = sorted(curves, key=lambda name: -curves[name]["share"])
    size = math.ceil(len(names) / math.ceil(len(names) / MOST_CURVES))
    return [
        {name: curves[name] for name in names[start : start + size]}
        for start in range(0, len(names), size)
    ]


def _up_to(label: str, highest: float) -> Axis:
    """An axis of probabilities, cut short where a rare outcome would leave most of it empty."""
    return Axis(label) if highest > 0.5 else Axis.around(label, [0, max(highest, 0.05)])


def _overview(summary: dict[str, Any]) -> Markup:
    metric = summary["compared"][0]
    rows = [(SCHEME_NAMES[name], row[metric]) for name, row in summary["splits"].items() if row]
    return _scores(metric, "by how cases were held out", rows) if len(rows) > 1 else Markup()


def _sites(summary: dict[str, Any] | None, metric: str) -> Markup:
    if not summary or summary[metric]["value"] is None:
        return Markup()
    rows = [
        (row["name"], row[metric]) for row in summary["sites"] if row[metric]["value"] is not None
    ]
    return _scores(
        metric, "within each site left out", [*rows, ("Mean within sites", summary[metric])]
    )


def _scores(metric: str, title: str, rows: list[tuple[str, Any]]) -> Markup:
    name = METRIC_NAMES[metric]
    if metric in RANKING_METRICS:
        return interval_plot(f"{name} {title}", rows, Axis(name), CHANCE)
    ends = [score["high"] or score["value"] or 0 for _, score in rows]
    return interval_plot(f"{name} {title}", rows, Axis.around(name, [0, *ends]))


def _series(curves: dict[str, Any], kind: str, marked: bool = False) -> list[Series]:
    return [
        Series(name, each[kind]["x"], each[kind]["y"], "marked" if marked else "line")
        for name, each in curves.items()
    ]


def _roc(curves: dict[str, Any]) -> Markup:
    return line_plot(
        "ROC curve",
        [*_series(curves, "roc"), Series("Chance", *_DIAGONAL, "guide")],
        Axis("1 − specificity"),
        Axis("Sensitivity"),
        "Cases found against false alarms, as the threshold moves. Top left is best.",
    )


def _precision_recall(curves: dict[str, Any]) -> Markup:
    series = _series(curves, "precision_recall")
    if len(curves) == 1:
        series += [
            Series("Chance", (0, 1), [each["share"]] * 2, "guide") for each in curves.values()
        ]
    return line_plot(
        "Precision and recall",
        series,
        Axis("Sensitivity (recall)"),
        Axis("Precision"),
        "How many positive answers are right, as more cases are found. Top right is best.",
    )


def _calibration(curves: dict[str, Any]) -> Markup:
    series = _series(curves, "calibration", marked=True)
    highest = max(value for each in series for value in (*each.x, *each.y))
    return line_plot(
        "Calibration",
        [*series, Series("Perfect", *_DIAGONAL, "guide")],
        _up_to("Predicted probability", highest),
        _up_to("Observed proportion", highest),
        "On the diagonal, a probability of 0.8 comes true eight times in ten.",
    )


def _decision(name: str, curves: dict[str, Any]) -> Markup:
    curve, most = curves["decision"], max(curves["share"], 0.01)
    series = [
        Series("Act on the model", curve["x"], curve["y"]),
        Series("Act on everyone", curve["x"], curve["everyone"], "guide"),
        Series("Act on no one", (0, 1), (0, 0), "dotted-guide"),
    ]
    benefit = Axis("Net benefit", -0.2 * most, 1.1 * most)
    thresholds = _up_to("Threshold probability", 6 * most)
    return line_plot(f"Acting on “{name}”", series, thresholds, benefit)
