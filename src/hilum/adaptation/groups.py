"""Whether the target's scores fall into groups that can be taken for classes.

Any scores can be split in two, and pictures of healthy people have clusters of their own, such as
two views. So groups count only with a valley between them, and only if the unadapted model
already scores them about as far apart as it scores the classes.
"""

import warnings
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from hilum.adaptation.self_training import SelfTraining
from hilum.adaptation.sites import ScoreSpace
from hilum.model.scorer import Scorer
from hilum.privacy import MIN_PATIENTS, count_patients

SOURCE_WEIGHT = 0.1
"""The old heads' weight in self-training, while groups are sought."""
MIN_GAP = 1.6
"""In deviations of a source class. The two halves of one normal class lie this far apart."""
MIN_GAP_FRACTION = 0.4
"""Of the gap between the two classes at the source."""
VALLEY_HEIGHT, VALLEY_P_VALUE = 0.75, 0.002
"""The most patients in the valley, as a share of the lower peak, and the binomial test's level."""
CLEAR_GAP, CLEAR_SEPARATION = 3.0, 3.9
"""Groups that the unadapted model scores this far apart, in deviations of a source class and in
their own, need only a dip. Halves of an even spread lie 3.5 of their own apart."""
DISTINCT = 2.5
"""A class counts as absent only if it lies this far from the others, in which it might hide."""
_SHIFT_PENALTY, _VALLEY_BIAS = 0.05, 0.3


@dataclass(frozen=True)
class Grouping:
    scorer: Scorer
    logits: np.ndarray
    shares: np.ndarray


def find_groups(training: SelfTraining, space: ScoreSpace, patients: np.ndarray) -> Grouping | None:
    """The most groups, two at least, that the scores show."""
    classes = len(space.centres)
    for count in range(min(classes, len(np.unique(training.logits, axis=0))), 1, -1):
        pseudo_label = partial(_classes_of_groups, space=space, count=count)
        scorer, logits = training.run(pseudo_label, SOURCE_WEIGHT)
        labels = pseudo_label(logits)
        if _are_classes(labels, space(training.logits), space(logits), space.centres, patients):
            return Grouping(scorer, logits, np.bincount(labels, minlength=classes) / len(labels))
    return None


def _classes_of_groups(logits: np.ndarray, space: ScoreSpace, count: int) -> np.ndarray:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    mixture = GaussianMixture(
        count, covariance_type="tied", reg_covar=1e-3, n_init=3, random_state=0
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        groups = mixture.fit_predict(space(logits))
    return _matched(mixture.means_, space.centres)[groups]


def _matched(means: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """A class per group, such that one small shift carries the classes onto the groups."""
    from scipy.optimize import linear_sum_assignment

    def misfit(classes: np.ndarray) -> float:
        shifts = means - centres[classes]
        return shifts.var(axis=0).sum() + _SHIFT_PENALTY * np.square(shifts.mean(axis=0)).sum()

    shifts = [means.mean(axis=0) - centres.mean(axis=0), *(means[0] - centres)]
    costs = (np.square(means[:, None] - centres - shift).sum(axis=2) for shift in shifts)
    return min((linear_sum_assignment(cost)[1] for cost in costs), key=misfit)


def _are_classes(
    labels: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    centres: np.ndarray,
    patients: np.ndarray,
) -> bool:
    present = np.unique(labels)
    to_absent = np.delete(centres, present, axis=0)[:, None] - centres[present]
    if len(present) < 2 or (np.linalg.norm(to_absent, axis=2) < DISTINCT).any():
        return False
    for one, other in combinations(present, 2):
        pair = np.isin(labels, [one, other])
        upper = labels[pair] == other
        line = centres[other] - centres[one]
        length = max(float(np.linalg.norm(line)), 1e-9)
        scores = before[pair] @ line / length
        gap = float(_difference(scores, upper))
        if gap < max(MIN_GAP, MIN_GAP_FRACTION * length):
            return False
        clear = gap >= max(CLEAR_GAP, CLEAR_SEPARATION * (scores - gap * upper).std())
        along = after[pair] @ _difference(after[pair], upper)
        if not _has_valley(along, upper, patients[pair], clear):
            return False
    return True


def _difference(points: np.ndarray, upper: np.ndarray) -> np.ndarray:
    return points[upper].mean(axis=0) - points[~upper].mean(axis=0)


def _has_valley(scores: np.ndarray, upper: np.ndarray, patients: np.ndarray, clear: bool) -> bool:
    """Counts the patients in equal windows at each group's median, and between the two.

    The valley is sought a little nearer to the smaller group, where it lies for two normal ones.
    """
    from scipy.special import bdtr

    low, high = np.median(scores[~upper]), np.median(scores[upper])
    between = low + (high - low) * (0.5 + _VALLEY_BIAS * (0.5 - upper.mean()))
    first, valley, second = (
        count_patients(patients[np.abs(scores - place) <= (high - low) / 6])
        for place in (low, between, high)
    )
    peak = min(first, second)
    if clear:
        return peak >= max(valley + 1, MIN_PATIENTS)
    return valley <= VALLEY_HEIGHT * peak and bdtr(valley, valley + peak, 0.5) < VALLEY_P_VALUE
