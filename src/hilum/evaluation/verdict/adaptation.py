"""The verdict of `adapt`: before and after if the target has labels, and what was done."""

import re
from collections.abc import Iterator
from typing import Any

from hilum.evaluation.verdict import (
    CHANCE,
    Statement,
    Summary,
    error,
    note,
    verdict_keys,
    warning,
)
from hilum.evaluation.verdict.answers import calibration, missed_classes
from hilum.evaluation.verdict.audit import audit, unsafe
from hilum.evaluation.verdict.elsewhere import INHERITED, dropped, inherited
from hilum.evaluation.verdict.study import NO_SKILL
from hilum.evaluation.wording import (
    estimate,
    in_a_sentence,
    listed,
    population,
    some,
    with_interval,
)

NO_GUARD = "Nothing checked that the aligned network does no harm (--no-guard)."
WRONG_PREVALENCE = 0.15

_DONE = {
    "alike": "The target differs from the source by no more than chance",
    "other-shares": (
        "The target differs from the source only in its prevalence, so the probabilities were "
        "corrected for that. The answers are as they were"
    ),
    "no-groups": (
        "The target differs from the source, but its scores do not fall into groups, so without "
        "labels a shift cannot be told from a change in prevalence"
    ),
    "groups": "The target's scores fall into groups, which were taken for the classes",
    "given-shares": (
        "The probabilities were fitted to the given prevalence, and the threshold was set apart "
        "from them"
    ),
}
_UNCHANGED = ("alike", "no-groups")
_ALIGNED = {
    True: "The network was aligned with the target's images.",
    False: "The network that was aligned with the target was not kept; --no-guard keeps it.",
}


def adaptation_verdict(summary: dict[str, Any]) -> dict[str, Any]:
    """Also `done`, and as `warnings` the reasons not to use the model at the target."""
    stops = list(_at_target(summary) if summary["after"] else _without_labels(summary))
    return verdict_keys(_statements(summary, stops)) | {
        "done": _done(summary),
        "warnings": [each.text for each in stops if each.severity == "error"],
    }


def _statements(summary: Summary, stops: list[Statement]) -> Iterator[Statement]:
    yield from stops
    yield from unsafe(
        [*summary.get("unsafe", ()), *[NO_GUARD] * (summary["outcome"] == "unguarded")]
    )
    unsettled = () if summary["after"] else ("score", "site", "answers")
    yield from inherited(summary, "At the source", ("unsafe", "audit", *unsettled))
    if summary.get("findings") is not None:
        yield from audit(summary["findings"], "the source")
    elif source := summary.get("training"):
        for each in source["statements"]:
            if each["topic"] == "audit" and each["severity"] != "error":
                text = re.sub("^The audit (?!of)", "The audit of the source ", each["text"])
                yield Statement(**each | {"text": text})
    yield from (warning("cases", each) for each in summary.get("caveats", ()))
    if not summary["after"]:
        yield from _sites_of_the_source(summary)
    stuck = summary["outcome"] == "no-groups" and not summary["used_labels"]
    yield (warning if stuck else note)("adapt", _done(summary))
    yield note("adapt", _next_step(summary))
    sets = "Until --use-labels is given, every prediction set holds all classes."
    if summary["used_labels"]:
        sets = "Any prediction sets or intervals rest on the target's labelled patients."
    yield note("coverage", f"The source's metrics and coverage do not hold at the target. {sets}")


def _sites_of_the_source(summary: Summary) -> Iterator[Statement]:
    """Without labels, a poor score by site is the best guide that there is."""
    for each in (summary.get("training") or {}).get("statements", ()):
        if (each["topic"], each["severity"]) == ("site", "warning"):
            yield warning(INHERITED, f"At the source: {each['text']}")


def _at_target(summary: Summary) -> Iterator[Statement]:
    """The scores before and after lead, with the severity of the worst that they show."""
    before, after, positive = summary["before"], summary["after"], summary["positive"]
    faults = [*_no_skill(summary), *_harm(summary), *missed_classes(after, positive)]
    rates = ("sensitivity", "specificity") if positive is not None else ("balanced_accuracy",)
    shown = [summary["compared"][0], *(name for name in rates if name in after)]
    said = f"On the target's labels ({population(after)}), {_change(before, after, shown)}."
    if errors := [each.text for each in faults if each.severity == "error"]:
        reasons = " ".join(errors).replace(" Do not use its answers at this threshold.", "")
        yield error("target", f"Do not use this model there. {said} {reasons}")
    else:
        worse = faults or after[shown[0]]["value"] is None
        yield (warning if worse else note)("target", said)
    yield from (each for each in faults if each.severity != "error")
    yield from _wrong_prevalence(summary)
    yield from calibration(after)
    if after[shown[0]]["value"] is None:
        yield from _far_out(summary)


def _change(before: Summary, after: Summary, metrics: list[str]) -> str:
    if not (known := [name for name in metrics if after[name]["value"] is not None]):
        return "there are too few patients with each outcome for a score"
    now = {name: (estimate if k else with_interval)(after[name]) for k, name in enumerate(known)}
    if all(before[name]["value"] == after[name]["value"] for name in known):
        scores = [f"the {in_a_sentence(name)} is {now[name]}" for name in known]
        return f"{listed(scores)}, both before and after adapting"
    moves = [
        f"the {in_a_sentence(name)} from {estimate(before[name])} to {now[name]}" for name in known
    ]
    return f"adapting took {listed(moves)}"


def _no_skill(summary: Summary) -> Iterator[Statement]:
    metric = next(name for name in summary["compared"] if name in NO_SKILL)
    low, high, chance = (
        *(summary["after"][metric][end] for end in ("low", "high")),
        NO_SKILL[metric],
    )
    if low is None or low > chance:
        return
    if chance != CHANCE:
        yield error("score", "It is not shown to be better than always predicting the mean.")
    else:
        state = "reversed" if high < chance else "not shown to be better than chance"
        yield error("score", f"The ranking is {state}.")


def _harm(summary: Summary) -> Iterator[Statement]:
    before, after = summary["before"], summary["after"]
    names = (name for name in (summary["compared"][0], "balanced_accuracy") if name in after)
    if worse := [in_a_sentence(name) for name in names if dropped(name, before[name], after[name])]:
        yield warning("adapt", f"Adapting made the {listed(worse)} worse on the target's labels.")


def _wrong_prevalence(summary: Summary) -> Iterator[Statement]:
    rows = summary["shares"]
    for name in [summary["positive"]] if summary["positive"] in rows else rows:
        known, taken = rows[name]["target"], rows[name].get("assumed")
        if summary["used_labels"] or not all(isinstance(each, float) for each in (known, taken)):
            continue
        if abs(known - taken) > WRONG_PREVALENCE:
            yield warning(
                "prevalence",
                f"Adapting took the prevalence of “{name}” to be {taken:.2f}, but among the "
                f"labelled cases it is {known:.2f}. If those were drawn at random, "
                "add --use-labels.",
            )
            return


def _without_labels(summary: Summary) -> Iterator[Statement]:
    yield from _far_out(summary)
    said = "The model's accuracy at the target is unknown: no new patient there has a label."
    yield warning("target", said)


def _far_out(summary: Summary) -> Iterator[Statement]:
    if foreign := [name for name, row in summary["distances"].items() if row.get("foreign")]:
        yield error(
            "distance",
            f"Do not rely on this model before checking it with labels. By {some(foreign)}, most "
            "of the target's cases lie further out than nine in ten of the training cases. So far "
            "from home, a model's ranking can be at chance or reversed, and no adaptation fixes "
            "that.",
        )


def _done(summary: Summary) -> str:
    outcome, said = summary["outcome"], [_ALIGNED.get(summary.get("aligned"), "")]  # type: ignore[arg-type]
    if summary["used_labels"]:
        weight = summary.get("source_share")
        said.append("The model was refitted to the target's labelled cases.")
        if weight is not None:
            said.append(
                f"The source's scores have {weight:.0%} of the weight, and what was learned here "
                "has the rest."
            )
    elif outcome in _DONE:
        said.append(f"{_DONE[outcome]}.")
        said += ["The model's probabilities and answers were not changed."] * (
            outcome in _UNCHANGED
        )
    return " ".join(filter(None, said))


def _next_step(summary: Summary) -> str:
    if summary["used_labels"]:
        return ""
    wanted = summary["patients_to_label"]
    if after := summary["after"]:
        said = "The target's labels only scored the model. Add --use-labels to learn from them."
        if isinstance(after["patients"], int) and after["patients"] < wanted:
            said += f" For a firm check, label {wanted} patients in all, drawn at random."
    else:
        said = (
            f"To check the model, label {wanted} of the target's patients, drawn at random, and "
            "run adapt again."
        )
    if summary["outcome"] == "no-groups":
        said += " Without labels, --prevalence sets the threshold to match a known prevalence."
    return said
