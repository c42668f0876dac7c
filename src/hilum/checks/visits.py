"""A label that says what has happened so far: once on, it stays on."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import comb
from scipy.stats import binom

from hilum.cohort.cases import Cohort
from hilum.errors import HilumError
from hilum.prepare.separation import ALPHA
from hilum.privacy import count_patients
from hilum.tables.dates import read_times
from hilum.tables.headers import header_words
from hilum.tables.table import Table

NEARLY_ALL = 0.85
"""Some patients do leave intensive care."""

_VISIT = re.compile(r"\b(visit|offset|days?|hours?|weeks?|time ?(point)?|seq|order)\b|时间|天")


def with_visit_times(cohort: Cohort, table: Table) -> Cohort:
    """Without `--time`, the column of dates that tells most visits apart orders them."""
    patients = count_patients(cohort.groups)
    if patients == len(cohort) or not np.isnan(cohort.times).all():
        return cohort
    times, most = cohort.times, patients
    for name in (each.name for each in cohort.schema.columns if each.reason == "dates"):
        with suppress(HilumError):  # Dates in no sure order leave the order of the rows.
            dates = read_times(table, name)[cohort.rows]
            if (visits := pd.Series(dates).groupby(cohort.groups).nunique().sum()) > most:
                times, most = dates, visits
    return replace(cohort, times=times)


def only_turns_on(changing: Cohort) -> bool:
    """Whether the label of these patients, who all change, changes one way beyond chance."""
    if len(changing.classes) != 2:
        return False
    orders = list(_orders(changing))
    return any(_one_way(changing, order, ALPHA / (2 * len(orders))) for order in orders)


def _orders(cohort: Cohort) -> Iterator[np.ndarray]:
    if not np.isnan(cohort.times).all():
        yield cohort.times
        return
    turns = np.count_nonzero(np.diff(cohort.class_indices[np.argsort(cohort.rows)]))
    if 4 * turns > count_patients(cohort.groups):  # Or else the table is sorted by its label.
        yield cohort.rows.astype(float)
    for name, values in cohort.numbers.items():
        if _VISIT.search(header_words(name)) or _counts_visits(values, cohort.groups):
            yield values


def _counts_visits(values: np.ndarray, groups: np.ndarray) -> bool:
    """Whether it runs 1, 2, 3 or 0, 1, 2 within each patient."""
    if values.min() not in (0, 1) or values.max() < 2:
        return False
    places = pd.Series(values).groupby(groups).rank(method="first").to_numpy()
    return bool(np.mean(places - 1 == values - values.min()) >= NEARLY_ALL)


def _one_way(cohort: Cohort, order: np.ndarray, alpha: float) -> bool:
    """Either way: the newest visit may stand first, and the state may be either class."""
    visits = pd.DataFrame({"patient": cohort.groups, "order": order, "label": cohort.class_indices})
    by_label = visits.dropna().groupby(["patient", "label"])["order"]
    spans = by_label.agg(["min", "max", "size"]).unstack().dropna()
    if spans.shape[1] < 6 or spans.empty:
        return False
    first, last, size = (spans[name].to_numpy() for name in ("min", "max", "size"))
    most = max((last[:, 0] < first[:, 1]).sum(), (last[:, 1] < first[:, 0]).sum())
    # A binomial with the patients' mean chance has the heavier tail (Hoeffding, 1956).
    chance = np.mean(1 / comb(size.sum(axis=1), size[:, 0]))
    return bool(most >= NEARLY_ALL * len(spans) and binom.sf(most - 1, len(spans), chance) < alpha)
