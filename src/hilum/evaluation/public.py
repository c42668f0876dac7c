"""The summary that may leave the hospital: no small count, no small group and no evidence."""

from copy import deepcopy
from typing import Any

from hilum.evaluation.earlier import up_to_date
from hilum.evaluation.gap_wording import against_sentence
from hilum.evaluation.inputs import public_input_facts
from hilum.evaluation.results import PublicFacts
from hilum.evaluation.sample_size import public_sample_size
from hilum.evaluation.verdict.study import study_verdict
from hilum.evaluation.wording import METRIC_NAMES
from hilum.privacy import MIN_PATIENTS
from hilum.stats.auroc_interval import RANKING_METRICS
from hilum.stats.resampling import undefined

FEW = f"<{MIN_PATIENTS}"

_METRICS = tuple(METRIC_NAMES)

Row = dict[str, Any]


def for_sending(summary: dict[str, Any]) -> dict[str, Any]:
    """The same shape as `summary`, in which a count may be text: "<5", "≤120" or "about 40"."""
    summary = up_to_date(summary)
    sent = {
        **_row(summary, summary),
        **{key: summary[key] for key in PublicFacts.names()},
        "private": False,
        "baseline": summary["baseline"] and _row(summary["baseline"], summary),
        "alone": {
            name: _row(row, summary) | {"fused": _row(row["fused"], summary)}
            for name, row in summary["alone"].items()
        },
        "splits": {
            name: row and (_by_site if name == "site" else _row)(row, summary)
            for name, row in summary["splits"].items()
        },
        "reliance": summary["reliance"],
        "by_repeat": summary.get("by_repeat", []) if summary["repeats"] > 1 else [],
        "sample_size": public_sample_size(summary),
        "input_facts": public_input_facts(summary["input_facts"], lambda row: _row(row, summary)),
        "each_patient_once": _row(summary["each_patient_once"], summary),
        "subgroups": {
            title: [{"name": row["name"], **_row(row, summary)} for row in rows]
            for title, rows in summary["pooled_subgroups"].items()
            if len(rows) > 1
        },
        "plots": _plots(summary),
        "flow": public_flow(summary["flow"], summary),
        "findings": [public_finding(finding) for finding in summary["findings"]],
    }
    if against := summary.get("against"):
        sent["against"] = {name: _against(name, each, summary) for name, each in against.items()}
    if "confusion" in summary:
        sent |= _classes(summary)
    for key in {"per_class", "horizons"} & summary.keys() - sent.keys():
        sent[key] = {name: _row(row, summary) for name, row in summary[key].items()}
    per_class = sent.get("per_class", {})
    sent["curves"] = {
        name: each
        for name, each in summary["curves"].items()
        if per_class[name]["auroc"]["value"] is not None
    }
    if "pooled_by_site" in summary:
        sent["pooled_by_site"] = summary["pooled_by_site"]
    return sent | study_verdict(sent)


def _against(column: str, result: Row, whole: Row) -> Row:
    gaps, thin = {}, set()
    for key, gap in result["metrics"].items():
        gaps[key] = {name: each for name, each in gap.items() if name != "fewest_patients"}
        if gap["fewest_patients"] < MIN_PATIENTS:
            gaps[key] |= dict.fromkeys(("own", "other", "difference"), undefined())
            gaps[key]["favours"] = None
            thin |= set() if gap["threshold"] else {gap["outcome"]}
    curves = {name: each for name, each in result["curves"].items() if not thin & {name, None}}
    sent = result | _counts(result, blur=_nearly(result, whole))
    sent |= {"metrics": gaps, "curves": curves}
    return sent | {"verdict": against_sentence(column, sent)}


def _classes(summary: Row) -> Row:
    per_class, sizes = _per_class(summary), summary["class_patients"]
    rows = zip(summary["confusion"], summary["confusion_patients"], strict=True)
    sent: Row = {"per_class": per_class, "confusion": [confusion_row(*pair) for pair in rows]}
    if summary["positive"] is not None:
        sent |= {name: per_class[summary["positive"]][name] for name in ("precision", "npv")}
    if summary["ordered"]:
        sent["this_or_worse"] = {
            name: figure if min(sum(sizes[:k]), sum(sizes[k:])) >= MIN_PATIENTS else undefined()
            for k, (name, figure) in enumerate(summary["this_or_worse"].items(), start=1)
        }
    return sent


def _plots(summary: Row) -> Row:
    """Their points rest on five patients already. Numbers at risk differ by those who left."""
    if min(summary["class_patients"]) < MIN_PATIENTS:
        return {}
    plots = deepcopy(summary["plots"])
    for curve in plots.get("kaplan_meier", {}).get("groups", {}).values():
        counts = [
            _counts({"cases": each, "patients": each}, blur=True) for each in curve["at_risk"]
        ]
        curve["at_risk"] = [each["patients"] for each in counts]
    return plots


def _row(row: Row, whole: Row) -> Row:
    """A row's metrics, less those that describe a handful of patients, and its counts."""
    enough = [patients >= MIN_PATIENTS for patients in row["class_patients"]]
    withheld: set[str] = set()
    if sum(enough) < 2:
        withheld = set(_METRICS) - {"accuracy"}
    if whole["positive"] is not None:
        positive = whole["classes"].index(whole["positive"])
        sides = {"sensitivity": enough[positive], "specificity": enough[1 - positive]}
        withheld -= {name for name, shown in sides.items() if shown}
    if row["patients"] < MIN_PATIENTS:
        withheld = set(_METRICS)
    return _figures(row, withheld) | _counts(row, blur=_nearly(row, whole))


def _by_site(row: Row, whole: Row) -> Row:
    def shown(each: Row) -> Row:
        sent = _row(each, whole)
        # Only the sites with two classes or more stand behind a ranking.
        if sum(patients >= MIN_PATIENTS for patients in each["compared_patients"]) < 2:
            comparing = {*RANKING_METRICS, "balanced_accuracy"}
            sent |= {name: undefined() for name in comparing & sent.keys()}
        return sent

    sites = [site for site in row["pooled_sites"] if site["patients"] >= MIN_PATIENTS]
    return shown(row) | {
        **{key: row[key] for key in ("sites_scored", "sites_compared")},
        "sites": [{"name": site["name"], **shown(site)} for site in sites],
    }


def _figures(row: Row, withheld: set[str]) -> Row:
    return {
        name: undefined() if name in withheld else row[name] for name in _METRICS if name in row
    }


def _per_class(summary: dict[str, Any]) -> dict[str, Row]:
    rows = summary["per_class"]
    any_small = any(0 < row["patients"] < MIN_PATIENTS for row in rows.values())
    large = sum(row["patients"] >= MIN_PATIENTS for row in rows.values())
    answered = [sum(column) for column in zip(*summary["confusion_patients"], strict=True)]
    sent = {}
    for k, (name, row) in enumerate(rows.items()):
        withheld: set[str] = set()
        if answered[k] < MIN_PATIENTS:
            withheld.add("precision")
        if sum(answered) - answered[k] < MIN_PATIENTS:
            withheld.add("npv")
        if large < 2:
            withheld = set(_METRICS) - {"sensitivity"}
        if row["patients"] < MIN_PATIENTS:
            withheld = set(_METRICS)
        sent[name] = _figures(row, withheld) | _counts(row, blur=any_small)
    return sent


def _counts(row: Row, blur: bool) -> dict[str, int | str]:
    """With `blur`, to the nearest ten, so that no small count is left by a subtraction."""
    if row["patients"] < MIN_PATIENTS:
        return {"cases": FEW, "patients": FEW}
    return {
        key: f"about {(row[key] + 5) // 10 * 10:,}" if blur else row[key]
        for key in ("cases", "patients")
    }


def _nearly(one: Row, other: Row) -> bool:
    """Whether two nested sets of cases may differ by only a few patients."""
    return (
        one["cases"] != other["cases"] and abs(one["patients"] - other["patients"]) < MIN_PATIENTS
    )


def confusion_row(cases: list[int], patients: list[int]) -> list[int | str]:
    """A small cell hides with its smallest neighbour, or the class's total would give it away."""
    small = [k for k, number in enumerate(patients) if number < MIN_PATIENTS]
    row: list[int | str] = [FEW if k in small else number for k, number in enumerate(cases)]
    others = [k for k in range(len(cases)) if k not in small]
    if small and others:
        neighbour = min(others, key=lambda k: cases[k])
        row[neighbour] = f"≤{sum(cases[k] for k in (*small, neighbour)):,}"
    return row


def public_flow(steps: list[Row], whole: Row) -> list[Row]:
    """If any loss is small, only the cases analysed are counted exactly."""

    def close(one: Row, other: Row) -> bool:
        return _nearly(one, other) or 0 < abs(one["patients"] - other["patients"]) < MIN_PATIENTS

    small_loss = any(
        0 < step["patients"] < MIN_PATIENTS or any(close(step, each) for each in (*steps, whole))
        for step in steps
    )

    def counts(step: Row) -> Row:
        # The loss is rounded, not the count: "about 860" before 863 would mean 864.
        blurred = {
            key: f"about {whole[key] + (step[key] - whole[key] + 5) // 10 * 10:,}"
            for key in ("cases", "patients")
            if small_loss and (step["cases"], step[key]) != (whole["cases"], whole[key])
        }
        return _counts(step, blur=False) | blurred

    return [{"description": step["description"], **counts(step)} for step in steps]


def public_finding(finding: dict[str, Any]) -> dict[str, Any]:
    kept = {key: finding.get(key) for key in ("kind", "severity", "columns", "remedy")}
    return kept | dict.fromkeys(("message", "public_message"), finding["public_message"])
