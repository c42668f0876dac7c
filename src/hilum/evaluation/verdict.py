"""A few sentences on how good the model is, how sure that is, and what could be fooling it."""

from typing import Any

from hilum.evaluation.gap_wording import against_sentences
from hilum.evaluation.inputs import inputs_sentence
from hilum.evaluation.reliance import reliance_sentence
from hilum.evaluation.repeats import repeats_sentence
from hilum.evaluation.sample_size import sample_size_sentence
from hilum.evaluation.wording import (
    LOWER_IS_BETTER,
    METRIC_NAMES,
    count,
    decimal,
    estimate,
    listed,
    population,
    span,
    with_interval,
)
from hilum.stats.auroc_interval import RANKING_METRICS
from hilum.tasks.class_decision import BALANCED

CHANCE = 0.5
NO_SKILL = dict.fromkeys(RANKING_METRICS, CHANCE) | {"r2": 0}
WIDE_INTERVAL = 0.15
NOTABLE_DROP = 0.05

_FAULTS = {
    "duplicate-images": "repeated pictures",
    "label-in-text": "notes that give the label away",
    "label-in-column": "columns that give the label away",
    "site-confounding": "sites that predict the label",
    "image-shortcut": "shortcuts in the images",
}


def verdict(summary: dict[str, Any]) -> list[str]:
    """Made from the summary alone, so that the one to be sent says no more than its tables do."""
    parts = (
        _ranking,
        repeats_sentence,
        _unscored,
        _by_patient,
        _certainty,
        sample_size_sentence,
        against_sentences,
        _accuracy,
        _thresholds,
        _coverage,
        inputs_sentence,
        _sites,
        _reliance,
        _audit,
    )
    sentences = [part(summary) for part in parts]
    return [sentence for sentence in sentences if sentence]


def _ranking(summary: dict[str, Any]) -> str:
    cases = {
        "patient": f"On {population(summary)}, each scored by a model trained on other patients,",
        "row": f"On {population(summary)}, with no care to keep a patient out of training,",
        "external": f"On this table of {population(summary)},",
    }[summary["scheme"]]
    metric = summary["compared"][0]
    if (score := summary[metric])["value"] is None:
        needs = "it needs enough patients with different outcomes"
        return f"{cases} {METRIC_NAMES[metric]} cannot be given: {needs}."
    interval = f" (95% interval {span(score)})" if span(score) else ""
    said = f"{cases} the model {summary['wording']['claim']} of {estimate(score)}{interval}"
    if metric in RANKING_METRICS:
        return f"{said}, where 0.5 is chance and 1 is perfect."
    if not (baseline := summary["baseline"]):
        return f"{said}."
    name = summary["wording"]["baseline"].lower()
    return f"{said}, against {decimal(baseline[metric]['value'])} for {name}."


def _unscored(summary: dict[str, Any]) -> str:
    if "per_class" not in summary or "confusion" in summary or summary["auroc"]["value"] is None:
        return ""
    scored = [key for key, row in summary["per_class"].items() if row["auroc"]["value"] is not None]
    names = [f"“{name}”" for name in summary["classes"] if name not in scored]
    lack = "Too few patients are known to have, or to lack,"
    return f"{lack} {listed(names)} to give an AUROC there." if names else ""


def _score(summary: dict[str, Any], row: dict[str, Any]) -> str:
    metric = summary["compared"][0]
    return f"the {METRIC_NAMES[metric]} was {with_interval(row[metric])}"


def _by_patient(summary: dict[str, Any]) -> str:
    if summary["scheme"] != "row":
        return ""
    said = "That is unsafe: a model can score well by recognising the patient."
    if patient := summary["splits"]["patient"]:
        return f"{said} On patients left out, {_score(summary, patient)}."
    return said


def _accuracy(summary: dict[str, Any]) -> str:
    if "accuracy" not in summary["compared"] or (accuracy := summary["accuracy"]["value"]) is None:
        return ""
    said, baseline = f"It was right in {accuracy:.0%} of cases", summary["baseline"]
    if not baseline or baseline["accuracy"]["value"] is None:
        return f"{said}."
    commonest = baseline["accuracy"]["value"]
    return f"{said}, against {commonest:.0%} for always answering the commonest class."


def _thresholds(summary: dict[str, Any]) -> str:
    decision = summary["decision"]
    if not ("thresholds" in decision or "operating point" in decision):
        return ""
    found, cleared = (summary[name]["value"] for name in ("sensitivity", "specificity"))
    if found is None or cleared is None:
        return ""
    where = "its thresholds, on average,"
    if "threshold" in decision:
        where = f"its threshold of {decision['threshold']:g}"
    said = f"At {where} its sensitivity was {found:.0%} and its specificity {cleared:.0%}."
    if decision.get("operating point") == BALANCED:
        return f"{said} A class is rare, so the classes weigh equally; --threshold changes that."
    return said


def _coverage(summary: dict[str, Any]) -> str:
    if "coverage" not in summary or (covered := summary["coverage"]["value"]) is None:
        return ""
    wanted = summary["decision"].get("coverage")
    intervals = f"{wanted:.0%} intervals" if wanted else "intervals"
    return f"Its {intervals} held the true value in {covered:.0%} of cases."


def _certainty(summary: dict[str, Any]) -> str:
    metric = next(name for name in summary["compared"] if name in NO_SKILL)
    low, high, chance = summary[metric]["low"], summary[metric]["high"], NO_SKILL[metric]
    if low is None or summary["scheme"] == "row":
        return ""
    interval = (
        "interval" if metric == summary["compared"][0] else f"interval of {METRIC_NAMES[metric]}"
    )
    if high < chance:
        return "That is worse than chance: do not rely on this model."
    if low <= chance:
        return (
            f"The {interval} includes {chance:g}, so these cases do not show that it beats chance."
        )
    if high - low > WIDE_INTERVAL * 2 * (1 - chance):
        return f"It beats chance here, but the {interval} is wide: more patients are needed."
    return f"The {interval} lies clear of chance."


def _sites(summary: dict[str, Any]) -> str:
    if summary["scheme"] == "external":
        return "The figures hold for patients like these, and only if none was used in training."
    site, patient = summary["splits"]["site"], summary["splits"]["patient"] or summary
    metric = summary["compared"][0]
    ranks = metric in RANKING_METRICS
    if site and ranks and not site["sites_compared"]:
        return (
            f"No site has two classes, so there is no {METRIC_NAMES[metric]} by site, "
            "and the model may be telling the sites apart rather than the classes."
        )
    if not site or site[metric]["value"] is None:
        return "There is no score on sites left out, so nothing here shows how it does elsewhere."
    compared, which = site["sites_compared"], count(site["sites_scored"], "site")
    if ranks and compared < site["sites_scored"]:
        which = f"the {compared:,} of {which} with more than one class"
    said = f"Within sites left out of training {_score(summary, site)}"
    said += f", over {which}"
    home, away = patient[metric]["value"] or 0, site[metric]["value"]
    if (
        away > (1 + 2 * NOTABLE_DROP) * home
        if metric in LOWER_IS_BETTER
        else home - away > NOTABLE_DROP
    ):
        return (
            f"{said}: it may have learned where patients come from, "
            "and this worse score is the better guide to a new hospital."
        )
    return f"{said}."


def _reliance(summary: dict[str, Any]) -> str:
    if not (reliance := summary["reliance"]):
        return ""
    [(metric, without)] = reliance["without"].items()
    return reliance_sentence(reliance["inputs"], METRIC_NAMES[metric], without["value"])


def _audit(summary: dict[str, Any]) -> str:
    serious = [finding for finding in summary["findings"] if finding["severity"] != "note"]
    if not serious:
        trained_here = summary["scheme"] != "external"
        return "The audit raised no warning, but it finds only some faults." if trained_here else ""
    kinds = {finding["kind"] for finding in serious}
    faults = [fault for kind, fault in _FAULTS.items() if kind in kinds]
    if kinds - _FAULTS.keys():
        faults.append("other faults in the table" if faults else "faults in the table")
    return f"What could be fooling it: {listed(faults)} ({count(len(serious), 'finding')} below)."
