"""What goes into a manuscript, from a study's or a comparison's metrics and rows."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from hilum.evaluation.flow import completed_flow
from hilum.evaluation.public import for_sending, public_flow
from hilum.evaluation.study_cases import MODEL, StudyCases
from hilum.evaluation.verdict.comparison import comparison_verdict
from hilum.privacy import enough_patients
from hilum.report import checklist, methods_text, results_text
from hilum.report.paper import comparison_text
from hilum.report.paper.characteristics import characteristics
from hilum.report.paper.figures import Illustration, comparison_figures, curves_of, study_figures
from hilum.report.paper.performance import compared_runs, performance
from hilum.report.paper.ratios import ratios
from hilum.report.paper.sheets import Sheet

EXACT = "This holds exact counts, which may describe fewer than five patients."
_RULE = (
    "To protect patients, counts under five, and counts from which they could be worked out, are "
    "withheld or rounded, and curves pass through bins of at least five patients."
)
_CITATION = (
    "The numbers are those of the TRIPOD+AI statement (Collins et al., BMJ 2024;385:e078378). "
    "The wording is hilum's, so check each item against the statement."
)


@dataclass
class Contents:
    title: str
    verdict: list[dict[str, str]]
    methods: dict[str, str]
    results: dict[str, str]
    sheets: list[Sheet]
    figures: list[Illustration]
    known: dict[str, str]
    """By the checklist's numbers."""
    external: bool = False
    cautions: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """What could not be written, and why."""

    def checklist(self) -> Sheet:
        items = checklist.checklist(self.known, external=self.external)
        rows = [[each.number, each.topic, each.status, each.known, each.to_add] for each in items]
        header = ["Item", "Topic", "Status", "What hilum knows", "For the authors to add"]
        return Sheet("tripod-ai", "TRIPOD+AI checklist", header, rows, [_CITATION])


def contents_of(
    metrics: dict[str, Any], cases: StudyCases | None, columns: Sequence[str], *, exact: bool
) -> Contents:
    """`columns` are those for Table 1 and the ratios; by default every input."""
    contents = (_of_comparison if "runs" in metrics else _of_study)(metrics, cases, exact)
    if cases and not (exact or enough_patients(cases.groups)):
        contents.missing.append("Table 1 and the ratios would describe fewer than five patients.")
    elif cases:
        _add_from_rows(contents, metrics, cases, columns, exact)
    if exact:
        contents.cautions.append(EXACT)
    else:
        contents.methods["Disclosure control"] = _RULE
    return contents


def _add_from_rows(
    contents: Contents,
    metrics: dict[str, Any],
    cases: StudyCases,
    columns: Sequence[str],
    exact: bool,
) -> None:
    contents.sheets[:0] = characteristics(cases, columns or cases.columns, exact=exact)
    contents.known["20b"] = "Table 1 gives the predictors, the outcome and the missing values."
    contents.results["Participants"] = methods_text.sentences(
        contents.results["Participants"], "Table 1 describes the participants."
    )
    # A column that the audit dropped gives the outcome away.
    read = {name for run in metrics.get("runs", [metrics]) for name in run["inputs"]}
    used = [name for name in cases.columns if name in read]
    if sheet := ratios(cases, columns or used, exact=exact):
        contents.sheets.append(sheet)
        contents.methods["Linear baseline"] = sheet.notes[0]
    else:
        contents.missing.append("There are no ratios: no number or category that varies is used.")


def _of_study(summary: dict[str, Any], cases: StudyCases | None, exact: bool) -> Contents:
    if summary["private"] and not exact:
        summary = for_sending(summary)
    # Beside Table 1's missing values, these groups could give a small count away.
    clinical = {key: rows for key, rows in summary["subgroups"].items() if key != "Inputs present"}
    summary = summary | {"subgroups": clinical}
    if cases and not summary["curves"]:  # A summary has none for a time to an event.
        summary["curves"] = curves_of(cases, MODEL)
    external = methods_text.is_external(summary)
    kind = "Evaluation" if external else "Development and internal validation"
    return Contents(
        f"{kind} of a model to predict “{summary['label']}”",
        summary["statements"],
        methods_text.methods(summary),
        results_text.results(summary),
        list(performance(summary)),
        study_figures(summary),
        checklist.known_of(summary),
        external,
    )


def _of_comparison(comparison: dict[str, Any], cases: StudyCases | None, exact: bool) -> Contents:
    if cases and cases.flow:
        flow = completed_flow([asdict(step) for step in cases.flow], comparison)
        comparison = comparison | {"flow": flow if exact else public_flow(flow, comparison)}
    known = comparison_text.known_of(comparison)
    return Contents(
        f"Comparison of models to predict “{comparison['label']}”",
        comparison_verdict(comparison)["statements"],
        comparison_text.methods(comparison),
        {"Participants": known["21"], **comparison_text.results(comparison)},
        list(compared_runs(comparison)),
        comparison_figures(comparison, cases),
        known,
    )
