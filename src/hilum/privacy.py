"""The five-patient rule, which lets a model folder be sent away."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

MIN_PATIENTS = 5
"""Every class, word, category value, leaf, centre and shown count rests on this many patients."""
MIN_ROWS = 20
"""Rows without an id may be one patient's visits, so a stored word or value needs this many."""

Item = TypeVar("Item", bound=Hashable)


def count_patients(groups: np.ndarray | Sequence[int]) -> int:
    """`groups` holds each case's patient."""
    return len(np.unique(groups))


def enough_patients(groups: np.ndarray | Sequence[int]) -> bool:
    """Whether a count or a score of these cases may be shown. For words and values: `Holders`."""
    return count_patients(groups) >= MIN_PATIENTS


@dataclass(frozen=True)
class Holders:
    """Whose each case is, to decide which words and values a model may store.

    One needs `MIN_PATIENTS` known patients, or `MIN_ROWS` rows without an id, or a mix in that
    proportion. Copies of a row or of a picture are in one group, and so count once.
    """

    groups: np.ndarray
    known: np.ndarray
    """Which cases have a patient id."""

    def __getitem__(self, cases: Any) -> Self:
        return type(self)(self.groups[cases], self.known[cases])

    @property
    def fewest(self) -> int:
        """How many groups a site or a subgroup needs to be named."""
        return MIN_PATIENTS if self.known.any() else MIN_ROWS

    def enough(self) -> bool:
        """Whether something learned from all these cases may be stored."""
        known = len(pd.unique(self.groups[self.known]))
        return bool(_suffice(known, len(pd.unique(self.groups))))

    def common(self, values: np.ndarray) -> list[Any]:
        """Of one value per case, those that may be stored, sorted. NaN is no value."""
        groups = pd.Series(self.groups)
        holders = groups.groupby(values).nunique()
        known = groups[self.known].groupby(values[self.known]).nunique()
        return holders.index[_suffice(known.reindex(holders.index, fill_value=0), holders)].tolist()

    def common_items(self, items: Iterable[Iterable[Item]]) -> dict[Item, int]:
        """Of several items per case, such as words, those that may be stored, with their groups."""
        of_group: defaultdict[int, set[Item]] = defaultdict(set)
        for group, own in zip(self.groups.tolist(), items, strict=True):
            of_group[group].update(own)
        holders = known = Counter(item for own in of_group.values() for item in own)
        if not self.known.all():
            with_id = set(self.groups[self.known].tolist())
            known = Counter(item for group in with_id for item in of_group[group])
        return {item: count for item, count in holders.items() if _suffice(known[item], count)}


def _suffice(known: Any, holders: Any) -> Any:
    return known * MIN_ROWS + (holders - known) * MIN_PATIENTS >= MIN_PATIENTS * MIN_ROWS
