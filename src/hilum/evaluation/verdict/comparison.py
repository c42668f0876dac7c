"""The verdict of `compare`: which run is best, whether its lead is real, and what each one read."""

from collections.abc import Iterator, Sequence
from typing import Any

from hilum.evaluation.gap import favoured
from hilum.evaluation.verdict import Statement, Summary, note, verdict_keys, warning
from hilum.evaluation.verdict.adaptation import NO_GUARD
from hilum.evaluation.verdict.answers import missed_classes
from hilum.evaluation.verdict.audit import audit, unsafe
from hilum.evaluation.verdict.study import certainty
from hilum.evaluation.wording import count, in_a_sentence, listed, population, some, with_interval
from hilum.stats.resampling import Interval

OPTIMISM = "The best run was picked on the same patients, so its score is a little optimistic."
MOST_INPUTS = 12


def comparison_verdict(comparison: Summary) -> dict[str, Any]:
    return verdict_keys(_statements(comparison))


def _statements(comparison: Summary) -> Iterator[Statement]:
    yield from unsafe([*comparison["unsafe"], *[NO_GUARD] * bool(comparison.get("no_guard"))])
    yield from (warning("runs", each) for each in _incomplete(comparison))
    if comparison["runs"]:
        yield from _best(comparison)
    yield from (note("added-value", pair["verdict"]) for pair in comparison["added_value"])
    at_target = comparison["scheme"] == "target"
    if (findings := comparison.get("findings")) is not None:
        yield from audit(findings, "the source" * at_target)
    if not comparison["input_sets"] and len(_by_inputs(comparison)) > 1:
        said = "The runs read different inputs, so a gap may come from those and not the method."
        yield warning("inputs", f"{said} --inputs gives every run the same ones.")
    yield from (note("inputs", each) for each in inputs_read(comparison))
    if not at_target:
        yield note("site", "No site was left out, so the runs may rank differently elsewhere.")


def _incomplete(comparison: Summary) -> Iterator[str]:
    for name, cause in comparison["failed"].items():
        yield f"The run “{name}” failed: {cause}"
    if comparison["unfinished"]:
        yield f"The comparison is unfinished: it lacks {some(comparison['unfinished'])}."
    if (scored := comparison.get("folds_scored", 0)) < (folds := comparison.get("folds", 0)):
        yield f"The comparison is partial: it scored the first {scored} of {folds} folds."
    for each in comparison["input_sets"]:
        for name, reason in each["left_out"].items():
            yield f"“{name}” was left out of set {each['number']}, since {reason}."


def _best(comparison: Summary) -> Iterator[Statement]:
    runs, metric = {run["name"]: run for run in comparison["runs"]}, comparison["compared"][0]
    best = runs.pop(comparison["best"])
    said = (
        f"On {population(comparison)}, “{best['name']}” had the {'best ' * bool(runs)}"
        f"{in_a_sentence(metric)}{':' if runs else ''} {with_interval(best[metric], 3)}."
    )
    severity, sure = certainty(best, comparison["compared"])
    yield Statement(
        severity=severity, topic="score", text=said if severity == "note" else f"{said} {sure}"
    )
    if comparison["positive"] is not None:
        for each in missed_classes(best, comparison["positive"]):
            yield each.model_copy(update={"text": f"Of “{best['name']}”: {each.text}"})
    if runs:
        yield note("gap", " ".join([*_gaps(runs, metric), OPTIMISM]))


def _gaps(others: Summary, metric: str) -> Iterator[str]:
    sides = {
        name: favoured(metric, Interval(**run["difference"][metric]))
        for name, run in others.items()
    }
    sentences = {
        "other": "The best run's lead over {} is beyond chance.",
        "neither": "These patients do not show a real gap between the best run and {}.",
        None: "Too few patients have each outcome to compare the best run with {}.",
    }
    for side, sentence in sentences.items():
        if names := [name for name in sides if sides[name] == side]:
            yield sentence.format(some(names, len(names)))


def inputs_read(comparison: Summary) -> Iterator[str]:
    """A sentence for each run on a set of inputs, or else for the runs that read the same."""
    if not comparison["input_sets"]:
        groups = _by_inputs(comparison)
        fullest = max(groups, key=len, default=())
        for inputs, names in sorted(groups.items(), key=lambda group: -len(group[0])):
            who = some(names, len(names)) if len(groups) > 1 or len(names) == 1 else "Every run"
            said = f"{who} read {_named(inputs)}"
            unread = [name for name in fullest if name not in inputs]
            yield f"{said}, but not {some(unread)}." if unread else f"{said}."
        return
    for run in comparison["runs"]:
        named = comparison["input_sets"][run["input_set"] - 1]
        method = run["name"].removesuffix(named["name"]).rstrip(": ") or run["method"]
        said = f"Set {named['number']}: {method} read {_named(run['inputs'])}."
        if unread := [name for name in named["columns"] if name not in run["inputs"]]:
            said += f" It could not use {listed(unread)}."
        if lacking := named["cases_without_any"]:
            said += f" {count(lacking, 'case')} had none of the set's inputs, and still counted."
        yield said


def _named(inputs: Sequence[str]) -> str:
    if len(inputs) > MOST_INPUTS:
        return f"{count(len(inputs), 'input')} ({some(inputs)})"
    return some(inputs, MOST_INPUTS) or "nothing"


def _by_inputs(comparison: Summary) -> dict[tuple[str, ...], list[str]]:
    groups: dict[tuple[str, ...], list[str]] = {}
    for run in comparison["runs"]:
        groups.setdefault(tuple(run["inputs"]), []).append(run["name"])
    return groups
