"""The tables of performance, from a summary in either form or from a comparison."""

from collections.abc import Iterator
from typing import Any

from hilum.evaluation.sample_size import CRITERIA
from hilum.evaluation.wording import METRIC_NAMES, SCHEME_NAMES, count, population
from hilum.report.paper.sheets import Cell, Sheet

Summary = dict[str, Any]

_OF_ONE_OUTCOME = ("auroc", "sensitivity", "specificity", "brier", "observed_over_expected")
_RILEY = (
    "The criteria were made for regression models. Trees and networks need more patients, and a "
    "column of images or notes is counted as one parameter."
)
_UNDEFINED = "n/a: undefined, or withheld because it rests on fewer than five patients."


def performance(summary: Summary) -> Iterator[Sheet]:
    scored = {SCHEME_NAMES[summary["scheme"]]: summary}
    scored |= {
        SCHEME_NAMES[name]: row
        for name, row in summary["splits"].items()
        if row and name not in ("row", summary["scheme"])
    }
    rows: list[list[Cell]] = [
        [key.capitalize(), *(count(row[key]) for row in scored.values())]
        for key in ("patients", "cases")
    ]
    rows += [
        [name, *(row.get(metric, "") for row in scored.values())]
        for metric, name in METRIC_NAMES.items()
        if metric in summary
    ]
    yield Sheet("performance", "Performance", ["Metric", *scored], rows, list(_notes(summary)))
    by_outcome = summary.get("horizons") or (not summary["positive"] and summary.get("per_class"))
    if by_outcome:
        what = "horizon" if "horizons" in summary else "outcome"
        metrics = [name for name in _OF_ONE_OUTCOME if name in next(iter(by_outcome.values()))]
        named = [([name], row) for name, row in by_outcome.items()]
        yield _by_row(what, [what.capitalize()], named, metrics, "Patients with it")
    divided = [
        ([title, row["name"]], row) for title, rows in summary["subgroups"].items() for row in rows
    ]
    if left_out := summary["splits"]["site"]:
        divided += [(["Site, left out of training", row["name"]], row) for row in left_out["sites"]]
    if divided:
        yield _by_row("subgroup", ["Division", "Subgroup"], divided, summary["compared"][:1])
    for number, (column, result) in enumerate(summary.get("against", {}).items(), start=1):
        title = f"The model against “{column}”, on {population(result)}"
        yield _gaps(f"against-{number}", title, result["metrics"], "The model", column)
    if size := summary.get("sample_size"):
        needs = [
            [purpose.capitalize(), size[purpose]["outcome"], CRITERIA[name], count(needed)]
            for purpose in ("development", "validation")
            if size[purpose]
            for name, needed in size[purpose]["criteria"].items()
        ]
        header = ["Purpose", "Outcome", "Criterion", "Patients needed"]
        if needs:
            yield Sheet("sample-size", "Riley’s criteria", header, needs, [_RILEY], keys=3)


def compared_runs(comparison: Summary) -> Iterator[Sheet]:
    runs = comparison["runs"]
    rows = [
        [name, *(run[metric] for run in runs)]
        for metric, name in METRIC_NAMES.items()
        if metric in runs[0]
    ]
    rows += [
        [
            f"{METRIC_NAMES[metric]} less the best run's",
            *(run["difference"][metric] for run in runs),
        ]
        for metric in comparison["compared"]
    ]
    note = f"Differences are paired, from “{comparison['best']}”. {_UNDEFINED}"
    header = ["Metric", *(run["name"] for run in runs)]
    yield Sheet("performance", "Performance of each run", header, rows, [note])
    for number, pair in enumerate(comparison["added_value"], start=1):
        names = pair["run"], pair["reference"]
        title = "“{}” against “{}”".format(*names)
        yield _gaps(f"added-value-{number}", title, pair["metrics"], *names)


def _gaps(name: str, title: str, gaps: Summary, own: str, other: str) -> Sheet:
    rows = [[gap["name"], gap["own"], gap["other"], gap["difference"]] for gap in gaps.values()]
    notes = ["Differences are paired: the first less the second, on the same patients.", _UNDEFINED]
    return Sheet(name, title, ["Metric", own, other, "Difference"], rows, notes)


def _by_row(
    what: str,
    keys: list[str],
    named: list[tuple[list[str], Summary]],
    metrics: list[str],
    counted: str = "Patients",
) -> Sheet:
    return Sheet(
        f"performance-by-{what}",
        f"Performance by {what}",
        [*keys, counted, *(METRIC_NAMES[metric] for metric in metrics)],
        [
            [*names, count(row["patients"]), *(row[each] for each in metrics)]
            for names, row in named
        ],
        [_UNDEFINED],
        len(keys),
    )


def _notes(summary: Summary) -> Iterator[str]:
    if summary["positive"] is not None:
        yield f"The positive class is “{summary['positive']}”."
    elif summary["classes"]:
        yield "A metric of one class or finding is the mean over them."
    if summary["scheme"] == "patient":
        yield "By patient: out of fold, on patients left out of training."
    if summary["splits"]["site"]:
        yield "By site: the mean within sites left out of training."
    if summary["splits"]["time"]:
        yield "By time: trained on earlier patients and scored on later ones."
    yield _UNDEFINED
