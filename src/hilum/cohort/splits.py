"""Folds: each function gives a fold number per case, or -1 for a case that is never scored."""

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.privacy import MIN_PATIENTS

NEVER_SCORED = -1
LATER_SHARE = 0.3


def grouped_folds(labels: np.ndarray, groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Assigns whole groups to folds, spreading each class evenly in patients and in cases.

    This is the idea of scikit-learn's StratifiedGroupKFold, which takes too long to import and to
    run for something that every inner fit calls.
    """
    _, group = np.unique(groups, return_inverse=True)
    counts = np.zeros((group.max() + 1, labels.max() + 1))
    np.add.at(counts, (group, labels), 1)
    main_class, size = counts.argmax(axis=1), counts.sum(axis=1)
    random = np.random.default_rng(seed)
    # Sorting by size keeps each round even; the noise makes the result depend on the seed.
    order = np.lexsort((-size * random.uniform(0.7, 1.4, len(size)), main_class))
    cases_in_fold = np.zeros(folds)
    fold_of_group = np.empty(len(size), dtype=int)
    for label in np.unique(main_class):
        members = order[main_class[order] == label]
        class_in_fold = np.zeros(folds)
        for start in range(0, len(members), folds):
            batch = members[start : start + folds]
            emptiest = np.lexsort((cases_in_fold, class_in_fold))[: len(batch)]
            fold_of_group[batch] = emptiest
            class_in_fold[emptiest] += size[batch]
            cases_in_fold[emptiest] += size[batch]
    return fold_of_group[group]


def by_patient(cohort: Cohort, folds: int, seed: int) -> np.ndarray:
    return grouped_folds(cohort.strata, cohort.groups, folds, seed)


def by_row(cohort: Cohort, folds: int, seed: int) -> np.ndarray:
    return grouped_folds(cohort.strata, np.arange(len(cohort)), folds, seed)


def by_site(cohort: Cohort, folds: int) -> np.ndarray:
    """Whole sites, largest first, each to the emptiest fold. Unknown sites are never scored."""
    sites, sizes = np.unique(cohort.sites[cohort.sites != ""], return_counts=True)
    fold = np.full(len(cohort), NEVER_SCORED)
    if len(sites) < 2:
        return fold
    cases_in_fold = np.zeros(folds)
    for site in np.argsort(-sizes, kind="stable"):
        emptiest = cases_in_fold.argmin()
        fold[cohort.sites == sites[site]] = emptiest
        cases_in_fold[emptiest] += sizes[site]
    return fold


def by_time(cohort: Cohort) -> np.ndarray:
    """One fold: the patients who came last. Undated patients are never scored."""
    first_seen = np.full(cohort.groups.max() + 1, np.nan)
    np.fmin.at(first_seen, cohort.groups, cohort.times)
    dated = first_seen[~np.isnan(first_seen)]
    if len(dated) < 2 * MIN_PATIENTS:
        return np.full(len(cohort), NEVER_SCORED)
    later = first_seen[cohort.groups] > np.quantile(dated, 1 - LATER_SHARE, method="lower")
    return np.where(later, 0, NEVER_SCORED)
