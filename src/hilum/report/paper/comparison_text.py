"""The Methods and Results of a comparison in sentences."""

from typing import Any

from hilum.evaluation.verdict.comparison import OPTIMISM, inputs_read
from hilum.evaluation.wording import METRIC_NAMES, count, listed, population
from hilum.methods.registry import method_named
from hilum.report import methods_text
from hilum.report.methods_text import sentences
from hilum.report.results_text import stated, with_ci

Comparison = dict[str, Any]


def methods(comparison: Comparison) -> dict[str, str]:
    return {
        "Design and participants": sentences(
            _design(comparison), methods_text.eligibility(comparison)
        ),
        "Outcome and models": sentences(methods_text.outcome(comparison), _runs(comparison)),
        "Validation and statistical analysis": sentences(
            _validation(comparison), _measures(comparison), methods_text.software(comparison)
        ),
    }


def results(comparison: Comparison) -> dict[str, str]:
    paragraphs = {"Performance": sentences(_performance(comparison), OPTIMISM)}
    if pairs := comparison["added_value"]:
        paragraphs["Added value"] = sentences(*(pair["verdict"] for pair in pairs))
    return paragraphs


def known_of(comparison: Comparison) -> dict[str, str]:
    included = f"The analysis included {population(comparison)}."
    return {
        "4": _design(comparison),
        "6b": methods_text.eligibility(comparison),
        "8a": methods_text.outcome(comparison),
        "12a": _validation(comparison),
        "12c": _runs(comparison),
        "12d": "Performance was not compared between centres.",
        "12e": _measures(comparison),
        "14": "No adjustment was made for fairness.",
        "18f": methods_text.software(comparison),
        "20a": sentences(methods_text.eligibility(comparison), included),
        "21": included,
        "23a": _performance(comparison),
        "23b": "Not examined.",
        "26": OPTIMISM,
    }


def _design(comparison: Comparison) -> str:
    models = count(len(comparison["runs"]), "model")
    return f"We compared {models} to predict “{comparison['label']}” on {population(comparison)}."


def _runs(comparison: Comparison) -> str:
    said = []
    for run in comparison["runs"]:
        linear = method_named(run["method"]).summary_by_task.get(comparison["task"])
        said += [
            f"“{run['name']}” was hilum’s method “{run['method']}”.",
            linear,
            run["seeds"] > 1 and f"Its metrics are means over {run['seeds']} seeds.",
        ]
    return sentences(*said, *inputs_read(comparison))


def _validation(comparison: Comparison) -> str:
    if comparison["scheme"] == "target":
        return (
            "Each model was trained on the source table and adapted to the target's cases without "
            "their labels, which only scored it."
        )
    scored = comparison["folds_scored"]
    return sentences(
        methods_text.folds(comparison),
        "Every model had the same folds.",
        scored < comparison["folds"] and f"Only the first {count(scored, 'fold')} were scored.",
    )


def _measures(comparison: Comparison) -> str:
    names = listed([METRIC_NAMES[metric] for metric in comparison["compared"]])
    return (
        f"Models were compared by {names}, with 95% intervals from the same bootstrap resamples "
        "of patients, so that differences are paired."
    )


def _performance(comparison: Comparison) -> str:
    metric, best, said = comparison["compared"][0], comparison["best"], []
    for run in sorted(comparison["runs"], key=lambda run: run["name"] != best):
        said.append(stated(f"For “{run['name']}”", run, [metric]))
        if run["name"] != best:
            said.append(f"It differed from “{best}” by {with_ci(run['difference'][metric], 3)}.")
    return sentences(*said)
