"""Scores on sites left out of training, each within one site.

Pooling would rank one site's cases against another's. Those were scored by models that learned
other prevalences, which alone moves AUROC far from 0.5.
"""

from typing import Any

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.evaluation import subgroups
from hilum.record import Record
from hilum.stats.auroc_interval import RANKING_METRICS, Size, auroc_interval, balanced_size
from hilum.stats.class_metrics import patients_in
from hilum.stats.resampling import Sample, patient_weights, percentile_interval
from hilum.stats.weighted import Totals, ratio

MOST_SITES = 100
POOLED = "Smaller sites, together"


def by_site(
    cohort: Cohort, estimates: np.ndarray, seed: int, answers: np.ndarray | None = None
) -> Record:
    """The mean of the task's headline over sites, with a row for each. Every case has a site."""
    names, site = np.unique(cohort.sites, return_inverse=True)
    known: dict[bytes, Record] = {}

    def row(cases: np.ndarray) -> Record:
        if (key := cases.tobytes()) not in known:
            known[key] = _within_sites(
                cohort, estimates, answers, site, np.flatnonzero(cases), seed
            )
        return known[key]

    def rows(fewest: int) -> list[dict[str, Any]]:
        division = [str(name) for name in names], site
        levels = subgroups.levels(division, cohort.groups, fewest, MOST_SITES, POOLED)
        levels.sort(key=lambda level: (level[0] == POOLED, -level[1].sum()))
        return [{"name": name, **row(cases)} for name, cases in levels]

    whole = row(np.ones(len(site), bool))
    return whole.plus(sites=rows(1), pooled_sites=rows(cohort.holders.fewest))


def _within_sites(
    cohort: Cohort,
    estimates: np.ndarray,
    answers: np.ndarray | None,
    site: np.ndarray,
    cases: np.ndarray,
    seed: int,
) -> Record:
    task, labels, estimates = cohort.task, cohort.labels[cases], estimates[cases]
    groups = cohort.groups[cases]

    def answered(own: np.ndarray | slice) -> np.ndarray | None:
        return None if answers is None else answers[cases][own]

    strata = np.unique(cohort.strata[cases], return_inverse=True)[1]
    sites = [np.flatnonzero(site[cases] == each) for each in np.unique(site[cases])]
    mixed = [own for own in sites if np.ptp(strata[own])]
    compared = np.concatenate([cases[:0], *mixed])
    sample = Sample(groups, seed)
    row = task.headline(labels, estimates, answered(slice(None)), sample).plus(
        sites_scored=len(sites),
        sites_compared=len(mixed),
        compared_patients=patients_in(strata[compared], groups[compared], strata.max() + 1),
    )
    if len(sites) == 1:
        return row
    shares = patient_weights(groups)[:, None]
    statistics = [
        task.headline_statistic(labels[own], estimates[own], answered(own)) for own in sites
    ]
    totals = [Totals(strata[own], strata.max() + 1) for own in sites]

    def mean_over_sites(weights: np.ndarray) -> dict[str, np.ndarray]:
        sums: dict[str, np.ndarray] = {}
        for own, statistic, total in zip(sites, statistics, totals, strict=True):
            drawn = weights[own]
            size, information = drawn.sum(axis=0), _information(total(drawn * shares[own]))
            for name, score in statistic(drawn).items():
                weight = (information if name in RANKING_METRICS else size) * ~np.isnan(score)
                sums[name] = sums.get(name, 0) + np.array([weight * np.nan_to_num(score), weight])
        return {name: ratio(*each) for name, each in sums.items()}

    sizes = [
        balanced_size((strata[own] == k for k in np.unique(strata[own])), groups[own])
        for own in sites
    ]
    size = Size(*np.sum(sizes, axis=0))
    for name, draws in sample.draws(mean_over_sites).items():
        if name in row:
            ranks = name in RANKING_METRICS
            row[name] = auroc_interval(draws, size) if ranks else percentile_interval(draws)
    return row


def _information(patients: np.ndarray) -> np.ndarray:
    """Van Elteren's weight, from (strata, resamples): 2mn / (m + n) for two classes."""
    everyone = patients.sum(axis=0)
    return np.nan_to_num(ratio(everyone**2 - (patients**2).sum(axis=0), everyone))
