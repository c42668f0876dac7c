"""The verdict of `train` and `evaluate`: how good, how sure, and what could be fooling it."""

from collections.abc import Iterator
from typing import Any

from hilum.evaluation.gap_wording import against_sentences
from hilum.evaluation.inputs import inputs_sentence
from hilum.evaluation.reliance import reliance_sentence
from hilum.evaluation.repeats import repeats_sentence
from hilum.evaluation.sample_size import sample_size_sentence
from hilum.evaluation.verdict import (
    CHANCE,
    Severity,
    Statement,
    Summary,
    error,
    note,
    verdict_keys,
    warning,
)
from hilum.evaluation.verdict.answers import calibration, coverage, missed_classes
from hilum.evaluation.verdict.audit import audit, unsafe
from hilum.evaluation.verdict.elsewhere import (
    answers_by_site,
    beside_training,
    by_site,
    by_time,
    inherited,
)
from hilum.evaluation.wording import (
    METRIC_NAMES,
    decimal,
    estimate,
    listed,
    population,
    span,
    with_interval,
)
from hilum.stats.auroc_interval import RANKING_METRICS
from hilum.tasks.class_decision import BALANCED

NO_SKILL = dict.fromkeys(RANKING_METRICS, CHANCE) | {"r2": 0}
WIDE_INTERVAL = 0.15
MANY_UNFAMILIAR = 0.25


def study_verdict(summary: dict[str, Any]) -> dict[str, Any]:
    return verdict_keys(_statements(summary))


def _statements(summary: dict[str, Any]) -> Iterator[Statement]:
    """Among those of one severity, in this order."""
    external, score = summary["scheme"] == "external", _score(summary)
    yield from unsafe(summary["unsafe"])
    yield from _by_row(summary)
    site = [] if external else [by_site(summary)]
    # A good score by site follows the main one, and a bad one comes before it.
    yield from (each for each in site if each.severity != "note")
    yield score
    yield from (each for each in site if each.severity == "note")
    yield from answers_by_site(summary)
    yield from beside_training(summary)
    yield from by_time(summary)
    yield from missed_classes(summary, summary["positive"])
    yield from calibration(summary)
    yield from coverage(summary, summary["decision"].get("coverage"))
    yield from inherited(summary, "When the model was made", ("unsafe", "audit", "target"))
    yield from (warning("cases", each) for each in summary.get("caveats", ()))
    yield from _unnamed(summary)
    if summary["findings"] or not external:
        yield from audit(summary["findings"])
    yield warning("sample-size", sample_size_sentence(summary))
    yield warning("findings", _unscored(summary))
    yield note("against", against_sentences(summary))
    yield note("answers", " ".join(filter(None, [_accuracy(summary), _thresholds(summary)])))
    odd = summary["input_facts"]["unfamiliar"]["share"] >= MANY_UNFAMILIAR
    yield (warning if odd else note)("inputs", inputs_sentence(summary))
    yield note("reliance", _reliance(summary))
    yield note("repeats", repeats_sentence(summary))
    if external:
        yield note("cases", "These metrics hold only for patients like those of this table.")


def _score(summary: Summary) -> Statement:
    cases = {
        "patient": f"On {population(summary)}, each scored by a model trained on other patients,",
        "row": f"On {population(summary)}, with no care to keep a patient out of training,",
        "external": f"On this table of {population(summary)},",
    }[summary["scheme"]]
    metric = summary["compared"][0]
    if (score := summary[metric])["value"] is None:
        needs = "it needs enough patients with different outcomes"
        return warning("score", f"{cases} {METRIC_NAMES[metric]} cannot be given: {needs}.")
    interval = f" (95% interval {span(score)})" if span(score) else ""
    said = f"{cases} the model {summary['wording']['claim']} of {estimate(score)}{interval}"
    if metric in RANKING_METRICS:
        said += ", where 0.5 is chance and 1 is perfect"
    elif baseline := summary["baseline"]:
        name = summary["wording"]["baseline"].lower()
        said += f", against {decimal(baseline[metric]['value'])} for {name}"
    severity, sure = certainty(summary, summary["compared"])
    if summary["scheme"] == "row" and severity == "note":
        sure = ""
    return Statement(severity=severity, topic="score", text=f"{said}. {sure}".strip())


def certainty(row: Summary, compared: list[str]) -> tuple[Severity, str]:
    """Whether the first metric that has a level of chance lies clear of it."""
    metric = next((name for name in compared if name in NO_SKILL), None)
    if metric is None or row[metric]["low"] is None:
        return "note", ""
    low, high, chance = row[metric]["low"], row[metric]["high"], NO_SKILL[metric]
    interval = "interval" if metric == compared[0] else f"interval of {METRIC_NAMES[metric]}"
    if high < chance:
        return "error", "That is worse than chance: do not rely on this model."
    if low <= chance:
        said = (
            f"The {interval} includes {chance:g}, so these cases do not show that it beats chance."
        )
        return "error", said
    if high - low > WIDE_INTERVAL * 2 * (1 - chance):
        return "warning", f"It beats chance, but the {interval} is wide: more patients are needed."
    return "note", f"The {interval} lies clear of chance."


def _unnamed(summary: Summary) -> Iterator[Statement]:
    effect = "the intervals are too narrow"
    if summary["scheme"] != "external":
        effect = "the score is optimistic"
    if summary["patient_ids"] == "some":
        said = "Some cases have no patient id, and each counted as a patient of its own."
        yield warning("cases", f"{said} If they belong to other patients here, {effect}.")
    elif summary["patient_ids"] == "none":
        said = "No column names the patient, so each row counted as one."
        yield note("cases", f"{said} If a patient has several rows, {effect}.")


def _unscored(summary: Summary) -> str:
    if "per_class" not in summary or "confusion" in summary or summary["auroc"]["value"] is None:
        return ""
    scored = [key for key, row in summary["per_class"].items() if row["auroc"]["value"] is not None]
    names = [f"“{name}”" for name in summary["classes"] if name not in scored]
    lack = "Too few patients are known to have, or to lack,"
    return f"{lack} {listed(names)} to give an AUROC there." if names else ""


def _by_row(summary: Summary) -> Iterator[Statement]:
    if summary["scheme"] != "row":
        return
    said, metric = (
        "Scored by row, a model can do well by recognising the patient.",
        summary["compared"][0],
    )
    if patient := summary["splits"]["patient"]:
        score = with_interval(patient[metric])
        said += f" On patients left out, the {METRIC_NAMES[metric]} was {score}."
    yield error("unsafe", said)


def _accuracy(summary: Summary) -> str:
    if "accuracy" not in summary["compared"] or (accuracy := summary["accuracy"]["value"]) is None:
        return ""
    said, baseline = f"It was right in {accuracy:.0%} of cases", summary["baseline"]
    if not baseline or baseline["accuracy"]["value"] is None:
        return f"{said}."
    commonest = baseline["accuracy"]["value"]
    whose = " of the training table" if summary["scheme"] == "external" else ""
    return f"{said}, against {commonest:.0%} for always answering the commonest class{whose}."


def _thresholds(summary: Summary) -> str:
    decision = summary["decision"]
    if not {"threshold", "thresholds", "operating point"} & decision.keys():
        return ""
    found, cleared = (summary[name]["value"] for name in ("sensitivity", "specificity"))
    if found is None or cleared is None:
        return ""
    where = "its thresholds, on average,"
    if "threshold" in decision:
        where = f"its threshold of {decision['threshold']:g}"
    said = f"At {where} its sensitivity was {found:.0%} and its specificity {cleared:.0%}."
    if decision.get("operating point") == BALANCED:
        return f"{said} A class is rare, so the classes weigh equally."
    return said


def _reliance(summary: Summary) -> str:
    if not (reliance := summary["reliance"]):
        return ""
    [(metric, without)] = reliance["without"].items()
    return reliance_sentence(reliance["inputs"], METRIC_NAMES[metric], without["value"])
