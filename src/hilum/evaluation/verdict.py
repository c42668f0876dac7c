"""A few sentences on how good the model is, how sure that is, and what could be fooling it."""

from typing import Any

from hilum.evaluation.inputs import inputs_sentence
from hilum.evaluation.reliance import reliance_sentence
from hilum.evaluation.wording import count, decimal, listed, population, span, with_interval

CHANCE = 0.5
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
    parts = _ranking, _by_patient, _certainty, _accuracy, inputs_sentence, _sites, _reliance, _audit
    sentences = [part(summary) for part in parts]
    return [sentence for sentence in sentences if sentence]


def _ranking(summary: dict[str, Any]) -> str:
    cases = {
        "patient": f"On {population(summary)}, each scored by a model trained on other patients,",
        "row": f"On {population(summary)}, with no care to keep a patient out of training,",
        "external": f"On this table of {population(summary)},",
    }[summary["scheme"]]
    auroc, classes = summary["auroc"], summary["classes"]
    if auroc["value"] is None:
        return f"{cases} AUROC cannot be given: it needs enough patients in two classes."
    if len(classes) == 2:
        other = next(name for name in classes if name != summary["positive"])
        task = f"“{summary['positive']}” from “{other}” with an AUROC"
    else:
        task = f"the classes of “{summary['label']}” apart with a mean AUROC"
    interval = f" (95% interval {span(auroc)})" if span(auroc) else ""
    return (
        f"{cases} the model told {task} of {decimal(auroc['value'])}{interval}, "
        "where 0.5 is chance and 1 is perfect."
    )


def _by_patient(summary: dict[str, Any]) -> str:
    if summary["scheme"] != "row":
        return ""
    said = "That is unsafe: a model can score well by recognising the patient."
    if patient := summary["splits"]["patient"]:
        return f"{said} On patients left out, the AUROC was {with_interval(patient['auroc'])}."
    return said


def _accuracy(summary: dict[str, Any]) -> str:
    accuracy, baseline = summary["accuracy"]["value"], summary["baseline"]
    if accuracy is None:
        return ""
    said = f"It was right in {accuracy:.0%} of cases"
    if not baseline or baseline["accuracy"]["value"] is None:
        return f"{said}."
    commonest = baseline["accuracy"]["value"]
    return f"{said}, against {commonest:.0%} for always answering the commonest class."


def _certainty(summary: dict[str, Any]) -> str:
    low, high = summary["auroc"]["low"], summary["auroc"]["high"]
    if low is None or summary["scheme"] == "row":
        return ""
    if high < CHANCE:
        return "That is worse than chance: do not rely on this model."
    if low <= CHANCE:
        return "The interval includes 0.5, so these cases do not show that it beats chance."
    if high - low > WIDE_INTERVAL:
        return "It beats chance here, but the interval is wide: more patients are needed."
    return "The interval lies clear of chance."


def _sites(summary: dict[str, Any]) -> str:
    if summary["scheme"] == "external":
        return "The figures hold for patients like these, and only if none was used in training."
    site, patient = summary["splits"]["site"], summary["splits"]["patient"] or summary
    if site and not site["sites_compared"]:
        return (
            "No site has two classes, so there is no AUROC by site, "
            "and the model may be telling the sites apart rather than the classes."
        )
    if not site or site["auroc"]["value"] is None:
        return "There is no score on sites left out, so nothing here shows how it does elsewhere."
    compared, which = site["sites_compared"], count(site["sites_scored"], "site")
    if compared < site["sites_scored"]:
        which = f"the {compared:,} of {which} with more than one class"
    said = f"Within sites left out of training the AUROC was {with_interval(site['auroc'])}"
    said += f", over {which}"
    if (patient["auroc"]["value"] or 0) - site["auroc"]["value"] > NOTABLE_DROP:
        return (
            f"{said}: it may have learned where patients come from, "
            "and this lower figure is the better guide to a new hospital."
        )
    return f"{said}."


def _reliance(summary: dict[str, Any]) -> str:
    if not (reliance := summary["reliance"]):
        return ""
    return reliance_sentence(reliance["inputs"], "AUROC", reliance["without"]["auroc"]["value"])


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
