"""The model and a column named by `--against`, on the same plots."""

from dataclasses import replace
from typing import Any

from hilum.report.plots import Axis, IntervalPlot, LinePlot, Plot, Series
from hilum.report.summary_plots import calibration_plot, decision_plot, roc_plot

MODEL = "The model"


def against_plots(summary: dict[str, Any]) -> dict[str, dict[str, list[Plot]]]:
    """For each column, the panels of each figure."""
    return {name: _plots(name, result) for name, result in summary.get("against", {}).items()}


def _plots(column: str, result: dict[str, Any]) -> dict[str, list[Plot]]:
    name = f"“{column}”"
    lead = next(iter(result["metrics"].values()))
    rows = [(MODEL, lead["own"]), (name, lead["other"])]
    ends = [end for _, figure in rows for end in figure.values() if end is not None]
    plots: dict[str, list[Plot]] = {
        "forest": [IntervalPlot(lead["name"], rows, Axis.around("", ends))] if ends else [],
        "roc": [],
        "calibration": [],
        "decision-curve": [],
        "bland-altman": [_agreement(name, result["agreement"])] if result["agreement"] else [],
    }
    for outcome, sides in result["curves"].items():
        both = {MODEL: sides["own"], name: sides["other"]}
        roc = roc_plot(both)
        if result["kind"] == "answers" and isinstance(roc, LinePlot):
            own, other, *guides = roc.series
            point = Series(name, other.x[1:-1], other.y[1:-1], "dots")
            roc = replace(roc, series=[own, point, *guides])
        plots["roc"].append(replace(roc, title=f"ROC curve for “{outcome}”"))
        if "calibration" in sides["other"]:
            plots["calibration"].append(calibration_plot(both))
        if "decision" in sides["other"]:
            plots["decision-curve"].append(decision_plot(outcome, both))
    return {figure: panels for figure, panels in plots.items() if panels}


def _agreement(name: str, sides: dict[str, Any]) -> Plot:
    both = {MODEL if side == "own" else name: each for side, each in sides.items()}
    x = Axis.around("Mean of prediction and truth", [at for e in both.values() for at in e["x"]])
    heights = [at for each in both.values() for at in (*each["y"], *each["limits"])]
    series = []
    for side, each in both.items():
        series.append(Series(side, each["x"], each["y"], "dots"))
        series += [
            Series("", (x.low, x.high), (at, at), like_previous=True) for at in each["limits"]
        ]
    note = "Dots are bins of five patients or more. Lines are the 95% limits of agreement."
    return LinePlot(
        "Bland–Altman plot", series, x, Axis.around("Prediction − truth", heights), note
    )
