"""The plot of a learning curve."""

from typing import Any

from hilum.evaluation.wording import METRIC_NAMES
from hilum.report.plots import Axis, LinePlot, Plot, Series


def learning_curve_plot(curve: dict[str, Any]) -> Plot:
    patients, values, low, high = (
        [point[key] for point in curve["points"]] for key in ("patients", "value", "low", "high")
    )
    name = METRIC_NAMES[curve["metric"]]
    scored = "one repeat of the folds" if curve["every_fold"] else "the first folds"
    return LinePlot(
        "Learning curve",
        [Series(f"{name}, with its 95% interval", patients, values, "marked", band=(low, high))],
        Axis.around("Patients learned from", [0, *patients]),
        Axis.around(name, [*low, *high]),
        f"Each point scores the same cases, in {scored}. While it still improves at the right, "
        "more patients would help.",
    )
