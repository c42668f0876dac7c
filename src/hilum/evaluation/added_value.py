"""What one set of inputs adds to another: two models' answers to the same cases."""

from collections.abc import Sequence

from hilum.cohort.cases import Cohort
from hilum.evaluation.gap import Gap, Statistic, joined, overall
from hilum.evaluation.gaps import Measures
from hilum.evaluation.outcomes import risks_of
from hilum.evaluation.paired import Answers
from hilum.tasks.classes import Classes
from hilum.tasks.regression import Regression


def added_value(
    own: Sequence[Answers],
    other: Sequence[Answers],
    cohort: Cohort,
    thresholds: Sequence[float],
    seed: int,
) -> dict[str, Gap]:
    """Each side has the answers of each of its seeds."""
    measures, task = Measures(cohort, thresholds), cohort.task

    def statistic(answers: Answers) -> Statistic:
        estimates = answers.probabilities
        if isinstance(task, Regression):
            predicted = task.in_units(estimates)
            return joined(measures.errors(predicted), measures.concordance("c_index", predicted))
        risks = risks_of(task, estimates)
        parts = [measures.aurocs(risks), measures.calibration(risks), measures.benefit(risks)]
        if isinstance(task, Classes) and task.outputs == 2:
            return joined(*parts)
        headline = task.headline_statistic(cohort.labels, estimates, answers.predictions)
        return joined(overall(headline, task.compared[0]), *parts)

    return measures.gaps(list(map(statistic, own)), list(map(statistic, other)), seed)
