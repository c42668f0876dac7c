"""The TRIPOD+AI checklist (Collins et al., BMJ 2024;385:e078378), in our own words."""

import math
from dataclasses import dataclass
from typing import Any

from hilum.evaluation.sample_size import sample_size_sentence
from hilum.report import methods_text as methods
from hilum.report import results_text as results
from hilum.report.methods_text import is_external, sentences
from hilum.report.pages import readable

OPEN = "Open"
_DEVELOPMENT = {"9a", "12a", "12b", "12c", "15", "22", "27a", "27b"}
_EVALUATION = {"12f", "12g", "20c", "24"}

ITEMS = {
    "1": ("Title", "A title with the kind of study, the population and the outcome."),
    "2": ("Abstract", "A structured abstract."),
    "3a": ("Background", "The clinical problem, and the models that exist for it."),
    "3b": ("Intended use", "Who the model is for, who will use it, and at what point of care."),
    "3c": ("Inequalities", "What is known of unequal health between social groups."),
    "4": ("Objectives", ""),
    "5a": ("Source of data", "Where the data came from, why, and whom they represent."),
    "5b": ("Dates", "When enrolment began and ended, and when follow-up ended."),
    "6a": ("Setting", "The kind of care, and how many centres took part and where."),
    "6b": ("Eligibility", "How patients came to be in the table."),
    "6c": ("Treatments", "What treatment patients had, and how it was allowed for."),
    "7": ("Data preparation", "What was done to the data before hilum read them."),
    "8a": ("Outcome", "How and when it was established, and why it was chosen."),
    "8b": ("Outcome assessors", "Who judged the outcome, if it needs judgement."),
    "8c": ("Blinding", "Whether they were blind to the predictors."),
    "9a": ("Choice of predictors", "Why these columns were collected."),
    "9b": ("Predictors", "How and when each was measured, and whether blind."),
    "9c": ("Predictor assessors", "Who judged the predictors that need judgement."),
    "10": ("Sample size", "Why the study has this size."),
    "11": ("Missing data", "Why values are missing."),
    "12a": ("Use of the data", ""),
    "12b": ("Handling of predictors", "Any transformation made beforehand."),
    "12c": ("Model building", "Why this kind of model was chosen."),
    "12d": ("Differences between centres", ""),
    "12e": ("Measures of performance", ""),
    "12f": ("Model updating", ""),
    "12g": ("How predictions were made", ""),
    "13": ("Class imbalance", ""),
    "14": ("Fairness", ""),
    "15": ("Model output", "Why the threshold or output suits the decision."),
    "16": ("Training and evaluation data", "How their settings, criteria and definitions differ."),
    "17": ("Ethics", "The committee's approval, and consent or its waiver."),
    "18a": ("Funding", "Who paid, and what part they took."),
    "18b": ("Competing interests", "Those of every author."),
    "18c": ("Protocol", "Where it is, or that there was none."),
    "18d": ("Registration", "The register and number, or that there is none."),
    "18e": ("Data sharing", "Whether and how others can get the data."),
    "18f": ("Code sharing", "Where the commands and study.toml can be had."),
    "19": ("Patient involvement", "What part patients or the public took, if any."),
    "20a": ("Flow of participants", ""),
    "20b": ("Characteristics", "Key dates and treatments."),
    "20c": ("Comparison with the training data", "This Table 1 beside the training table's."),
    "21": ("Numbers analysed", ""),
    "22": ("The model itself", "Where it can be had, and on what terms."),
    "23a": ("Performance", ""),
    "23b": ("Performance between centres", ""),
    "24": ("Results of updating", ""),
    "25": ("Interpretation", "What the results mean, beside earlier work and for fairness."),
    "26": ("Limitations", "Those of the design and the data."),
    "27a": ("Poor or absent inputs in use", "What a user should then do."),
    "27b": ("Demands on users", "What they must do with the inputs, and what skill it takes."),
    "27c": ("Next steps", "What research should follow."),
}
"""Each item's topic, and what only the authors can say."""


@dataclass(frozen=True)
class Item:
    number: str
    topic: str
    known: str
    to_add: str
    applies: bool = True

    @property
    def status(self) -> str:
        if not self.applies:
            return "Does not apply"
        return OPEN if not self.known else "Partly filled" if self.to_add else "Filled"


def checklist(known: dict[str, str], *, external: bool) -> list[Item]:
    """Every item, with what is `known` under its number."""
    other, kind = (_DEVELOPMENT, "development") if external else (_EVALUATION, "evaluation")
    return [
        Item(number, topic, known.get(number, ""), to_add)
        if number not in other or known.get(number)
        else Item(number, topic, f"It is for studies of {kind}.", "", applies=False)
        for number, (topic, to_add) in ITEMS.items()
    ]


def known_of(summary: dict[str, Any]) -> dict[str, str]:
    external, settings = is_external(summary), summary["settings"]
    known = {
        "4": methods.design(summary),
        "6b": methods.eligibility(summary),
        "7": methods.preparation(summary),
        "8a": methods.outcome(summary),
        "9b": methods.predictors(summary, most=math.inf),
        "10": sentences(methods.sample_size(summary), sample_size_sentence(summary, always=True)),
        "11": methods.missing_data(summary),
        "12c": sentences(methods.model(summary), settings and f"Settings: {readable(settings)}."),
        "12d": methods.sites(summary) or "Performance was not compared between centres.",
        "12e": sentences(methods.measures(summary), methods.intervals(summary)),
        "13": methods.imbalance(summary) or "Does not apply: the outcome has no classes.",
        "14": sentences(methods.subgroups(summary), "No adjustment was made for fairness."),
        "15": methods.output(summary),
        "18f": methods.software(summary),
        "20a": sentences(methods.eligibility(summary), results.participants(summary)),
        "21": results.participants(summary),
        "23a": results.performance(summary),
        "23b": results.between_sites(summary) or results.by_site(summary) or "Not examined.",
        "26": results.limitations(summary),
    }
    if external:
        unchanged = "The model was not updated."
        return known | {"12f": unchanged, "12g": methods.validation(summary), "24": unchanged}
    return known | {
        "9a": "Every column that was given as an input and passed the audit was offered.",
        "12a": methods.validation(summary),
        "12b": methods.scaling(summary),
        "16": "Training and validation folds came from one table.",
        "22": "The model folder holds the whole model. hilum applies it to new cases.",
        "27a": "A prediction is marked if its inputs are unfamiliar or mostly absent.",
    }
