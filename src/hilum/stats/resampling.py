"""The bootstrap over patients. A resample is a column of case weights, so nothing is re-sorted."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from hilum.privacy import count_patients
from hilum.record import Record

TAIL, NORMAL_QUANTILE = 0.025, 1.959964
MOST_RESAMPLES, FEWEST_RESAMPLES = 1000, 200
_WEIGHTS_IN_ALL = 5_000_000
_WEIGHTS_AT_ONCE = 1_000_000

Key = TypeVar("Key", bound=Hashable)


class Interval(Record):
    """An estimate with its 95% interval. What is undefined is None, never NaN."""

    value: float | None
    low: float | None
    high: float | None


class Counts(Record):
    cases: int
    patients: int


@dataclass(frozen=True)
class Sample:
    """The patients behind a set of cases, as the bootstrap draws them."""

    groups: np.ndarray
    seed: int = 0
    per_patient: bool = False
    """Whether each patient weighs the same, rather than each case."""

    @property
    def weights(self) -> np.ndarray:
        return patient_weights(self.groups) if self.per_patient else np.ones(len(self.groups))

    def intervals(
        self, statistic: Callable[[np.ndarray], dict[Key, np.ndarray]]
    ) -> dict[Key, Interval]:
        return bootstrap(statistic, self.groups, self.seed, self.weights)

    def draws(
        self, statistic: Callable[[np.ndarray], dict[Key, np.ndarray]]
    ) -> dict[Key, np.ndarray]:
        """Each metric's estimate followed by its resamples, along the last axis."""
        return _draws(statistic, self.groups, self.seed, self.weights)


def headcount(groups: np.ndarray) -> Counts:
    return Counts(cases=len(groups), patients=count_patients(groups))


def undefined() -> Interval:
    return Interval(value=None, low=None, high=None)


def resample_count(cases: int) -> int:
    """Large tables have narrow intervals, whose ends fewer resamples place well enough."""
    return min(MOST_RESAMPLES, max(FEWEST_RESAMPLES, _WEIGHTS_IN_ALL // max(cases, 1)))


def bootstrap(
    statistic: Callable[[np.ndarray], dict[Key, np.ndarray]],
    groups: np.ndarray,
    seed: int,
    weights: np.ndarray | None = None,
) -> dict[Key, Interval]:
    """Percentile intervals for a `statistic` that maps (cases, resamples) weights to metrics."""
    draws = _draws(statistic, groups, seed, np.ones(len(groups)) if weights is None else weights)
    return {key: percentile_interval(each) for key, each in draws.items()}


def _draws(
    statistic: Callable[[np.ndarray], dict[Key, np.ndarray]],
    groups: np.ndarray,
    seed: int,
    weights: np.ndarray,
) -> dict[Key, np.ndarray]:
    base = weights[:, None]
    batches = [statistic(base), *(statistic(base * each) for each in _times_drawn(groups, seed))]
    return {key: np.concatenate([batch[key] for batch in batches], axis=-1) for key in batches[0]}


def _times_drawn(groups: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """Batches of (cases, resamples): how often each case's patient was drawn."""
    names, patient = np.unique(groups, return_inverse=True)
    patients = len(names)
    if patients < 2:
        return
    random = np.random.default_rng(seed)
    total, batch = resample_count(len(groups)), max(1, _WEIGHTS_AT_ONCE // len(groups))
    for start in range(0, total, batch):
        width = min(batch, total - start)
        cells = random.integers(patients, size=(patients, width)) * width + np.arange(width)
        yield np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape)[patient]


def percentile_interval(draws: np.ndarray) -> Interval:
    """From an estimate followed by its resamples."""
    value, resampled = draws[0], draws[1:]
    if np.isnan(value):
        return undefined()
    defined = np.sort(resampled[~np.isnan(resampled)])
    if not len(defined):
        return Interval(value=float(value), low=None, high=None)
    cut = int(TAIL * len(defined))
    low, high = defined[cut], defined[-1 - cut]
    return Interval(value=float(value), low=float(low), high=float(high))


def proportion_interval(draws: np.ndarray, patients: Callable[[], int]) -> Interval:
    """Five right out of five is right in every resample, so 0 and 1 get the binomial bound."""
    found = percentile_interval(draws)
    if found.low is not None and found.low > 1 - 1e-9:
        found["low"] = TAIL ** (1 / patients())
    elif found.high is not None and found.high < 1e-9:
        found["high"] = 1 - TAIL ** (1 / patients())
    return found


def patient_weights(groups: np.ndarray) -> np.ndarray:
    """A weight per case such that each patient's cases add up to one."""
    _, patient, cases = np.unique(groups, return_inverse=True, return_counts=True)
    return 1 / cases[patient]


def case_weights(groups: np.ndarray) -> np.ndarray:
    """Between one per row and one per patient: a second film tells less than a second patient."""
    return np.sqrt(patient_weights(groups))
