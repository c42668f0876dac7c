"""The metrics of `evaluate` beside those that the model came with."""

from typing import Any

from hilum.evaluation.wording import METRIC_NAMES, with_interval

_COLUMNS = {
    "patient": "Training, by patient",
    "row": "Training, by row (unsafe)",
    "site": "Training, by site",
    "target": "Where it was adapted",
}


def beside_training_rows(summary: dict[str, Any]) -> list[list[str]]:
    """A header and a row for each metric, or nothing if the model came with no metrics."""
    scores = (summary["training"] or {}).get("scores", {})
    schemes = [name for name in _COLUMNS if name in scores]
    if "patient" in schemes and "row" in schemes:
        schemes.remove("row")
    columns = [summary, *(scores[name] for name in schemes)]
    rows = [
        [title, *(with_interval(each[name], 3) if name in each else "" for each in columns)]
        for name, title in METRIC_NAMES.items()
        if name in summary
    ]
    return [["", "On this table", *map(_COLUMNS.__getitem__, schemes)], *rows] if schemes else []
