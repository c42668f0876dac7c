"""An order of cases by their content, so that the order of a table's rows changes no fit."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from hilum.cohort.cases import Cohort


def numbered(cohort: Cohort, id_order: np.ndarray) -> Cohort:
    """With its groups numbered by id, and then, where `id_order` is -1, by content."""
    keys = [id_order, id_order < 0]
    if (id_order < 0).any():
        keys = [*_content(cohort), *keys]
    order = np.lexsort(keys)
    groups = np.empty(len(cohort), int)
    groups[order] = pd.factorize(cohort.groups[order])[0]
    return replace(cohort, groups=groups)


def canonical(cohort: Cohort) -> Cohort:
    """Of a cohort that is `numbered`. `rows` and `lines` still say where each case stood."""
    alone = cohort.groups.max() + 1 == len(cohort)
    return cohort.take(np.lexsort([*([] if alone else _content(cohort)), cohort.groups]))


def _content(cohort: Cohort) -> list[np.ndarray]:
    """Keys to sort by, the first last. Where the files lie and the labels only settle ties."""
    names = cohort.record_hashes()
    paths = np.zeros(len(cohort), np.uint64)
    for cells in cohort.images.values():
        names += _hashed([cell.name if isinstance(cell, Path) else "" for cell in cells])
        paths += _hashed(list(map(str, cells)))
    return [paths, *cohort.labels.T, cohort.sites.astype(str), names, cohort.times]


def _hashed(texts: list[str]) -> np.ndarray:
    return pd.util.hash_array(np.array(texts, object))
