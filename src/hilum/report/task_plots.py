"""The plots that a task brings with it, by the names of their data."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hilum.report.learning_curve import learning_curve_plot
from hilum.report.plots import Axis, LinePlot, Plot, Series


def task_plots(plots: dict[str, Any]) -> dict[str, Plot]:
    return {name: _DRAWN_BY[name](data) for name, data in plots.items() if data}


def _bland_altman(data: dict[str, Any]) -> Plot:
    x = Axis.around("Mean of prediction and truth", data["x"])
    bars = [
        (at, mean - own, mean + own)
        for at, mean, own in zip(data["x"], data["y"], data["deviation"], strict=True)
    ]
    y = Axis.around(
        "Prediction − truth", [*data["limits"], *(end for bar in bars for end in bar[1:])]
    )
    across = x.low, x.high
    series = [
        Series("Mean of a bin", data["x"], data["y"], "dots"),
        *(Series("", (at, at), ends, "dotted-guide") for at, *ends in bars),
        Series("Bias", across, [data["bias"]] * 2),
        Series("95% limits of agreement", across, [data["limits"][0]] * 2, "guide"),
        Series("", across, [data["limits"][1]] * 2, "guide"),
    ]
    note = "Each point is a bin of five patients or more, with one standard deviation to each side."
    return LinePlot("Bland–Altman plot", series, x, y, note)


def _calibration(by_horizon: dict[str, Any]) -> Plot:
    series = [
        Series(f"By {name}", each["x"], each["y"], "marked") for name, each in by_horizon.items()
    ]
    return LinePlot(
        "Calibration by horizon",
        [*series, Series("Perfect", (0, 1), (0, 1), "guide")],
        Axis("Predicted risk"),
        Axis("Kaplan–Meier risk"),
        "Each point is a bin of patients with like risk.",
    )


def _kaplan_meier(data: dict[str, Any]) -> Plot:
    steps = [
        Series(name, np.repeat(curve["x"], 2)[1:].tolist(), np.repeat(curve["y"], 2)[:-1].tolist())
        for name, curve in data["groups"].items()
    ]
    return LinePlot(
        "Kaplan–Meier, by third of the risk",
        steps,
        Axis(data["time"], 0, data["ticks"][-1]),
        Axis("Free of the event"),
        "A curve steps down once five more patients have had the event, so it may lag by four.",
        {
            name: dict(zip(data["ticks"], curve["at_risk"], strict=True))
            for name, curve in data["groups"].items()
        },
    )


_DRAWN_BY: dict[str, Callable[[Any], Plot]] = {
    "bland_altman": _bland_altman,
    "calibration": _calibration,
    "kaplan_meier": _kaplan_meier,
    "learning_curve": learning_curve_plot,
}
