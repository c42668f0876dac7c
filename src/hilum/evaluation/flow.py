"""The flow of cases, which ends in the counts that the metrics rest on."""

from collections.abc import Mapping
from typing import Any

JOINED = "Patients who share a picture, counted as one"


def completed_flow(steps: list[dict[str, Any]], whole: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The audit joins patients after the table is read, which takes one more step."""
    if not steps or steps[-1]["cases"] != whole["cases"]:
        return steps
    if steps[-1]["patients"] == whole["patients"]:
        return steps
    return [*steps, {"description": JOINED, "cases": whole["cases"], "patients": whole["patients"]}]
