"""How often prediction sets held the truth, and how often they left the answer open."""

from functools import partial
from typing import Any

import numpy as np

from hilum.privacy import count_patients
from hilum.stats.resampling import Sample, proportion_interval
from hilum.stats.weighted import ratio
from hilum.tasks.protocol import Task


def with_coverage(
    metrics: Any, task: Task, labels: np.ndarray, sets: np.ndarray, sample: Sample
) -> Any:
    """Coverage is of each case's true class, or of each finding that it has.

    It is promised class by class, so `per_class` gains it too.
    """
    names = task.facts()["classes"]
    present = labels == (1 if task.independent else np.arange(len(names)))
    held = present & sets
    parts = {("coverage", name): (held[:, k], present[:, k]) for k, name in enumerate(names)}
    parts["coverage", None] = held.sum(axis=1), present.sum(axis=1)
    if not task.independent:
        parts["undecided", None] = sets.sum(axis=1) > 1, np.ones(len(sets))

    def statistic(weights: np.ndarray) -> dict[Any, np.ndarray]:
        return {key: ratio(hits @ weights, of @ weights) for key, (hits, of) in parts.items()}

    found = {
        key: proportion_interval(draws, partial(count_patients, sample.groups[parts[key][1] > 0]))
        for key, draws in sample.draws(statistic).items()
    }
    per_class = {
        name: row.plus(coverage=found["coverage", name]) for name, row in metrics.per_class.items()
    }
    overall = {metric: each for (metric, name), each in found.items() if name is None}
    return metrics.plus(**overall, per_class=per_class)
