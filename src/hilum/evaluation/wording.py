"""Metrics and counts as text, the same in the verdict, the pages and the terminal."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

NO_FIGURE = "n/a"
_ROUNDING_ERROR = 1e-14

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
    "undecided": "Undecided",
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


VERDICT_LABELS = {"error": "Serious", "warning": "Caution"}
"""What marks a statement of the verdict, by its severity."""


def labelled(statement: Mapping[str, str]) -> str:
    """A statement of the verdict as plain text."""
    label = VERDICT_LABELS.get(statement["severity"])
    return f"{label.upper()}: {statement['text']}" if label else statement["text"]


def in_a_sentence(metric: str) -> str:
    name = METRIC_NAMES[metric]
    return name if name[1:] != name[1:].lower() or len(name) < 3 else name.lower()


def decimal(value: float | None, places: int = 2) -> str:
    return _fixed(value, _places([value], places))


def estimate(figure: Mapping[str, Any], places: int = 2) -> str:
    """The value alone, to as many places as its interval."""
    return _fixed(figure["value"], _places(_numbers(figure), places))


def span(figure: Mapping[str, Any], places: int = 2) -> str:
    """The interval alone, or "" where there is none."""
    if figure.get("low") is None or figure["low"] == figure["high"]:
        return ""
    places = _places(_numbers(figure), places)
    return f"{_fixed(figure['low'], places)} to {_fixed(figure['high'], places)}"


def with_interval(figure: Mapping[str, Any], places: int = 2) -> str:
    value, interval = estimate(figure, places), span(figure, places)
    return f"{value} ({interval})" if interval else value


def percent(figure: Mapping[str, Any]) -> str:
    interval = f" ({figure['low']:.0%} to {figure['high']:.0%})" if span(figure) else ""
    return f"{figure['value']:.0%}{interval}"


def _numbers(figure: Mapping[str, Any]) -> list[float | None]:
    return [figure.get(key) for key in ("value", "low", "high")]


def _places(numbers: Sequence[float | None], usual: int) -> int:
    """An error in the label's unit may have any size: a tiny one keeps two significant digits."""
    size = max(abs(each or 0) for each in numbers)
    if size >= 1000:
        return 0
    return max(usual, 1 - math.floor(math.log10(size))) if size > _ROUNDING_ERROR else usual


def _fixed(value: float | None, places: int) -> str:
    return NO_FIGURE if value is None else f"{value:z,.{places}f}"


def count(number: int | str, noun: str = "") -> str:
    """A count, which may be text such as "<5", with its noun in the right number."""
    shown = number if isinstance(number, str) else f"{number:,}"
    return f"{shown} {noun}{'' if number == 1 else 's'}" if noun else shown


def population(row: Mapping[str, Any]) -> str:
    patients = count(row["patients"], "patient")
    same = row["cases"] == row["patients"]
    return patients if same else f"{count(row['cases'], 'case')} from {patients}"


def some(names: Sequence[str], most: int = 6) -> str:
    """Users' names, in quotation marks."""
    shown = [f"“{name}”" for name in names]
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1} more"]
    return listed(shown)


def listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)
