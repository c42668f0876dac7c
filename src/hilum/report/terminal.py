"""The main metrics as plain text."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from hilum.console import printable
from hilum.evaluation.earlier import up_to_date
from hilum.evaluation.gap_wording import gap_rows
from hilum.evaluation.wording import (
    METRIC_NAMES,
    SCHEME_NAMES,
    count,
    labelled,
    population,
    with_interval,
)
from hilum.report.beside_training import beside_training_rows

MOST_SITES = 8
MOST_GAPS = 24


def describe_metrics(summary: dict[str, Any]) -> str:
    """For either form of the summary."""
    summary = up_to_date(summary)
    held_out = "" if summary["scheme"] == "external" else ", out of fold"
    lines = [f"{population(summary)}{held_out}; 95% intervals in brackets", ""]
    lines += aligned(_comparison(summary))
    lines.append("")
    if summary["positive"] is not None:
        lines.append(f"Positive class: {summary['positive']}")
    lines += aligned(beside_training_rows(summary) or _other_metrics(summary))
    grades = summary.get("this_or_worse", {}).items()
    lines += aligned([[f"AUROC, {name} or worse", with_interval(each, 3)] for name, each in grades])
    lines += _by_question(summary)
    if site := summary["splits"]["site"]:
        lines += ["", *_sites(site, summary["compared"])]
    for name, reason in summary["skipped_splits"].items():
        lines += textwrap.wrap(f"No score by {name}: {reason}", width=100)
    for column, result in summary.get("against", {}).items():
        about = f"Against “{column}”, on {population(result)}. {result['reading']}"
        lines += ["", *textwrap.wrap(about, 100), *gap_lines(result["metrics"], "Model", column)]
    lines += ["", *verdict_lines(summary["statements"])]
    return printable("\n".join(lines))


def verdict_lines(statements: Sequence[Mapping[str, str]]) -> list[str]:
    lines = ["Verdict"]
    for each in statements:
        text = f"- {labelled(each)}"
        lines += textwrap.wrap(text, 100, subsequent_indent="  ", break_on_hyphens=False)
    return lines


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows of equal length as lines in columns, allowing for wide characters."""
    cells = [[" ".join(printable(cell).split()) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    ]


def gap_lines(gaps: dict[str, Any], own: str, other: str) -> list[str]:
    if len(gaps) <= MOST_GAPS:
        return aligned(gap_rows(gaps, own, other))
    overall = {key: gap for key, gap in gaps.items() if gap["outcome"] is None}
    return [*aligned(gap_rows(overall, own, other)), "The page and the JSON have each outcome."]


def _comparison(summary: dict[str, Any]) -> list[list[str]]:
    main = summary["scheme"]
    rows = [(SCHEME_NAMES[main], summary)]
    rows += [(SCHEME_NAMES[name], row) for name, row in summary["splits"].items() if name != main]
    if summary["cases"] != summary["patients"]:
        rows.append(("Each patient once", summary["each_patient_once"]))
    rows.append((summary["wording"]["baseline"], summary["baseline"]))
    rows += [(f"{name} alone", row) for name, row in summary["alone"].items()]
    return _table("", rows, summary["compared"])


def _by_question(summary: dict[str, Any]) -> list[str]:
    """The threshold, or a row for each class, finding or horizon that has one of its own."""
    decision, rows = summary["decision"], []
    if "horizons" in summary:
        metrics = "auroc", "brier", "observed_over_expected"
        rows = _table("Event by", list(summary["horizons"].items()), metrics)
    elif thresholds := decision.get("thresholds"):
        rows = _table("", list(summary["per_class"].items()), ("auroc", "auprc", "sensitivity"))
        rows[0].append("Threshold")
        for row in rows[1:]:
            row.append(f"{thresholds[row[0]]:g}")
    lines = ["", *aligned(rows)] if rows else []
    if "threshold" in decision:
        lines.append(f"Threshold: {decision['threshold']:g}")
    return lines


def _sites(summary: dict[str, Any], metrics: Sequence[str]) -> list[str]:
    sites = summary["sites"]
    lines = aligned(
        _table("Site left out", [(row["name"], row) for row in sites[:MOST_SITES]], metrics)
    )
    if len(sites) > MOST_SITES:
        lines.append("The smaller sites are in the report.")
    if "auroc" not in metrics:
        return lines
    if not summary["sites_compared"]:
        lines.append("No site has two classes, so there is no AUROC by site.")
    elif summary["sites_compared"] < summary["sites_scored"]:
        lines.append("By site is the mean within sites. A site of one class has no AUROC.")
    return lines


def _table(
    title: str, rows: Sequence[tuple[str, dict[str, Any] | None]], metrics: Sequence[str]
) -> list[list[str]]:
    return [[title, *(METRIC_NAMES[metric] for metric in metrics), "Cases"]] + [
        [name, *(with_interval(row[metric], 3) for metric in metrics), count(row["cases"])]
        for name, row in rows
        if row
    ]


def _other_metrics(summary: dict[str, Any]) -> list[list[str]]:
    return [
        [name, with_interval(summary[metric], 3)]
        for metric, name in METRIC_NAMES.items()
        if metric in summary and metric not in summary["compared"]
    ]
