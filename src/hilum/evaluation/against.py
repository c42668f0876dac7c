"""An existing score, probability or reader, scored beside the model on the cases that have it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hilum.evaluation.against_columns import AgainstColumn, Kind, cases_with
from hilum.evaluation.gap import Statistic, joined, over_repeated_folds, overall
from hilum.evaluation.gap_wording import against_sentence
from hilum.evaluation.gaps import Measures
from hilum.evaluation.outcomes import risks_of
from hilum.evaluation.paired import Answers
from hilum.evaluation.results import Metrics
from hilum.evaluation.study import Study
from hilum.evaluation.verdict.study import study_verdict
from hilum.stats.regression_metrics import bland_altman
from hilum.stats.resampling import bootstrap, headcount
from hilum.stats.scorecard import Scorecard
from hilum.tasks.classes import Classes
from hilum.tasks.regression import Regression
from hilum.tasks.survival import Survival

_ONLY_RANKS = "so only its ranking of the cases is compared."


@dataclass(frozen=True)
class _Contest:
    kind: Kind
    reading: str
    """How the column was read, and all that was told from the scored cases."""
    model: Statistic
    column: Statistic
    drawn: Sequence[np.ndarray] = field(default_factory=list)
    """What the column's curves are made from, for each outcome."""


def with_against(
    summary: Metrics, study: Study, columns: Sequence[AgainstColumn], thresholds: Sequence[float]
) -> Metrics:
    if not columns:
        return summary
    against = {column.name: _against(study, column, thresholds) for column in columns}
    summary = summary.plus(against=against)
    return summary.plus(**study_verdict(summary))


def _against(study: Study, column: AgainstColumn, thresholds: Sequence[float]) -> dict[str, Any]:
    has = cases_with(column, study.cohort)
    cohort, task = study.cohort.take(has), study.cohort.task
    measures, values = Measures(cohort, thresholds), column.values[cohort.rows]
    models = [
        Answers(each.probabilities, each.predictions).take(has) for each in study.every_repeat
    ]
    other_grades = (
        isinstance(task, Classes)
        and task.ordered
        and all(name.isdecimal() for name in task.classes)
        and not _same_scale(values[:, 0], cohort.labels[:, 0])
    )
    contests = [
        _answers(measures, model, values, "It holds answers, as the label does.")
        if column.kind == "answers" and not other_grades
        else _numbers(measures, model, values[:, 0], column.kind, study.seed)
        for model in models
    ]
    gaps = over_repeated_folds(
        [measures.gaps([each.model], [each.column], study.seed) for each in contests]
    )
    model, contest = models[0], contests[0]
    result: dict[str, Any] = {
        "kind": contest.kind,
        "reading": contest.reading,
        **headcount(cohort.groups),
        "metrics": {
            key: gap.plus(fewest_patients=measures.fewest_patients(gap))
            for key, gap in gaps.items()
        },
        "curves": _curves(measures, model, contest),
        "agreement": {},
    }
    if isinstance(task, Regression) and contest.kind == "estimate":
        sides = {"own": task.in_units(model.probabilities), "other": values[:, 0]}
        truth = cohort.labels[:, 0]
        result["agreement"] = {
            side: {key: np.array(points).tolist() for key, points in drawn.items()}
            for side, each in sides.items()
            if (drawn := bland_altman(truth, each, cohort.groups))
        }
    return result | {"verdict": against_sentence(column.name, result)}


def _numbers(
    measures: Measures, model: Answers, values: np.ndarray, kind: Kind, seed: int
) -> _Contest:
    cohort, task = measures.cohort, measures.cohort.task
    lead = next(iter(bootstrap(_ranking(measures, values), cohort.groups, seed).values()))
    backwards = lead.high is not None and lead.high < 0.5
    told = " That direction was told from these cases, in which it is plain." * backwards
    if kind == "probability":
        risks, ours = [1 - values if backwards else values], risks_of(task, model.probabilities)
        outcome = f"{'not ' * backwards}“{measures.outcomes[0].name}”"
        reading = f"It lies between 0 and 1, and is read as the probability of {outcome}.{told}"
        if isinstance(task, Survival):
            reading += " If it is for another time, only the C-index and the AUROC are fair to it."
        return _Contest(
            kind,
            reading,
            joined(_model_ranking(measures, model), *_of_risks(measures, ours)),
            joined(_ranking(measures, risks[0]), *_of_risks(measures, risks)),
            risks,
        )
    reading = f"{'Lower' if backwards else 'Higher'} values are read as {_target(measures)}.{told}"
    scores = -values if backwards else values
    if isinstance(task, Classes) and task.outputs == 2 and len(np.unique(scores)) == 2:
        positive = task.question.positive_for("--against")
        answers = np.where(scores > scores.min(), positive, 1 - positive)[:, None]
        return _answers(measures, model, answers, f"It has two values (yes counts as 1). {reading}")
    ranked = _model_ranking(measures, model), _ranking(measures, scores)
    if not isinstance(task, Regression):
        reading += f" It is not read as a probability, {_ONLY_RANKS}"
        graded = isinstance(task, Classes) and task.outputs > 2
        return _Contest("score", reading, *ranked, [scores] * len(measures.outcomes) * (not graded))
    if backwards or not _same_scale(values, cohort.labels[:, 0]):
        return _Contest("score", f"{reading} Its scale is not the label's, {_ONLY_RANKS}", *ranked)
    return _Contest(
        "estimate",
        "Its mean and spread are like the label's, so it is read as an estimate of the label.",
        joined(measures.errors(task.in_units(model.probabilities)), ranked[0]),
        joined(measures.errors(values), ranked[1]),
    )


def _of_risks(measures: Measures, risks: Sequence[np.ndarray]) -> tuple[Statistic, Statistic]:
    return measures.calibration(risks), measures.benefit(risks)


def _target(measures: Measures) -> str:
    task = measures.cohort.task
    if isinstance(task, Survival):
        return "a sooner event"
    if len(measures.outcomes) == 1:
        return f"“{measures.outcomes[0].name}”"
    return f"a higher “{task.label}”"


def _same_scale(values: np.ndarray, labels: np.ndarray) -> bool:
    """A weak prediction spreads less than the truth does, but its mean is the same."""
    spread = labels.std()
    return bool(abs(values.mean() - labels.mean()) < spread / 2 and values.std() < 1.5 * spread)


def _ranking(
    measures: Measures, scores: np.ndarray, risks: Sequence[np.ndarray] | None = None
) -> Statistic:
    task = measures.cohort.task
    if isinstance(task, Classes) and task.outputs > 2:
        return measures.concordance("ordinal_c", scores)
    aurocs = measures.aurocs(risks or [scores] * len(measures.outcomes))
    if isinstance(task, Classes):
        return aurocs
    return joined(measures.concordance("c_index", scores), aurocs)


def _model_ranking(measures: Measures, model: Answers) -> Statistic:
    task, estimates = measures.cohort.task, model.probabilities
    if isinstance(task, Survival):
        scores = task.risk_scores(estimates)
    else:
        scores = estimates @ np.arange(task.outputs) if task.outputs > 1 else estimates[:, 0]
    return _ranking(measures, scores, risks_of(task, estimates))


def _answers(measures: Measures, model: Answers, answers: np.ndarray, reading: str) -> _Contest:
    """AUROC would favour a probability over a plain answer, so answers meet answers."""
    cohort, task = measures.cohort, measures.cohort.task

    def side(labels: np.ndarray, risks: Sequence[np.ndarray] | None = None) -> Statistic:
        answered = [each == 1 for each in risks_of(task, task.encoded(labels))]
        parts = [measures.rates(answered), measures.benefit(risks or answered)]
        if isinstance(task, Classes) and task.outputs > 2:
            card = Scorecard(cohort.class_indices, task.encoded(labels), None, None)
            metrics = ("weighted_kappa", "grade_error") * task.ordered
            parts.insert(0, overall(_whole(card), *metrics, "balanced_accuracy", "accuracy"))
        return joined(*parts)

    ours = side(model.predictions.reshape(len(cohort), -1), risks_of(task, model.probabilities))
    reading += " Its answers meet the model's, at the model's own threshold."
    return _Contest("answers", reading, ours, side(answers), risks_of(task, task.encoded(answers)))


def _whole(card: Scorecard) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
    def statistic(weights: np.ndarray) -> dict[str, np.ndarray]:
        scores = card.headline(weights) | card.ordered(weights)
        return {name: each for (name, k), each in scores.items() if k is None}

    return statistic


def _curves(measures: Measures, model: Answers, contest: _Contest) -> dict[str, Any]:
    """By outcome, the curves of both. A score has only its ROC curve."""
    task = measures.cohort.task
    if not contest.drawn:
        return {}
    ours = measures.curves(risks_of(task, model.probabilities))
    drawn = contest.drawn
    if contest.kind == "score":  # Its place among the cases, which `curves` can take for a risk.
        drawn = [(np.unique(each, return_inverse=True)[1] + 1) / (len(each) + 2) for each in drawn]
    theirs = measures.curves(drawn)
    kept = {"score": ("roc",), "answers": ("roc", "decision", "share")}.get(contest.kind)
    return {
        name: {
            "own": ours[name],
            "other": {key: each[key] for key in kept or each},
        }
        for name, each in theirs.items()
    }
