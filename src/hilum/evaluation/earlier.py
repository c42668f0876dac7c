"""The `metrics.json` of a model folder of an earlier format, with today's keys."""

from typing import Any

from hilum.evaluation.flow import completed_flow
from hilum.evaluation.verdict.study import study_verdict
from hilum.stats.resampling import undefined
from hilum.tasks.classes import Classes

_POOLED = "An earlier version pooled the sites' scores, which biases them. Train again for one."


def up_to_date(summary: dict[str, Any]) -> dict[str, Any]:
    summary = {"history": None, "caveats": [], "training": None, "patient_ids": "all"} | summary
    if "statements" in summary:
        return summary
    current = summary if "task" in summary else _with_task(summary)
    return current | {"flow": completed_flow(current["flow"], current)} | study_verdict(current)


def _with_task(summary: dict[str, Any]) -> dict[str, Any]:
    """From format 1 or 2."""
    task = Classes(**{key: summary[key] for key in ("label", "classes", "positive", "ordered")})
    per_class = {name: {"npv": undefined(), **row} for name, row in summary["per_class"].items()}
    pooled = {"site": _POOLED} if summary["splits"]["site"] else {}
    current = summary | task.facts()
    current |= {
        "per_class": per_class,
        "splits": summary["splits"] | {"site": None},
        "pooled_by_site": (summary["splits"]["site"] or {}).get("auroc"),
        "skipped_splits": summary["skipped_splits"] | pooled,
        "reliance": None,
        "repeats": 1,
        "input_facts": {
            "described": [],
            "empty_columns": 0,
            "absent": 0,
            "unfamiliar": {"share": 0},
            "complete": None,
            "mostly_complete": None,
        },
        "plots": {},
    }
    if summary["private"]:
        current["class_patients"] = [row["patients"] for row in per_class.values()]
    return current
