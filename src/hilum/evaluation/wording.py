"""Metrics and counts as text, the same in the verdict, the pages and the terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

NO_FIGURE = "n/a"

METRIC_NAMES = {
    "auroc": "AUROC",
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "npv": "NPV",
    "f1": "F1",
    "auprc": "AUPRC",
    "brier": "Brier score",
    "calibration_error": "Calibration error",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "observed_over_expected": "Observed / expected",
    "weighted_kappa": "Weighted kappa",
    "grade_error": "Error in grades",
    "ordinal_c": "Ordinal C",
    "mae": "MAE",
    "rmse": "RMSE",
    "r2": "R²",
    "bias": "Bias",
    "coverage": "Coverage",
    "interval_width": "Interval width",
    "c_index": "Harrell C-index",
    "uno_c": "Uno C-index",
}
LOWER_IS_BETTER = ("mae", "rmse")

SCHEME_NAMES = {
    "patient": "By patient",
    "site": "By site",
    "time": "By time",
    "row": "By row (unsafe)",
    "external": "On this table",
}


def decimal(value: float | None, places: int = 2) -> str:
    return NO_FIGURE if value is None else f"{value:z.{places}f}"


def span(figure: Mapping[str, Any], places: int = 2) -> str:
    """The interval alone, or "" where there is none."""
    if figure.get("low") is None or figure["low"] == figure["high"]:
        return ""
    return f"{decimal(figure['low'], places)} to {decimal(figure['high'], places)}"


def with_interval(figure: Mapping[str, Any], places: int = 2) -> str:
    value, interval = decimal(figure["value"], places), span(figure, places)
    return f"{value} ({interval})" if interval else value


def count(number: int | str, noun: str = "") -> str:
    """A count, which may be text such as "<5", with its noun in the right number."""
    shown = number if isinstance(number, str) else f"{number:,}"
    return f"{shown} {noun}{'' if number == 1 else 's'}" if noun else shown


def population(row: Mapping[str, Any]) -> str:
    patients = count(row["patients"], "patient")
    same = row["cases"] == row["patients"]
    return patients if same else f"{count(row['cases'], 'case')} from {patients}"


def listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)
