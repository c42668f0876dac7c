"""The Results of a study in sentences, from a summary in either form."""

from collections.abc import Iterable
from typing import Any

from hilum.evaluation.gap_wording import against_sentences
from hilum.evaluation.repeats import repeats_sentence
from hilum.evaluation.sample_size import sample_size_sentence
from hilum.evaluation.wording import METRIC_NAMES, count, estimate, listed, population, span
from hilum.report.methods_text import is_external, sentences

Summary = dict[str, Any]

_CALIBRATION = ("calibration_slope", "calibration_intercept", "observed_over_expected", "brier")
_OTHERS = {
    "classes": ("sensitivity", "specificity", "precision", "npv"),
    "multilabel": ("auprc", "sensitivity", "specificity"),
    "ordinal": ("ordinal_c", "weighted_kappa", "grade_error"),
    "regression": ("rmse", "r2", "bias", "coverage"),
    "survival": ("uno_c",),
}


def results(summary: Summary) -> dict[str, str]:
    """Paragraphs, by their headings."""
    paragraphs = {
        "Participants": sentences(
            participants(summary), sample_size_sentence(summary, always=True)
        ),
        "Performance": performance(summary),
        "Against existing scores": against_sentences(summary),
        "Sites and subgroups": sentences(
            between_sites(summary) or by_site(summary), _subgroups(summary)
        ),
        "Audit": sentences(*(each["public_message"] for each in _warnings(summary))),
    }
    return {heading: text for heading, text in paragraphs.items() if text}


def participants(summary: Summary) -> str:
    counts = [f"{name}, {population(row)}" for name, row in summary.get("per_class", {}).items()]
    counts += [
        f"the event by {name}, {population(row)}"
        for name, row in summary.get("horizons", {}).items()
    ]
    return sentences(
        f"The analysis included {population(summary)}.",
        counts and f"The outcomes were: {'; '.join(counts)}.",
    )


def performance(summary: Summary) -> str:
    where = "In this table" if is_external(summary) else "Out of fold"
    main, others = summary["compared"][0], _OTHERS[summary["task"]]
    means = summary["classes"] and summary["positive"] is None
    lead = f"For “{summary['positive']}”" if summary["positive"] is not None else "In addition"
    return sentences(
        stated(where, summary, [main]) or f"The {METRIC_NAMES[main]} could not be given.",
        repeats_sentence(summary),
        stated(lead, summary, others),
        means and "A metric of one class or finding is the mean over them.",
        stated("As to calibration", summary, _CALIBRATION),
        *(
            stated(f"For the event by {name}", row, ("auroc", *_CALIBRATION))
            for name, row in summary.get("horizons", {}).items()
        ),
        stated("On later patients", summary["splits"]["time"] or {}, [main]),
    )


def between_sites(summary: Summary) -> str:
    if not (left_out := summary["splits"]["site"]):
        return ""
    metric = summary["compared"][0]
    return sentences(
        stated("On average within sites left out of training", left_out, [metric]),
        _range("Between those sites", left_out["sites"], metric),
    )


def by_site(summary: Summary) -> str:
    return _range("By site", summary["subgroups"].get("Site", []), summary["compared"][0])


def limitations(summary: Summary) -> str:
    kinds = dict.fromkeys(each["kind"].replace("-", " ") for each in _warnings(summary))
    return sentences(
        "The metrics describe this table alone."
        if is_external(summary)
        else "The validation is internal: every case comes from one table.",
        sample_size_sentence(summary),
        "Labels were taken as given.",
        "Precision, accuracy and calibration change where the classes are more or less common."
        if summary["classes"]
        else "Errors and calibration change where the outcome is distributed differently.",
        summary["encoders"] and "Public data may have been seen by a pretrained encoder.",
        kinds and f"The audit warned of: {', '.join(kinds)}.",
    )


def stated(lead: str, row: Summary, metrics: Iterable[str]) -> str:
    """A sentence with those of the metrics that have a value; empty if none has."""
    known = [name for name in metrics if name in row and row[name]["value"] is not None]
    parts = [
        f"the {_name(name)}{'' if k else ' was'} {with_ci(row[name])}"
        for k, name in enumerate(known)
    ]
    return f"{lead}, {listed(parts)}." if parts else ""


def with_ci(figure: Summary, places: int = 2) -> str:
    interval = span(figure, places)
    return (estimate(figure, places) + f" (95% CI {interval})" * bool(interval)).replace("-", "−")


def _name(metric: str) -> str:
    name = METRIC_NAMES[metric].replace("Observed / expected", "ratio of observed to expected")
    keeps_capital = name[1:] != name[1:].lower() or metric in ("brier", "r2")
    return name if keeps_capital and metric != "ordinal_c" else name[0].lower() + name[1:]


def _warnings(summary: Summary) -> list[Summary]:
    return [each for each in summary["findings"] if each["severity"] != "note"]


def _subgroups(summary: Summary) -> str:
    metric, divisions = summary["compared"][0], summary["subgroups"]
    ranges = (_range(f"By {by.lower()}", divisions.get(by, []), metric) for by in ("Sex", "Age"))
    return sentences(*ranges)


def _range(lead: str, rows: list[Summary], metric: str) -> str:
    scored = [row for row in rows if row[metric]["value"] is not None]
    if len(scored) < 2:
        return ""
    scored.sort(key=lambda row: row[metric]["value"])
    low, high = (
        f"{estimate(row[metric])} ({row['name']}, {count(row['patients'], 'patient')})"
        for row in (scored[0], scored[-1])
    )
    return f"{lead}, the {_name(metric)} ranged from {low} to {high}."
