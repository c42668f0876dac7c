"""One case's answer in words: the same in the terminal, an explanation and the served page."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from hilum.evaluation.wording import count, listed
from hilum.model.plain_answers import Answer, unlike_training


@dataclass(frozen=True)
class AnswerText:
    headline: str
    detail: str
    caution: str
    """Empty if there is no reason for one."""


def in_words(answer: Answer) -> AnswerText:
    if "risk" in answer:
        headline, detail = _of_risks(answer)
    elif "low" in answer:
        headline, detail = _of_number(answer)
    elif "findings" in answer:
        headline, detail = _of_findings(answer)
    else:
        headline, detail = _of_classes(answer)
    cautions = []
    if unlike := unlike_training(answer):
        cautions.append(f"Unlike the training data: {', '.join(unlike)}.")
    if answer["incomplete"]:
        chiefly = f", chiefly {listed(gaps)}" if (gaps := answer["chiefly_missing"]) else ""
        cautions.append(f"Most of what the model relies on is missing{chiefly}.")
    return AnswerText(headline, detail, " ".join(cautions))


def percent(probability: float) -> str:
    if 0.001 <= probability <= 0.999:
        return f"{probability:.1%}"
    return "<0.1%" if probability < 0.5 else ">99.9%"


def _of_classes(answer: Answer) -> tuple[str, str]:
    chosen, chances = answer["prediction"], answer["probabilities"]
    why = ""
    if chances[chosen] < max(chances.values()):
        why = " It is not the likeliest class, but it passes the model's threshold."
    if not answer["undecided"]:
        return chosen, f"Its probability is {percent(chances[chosen])}.{why}"
    *others, last = possible = answer["prediction_set"]
    return f"Undecided: {', '.join(others)} or {last}", (
        f"{'Neither' if len(possible) == 2 else 'None of these'} can be ruled out: "
        f"{_with_chances(possible, answer)}. If one must be chosen, it is {chosen}.{why}"
    )


def _of_findings(answer: Answer) -> tuple[str, str]:
    found, undecided = answer["findings"], answer["undecided_findings"]
    present = [name for name in found if name not in undecided]
    groups = {
        "Present": present,
        "Undecided, and over the threshold": [name for name in found if name in undecided],
        "Undecided, and under the threshold": [name for name in undecided if name not in found],
    }
    detail = " ".join(
        f"{title}: {_with_chances(names, answer)}." for title, names in groups.items() if names
    )
    if not undecided:
        return listed(present) or answer["prediction"], detail or "All are under their thresholds."
    which = listed(undecided) if len(undecided) <= 3 else count(len(undecided), "finding")
    return (
        f"{listed(present)}; undecided on {which}" if present else f"Undecided on {which}",
        detail,
    )


def _of_number(answer: Answer) -> tuple[str, str]:
    # The interval's width says how many places mean anything.
    places = max(0, 1 - math.floor(math.log10(answer["high"] - answer["low"] or 1)))
    value, low, high = (f"{answer[key]:z,.{places}f}" for key in ("prediction", "low", "high"))
    unit = f" {answer['unit']}".rstrip()
    return f"{value}{unit}", f"Its prediction interval is {low} to {high}{unit}."


def _of_risks(answer: Answer) -> tuple[str, str]:
    risks = [
        f"{percent(risk)} by {name.removeprefix('risk_')}"
        for name, risk in answer["probabilities"].items()
    ]
    return f"Risk of {listed(risks)} {answer['unit']}", (
        f"The risk score, which is higher for a sooner event, is {answer['risk']:.3f}."
    )


def _with_chances(names: Iterable[str], answer: Answer) -> str:
    chances = answer["probabilities"]
    likeliest_first = sorted(names, key=lambda name: -chances[name])
    return ", ".join(f"{name} {percent(chances[name])}" for name in likeliest_first)
