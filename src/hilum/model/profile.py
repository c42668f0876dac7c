"""The training hospital in averages, so that another one can be compared with it from afar."""

from collections.abc import Container, Iterable
from functools import partial
from typing import Self

import numpy as np

from hilum.encoders.image import ImageEncoder
from hilum.features.rows import Rows
from hilum.methods.inputs import Inputs
from hilum.model.familiarity import Familiarity, described, mean_squares
from hilum.parts import Array, Part
from hilum.privacy import MIN_PATIENTS, count_patients, enough_patients
from hilum.probability import centred_logarithms
from hilum.tasks.classes import Classes
from hilum.tasks.protocol import Task

FAR_QUANTILE = 0.9
MOST_DOTS = 64
_VARIANCE_FLOOR = 0.02
"""As a share of the mean variance: a feature that never varied would otherwise decide alone."""

Description = tuple[Rows, np.ndarray]
"""[cases, width], and which cases have the input."""


class InputProfile(Part):
    mean: Array
    deviation: Array
    centres: Array
    """[classes with enough patients, width], standardised."""
    far: float
    """The distance within which nine in ten training cases lie."""
    patients: int
    """Rounded down to a multiple of five."""

    @classmethod
    def fit(cls, features: np.ndarray | Rows, labels: np.ndarray, groups: np.ndarray) -> Self:
        rows = Rows.of(features)
        mean, variance = rows.moments()
        deviation = np.sqrt(variance + _VARIANCE_FLOOR * variance.mean() + 1e-6)
        distances = np.sqrt(mean_squares(rows, mean, deviation))
        classes = (labels == label for label in np.unique(labels))
        centres = [
            (rows.take(own).moments()[0] - mean) / deviation
            for own in classes
            if enough_patients(groups[own])
        ]
        return cls(
            mean=mean,
            deviation=deviation,
            centres=np.array(centres or [np.zeros_like(mean)]),
            far=round(float(np.quantile(distances, FAR_QUANTILE)), 2),
            patients=_patients(groups),
        )

    def standardised(self, features: np.ndarray) -> np.ndarray:
        return (features - self.mean) / self.deviation

    def distances(self, features: np.ndarray | Rows) -> np.ndarray:
        """[cases]: from the training mean, in standard deviations."""
        return np.sqrt(mean_squares(Rows.of(features), self.mean, self.deviation))


class Profile(Part):
    inputs: dict[str, InputProfile]
    score_centres: Array
    """[classes, classes]: each class's mean of `centred_logarithms` of the probabilities."""
    score_covariance: Array
    """[classes, classes]: of those scores, within a class."""
    patients: int
    dots: Array
    """The training cases on the map of `map_dots`."""

    @classmethod
    def fit(
        cls,
        descriptions: dict[str, Description],
        probabilities: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray,
        task: Classes,
    ) -> Self:
        """`probabilities` should be out of fold."""
        inputs = {
            name: InputProfile.fit(features.take(has), labels[has], groups[has])
            for name, (features, has) in descriptions.items()
            if enough_patients(groups[has])
        }
        scores = centred_logarithms(probabilities)
        centres = np.array([scores[labels == k].mean(axis=0) for k in range(len(task.classes))])
        distances = mean_distances(inputs, descriptions, len(labels))
        return cls(
            inputs=inputs,
            score_centres=centres,
            score_covariance=np.cov((scores - centres[labels]).T),
            patients=_patients(groups),
            dots=map_dots(probabilities, distances, groups, task),
        )


def describe(
    inputs: Inputs, familiarity: Familiarity, encoder: ImageEncoder | None, read: Iterable[str]
) -> dict[str, Description]:
    """Each input with a column among `read`, as vectors that do not depend on the method."""
    descriptions = {}
    for name, columns in inputs.by_name().items():
        if set(columns).isdisjoint(read):
            continue
        if name in familiarity.images:
            descriptions[name] = described(inputs, name, encoder)
        elif name in inputs.cohort.texts:
            if words := familiarity.words.get(name):
                used = Rows.of_items(inputs.term_counts(name), len(words), partial(_used, words))
                descriptions[name] = used, inputs.cohort.texts[name] != ""
        elif name not in inputs.cohort.images and familiarity.fields.columns:
            fields = familiarity.fields.apply(inputs.cohort)
            descriptions[name] = Rows.of(familiarity.fields.matrix(fields)), fields.present
    return descriptions


def mean_distances(
    profiles: dict[str, InputProfile], descriptions: dict[str, Description], cases: int
) -> np.ndarray:
    """[cases]: the distance from the training mean, averaged over the inputs that a case has."""
    total, count = np.zeros(cases), np.zeros(cases)
    for name, profile in profiles.items():
        features, has = descriptions[name]
        total += profile.distances(features) * has
        count += has
    return total / count.clip(min=1)


def mapped_class(task: Task) -> str:
    question = task.questions()[0]
    return question.positive or question.classes[-1]


def map_dots(
    probabilities: np.ndarray, distances: np.ndarray, groups: np.ndarray, task: Task
) -> np.ndarray:
    """[dots, 2]: log-odds and distance. A dot is the centre of a bin of five patients or more."""
    shown = task.questions()[0].classes.index(mapped_class(task))
    sides = probabilities[:, shown], np.delete(probabilities, shown, axis=1).sum(axis=1)
    own, rest = np.log(np.clip(sides, 1e-30, None))
    points = np.column_stack([own - rest, distances])
    scale = points.std(axis=0) + 1e-9

    def binned(cases: np.ndarray, most: int) -> list[np.ndarray]:
        widest = (points[cases].std(axis=0) / scale).argmax()
        halves = np.array_split(cases[np.argsort(points[cases, widest], kind="stable")], 2)
        if most == 1 or not all(enough_patients(groups[half]) for half in halves):
            return [points[cases].mean(axis=0)]
        return [dot for half in halves for dot in binned(half, most // 2)]

    return np.round(binned(np.arange(len(points)), MOST_DOTS), 2)


def _used(words: list[str], notes: Iterable[Container[str]]) -> np.ndarray:
    used = [[word in note for word in words] for note in notes]
    return np.array(used, np.float32).reshape(-1, len(words))


def _patients(groups: np.ndarray) -> int:
    return count_patients(groups) // MIN_PATIENTS * MIN_PATIENTS
