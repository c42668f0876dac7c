"""Every plot of a trained or evaluated model, for its page and for a paper's files."""

import math
from typing import Any

from hilum.evaluation.verdict import CHANCE
from hilum.evaluation.wording import METRIC_NAMES, SCHEME_NAMES, count
from hilum.report.plots import Axis, IntervalPlot, LinePlot, Plot, Series
from hilum.report.task_plots import task_plots
from hilum.stats.auroc_interval import RANKING_METRICS

_DIAGONAL = ((0, 1), (0, 1))
MOST_CURVES = 6
"""In one plot: there are as many colours."""
MOST_BANDS = 3


def plots_of(summary: dict[str, Any], calibrations: int = MOST_CURVES) -> dict[str, list[Plot]]:
    """The panels of each figure, by its file's name. `calibrations` curves share one panel."""
    curves = summary["curves"]
    panels = _in_panels(curves, MOST_CURVES)
    own = {
        name.replace("_", "-") + "-bins" * (name == "calibration"): [plot]
        for name, plot in task_plots(summary["plots"]).items()
    }
    return {
        "roc": [roc_plot(some) for some in panels],
        "precision-recall": [_precision_recall(some) for some in panels],
        "calibration": [calibration_plot(some) for some in _in_panels(curves, calibrations)],
        **own,
        "decision-curve": [
            decision_plot(name, {"Act on the model": each}) for name, each in curves.items()
        ],
        "forest": _forest(summary),
        "validation": _overview(summary),
    }


def _in_panels(curves: dict[str, Any], most: int) -> list[dict[str, Any]]:
    """Those of like prevalence together, since that sets the scale of their curves."""
    if len(curves) <= most:
        return [curves] if curves else []
    names = sorted(curves, key=lambda name: -curves[name]["share"])
    size = math.ceil(len(names) / math.ceil(len(names) / most))
    return [
        {name: curves[name] for name in names[start : start + size]}
        for start in range(0, len(names), size)
    ]


def _up_to(label: str, highest: float) -> Axis:
    """An axis of probabilities, cut short where a rare outcome would leave most of it empty."""
    return Axis(label) if highest > 0.5 else Axis.around(label, [0, max(highest, 0.05)])


def _overview(summary: dict[str, Any]) -> list[Plot]:
    metric = summary["compared"][0]
    rows = [(SCHEME_NAMES[name], row[metric]) for name, row in summary["splits"].items() if row]
    return [_scores(metric, "by how cases were held out", rows)] if len(rows) > 1 else []


def _forest(summary: dict[str, Any]) -> list[Plot]:
    metric, divisions = summary["compared"][0], dict(summary["subgroups"])
    if left_out := summary["splits"]["site"]:
        mean = left_out | {"name": "Mean within sites"}
        divisions["Site, left out of training"] = [*left_out["sites"], mean]
    rows: list[tuple[str, Any]] = []
    for title, levels in divisions.items():
        scored = [row for row in levels if row[metric]["value"] is not None]
        named = [(f"{row['name']} ({count(row['patients'])})", row[metric]) for row in scored]
        rows += [(title, None), *named] if named else []
    whole = f"All ({count(summary['patients'])})", summary[metric]
    note = "With 95% intervals, and the number of patients in brackets."
    return [_scores(metric, "in subgroups and sites", [whole, *rows], note)] if rows else []


def _scores(metric: str, title: str, rows: list[tuple[str, Any]], note: str = "") -> Plot:
    name, ranks = METRIC_NAMES[metric], metric in RANKING_METRICS
    ends = [end for _, score in rows if score for end in score.values() if end is not None]
    axis = Axis.around(name, [*ends, *((CHANCE, 1) if ranks else (0,))])
    return IntervalPlot(f"{name} {title}", rows, axis, CHANCE if ranks else None, note=note)


def _series(curves: dict[str, Any], kind: str) -> list[Series]:
    return [Series(name, each[kind]["x"], each[kind]["y"]) for name, each in curves.items()]


def roc_plot(curves: dict[str, Any]) -> Plot:
    return LinePlot(
        "ROC curve",
        [*_series(curves, "roc"), Series("Chance", *_DIAGONAL, "guide")],
        Axis("1 − specificity"),
        Axis("Sensitivity"),
        "Cases found against false alarms, as the threshold moves. Top left is best.",
    )


def _precision_recall(curves: dict[str, Any]) -> Plot:
    series = _series(curves, "precision_recall")
    if len(curves) == 1:
        series += [
            Series("Chance", (0, 1), [each["share"]] * 2, "guide") for each in curves.values()
        ]
    return LinePlot(
        "Precision and recall",
        series,
        Axis("Sensitivity (recall)"),
        Axis("Precision"),
        "How many positive answers are right, as more cases are found. Top right is best.",
    )


def calibration_plot(curves: dict[str, Any]) -> Plot:
    series, note = [], "On the diagonal, a probability of 0.8 comes true eight times in ten."
    for name, each in curves.items():
        bins = each["calibration"]["x"], each["calibration"]["y"]
        if smooth := each.get("smooth_calibration"):
            band = (smooth["low"], smooth["high"]) if len(curves) <= MOST_BANDS else None
            series.append(Series(name, smooth["x"], smooth["y"], band=band))
            series.append(Series("", *bins, "dots", like_previous=True))
        else:
            series.append(Series(name, *bins, "marked"))
    if any(each.band for each in series):
        note += " A smooth curve is a spline with its 95% band."
    highest = max(value for each in series for value in (*each.x, *each.y))
    return LinePlot(
        "Calibration",
        [*series, Series("Perfect", *_DIAGONAL, "guide")],
        _up_to("Predicted probability", highest),
        _up_to("Observed proportion", highest),
        f"{note} Dots are bins of patients.",
    )


def decision_plot(outcome: str, models: dict[str, Any]) -> Plot:
    """`models` has the curves of each way to act, by its name in the legend."""
    first = next(iter(models.values()))
    curve, most = first["decision"], max(first["share"], 0.01)
    series = [
        *_series(models, "decision"),
        Series("Act on everyone", curve["x"], curve["everyone"], "guide"),
        Series("Act on no one", (0, 1), (0, 0), "dotted-guide"),
    ]
    benefit = Axis("Net benefit", -0.2 * most, 1.1 * most)
    thresholds = _up_to("Threshold probability", 6 * most)
    return LinePlot(f"Acting on “{outcome}”", series, thresholds, benefit)
