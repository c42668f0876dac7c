"""The cases, and how values are matched to them by patient, visit and time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from hilum.assembly.ids import loose_id
from hilum.assembly.options import AssembleOptions, microseconds, time_zone
from hilum.assembly.records import Kind, RecordSet, Status, Values
from hilum.assembly.time_axis import TimeAxis
from hilum.tables.timestamps import NONE, Timestamps

NO_PATIENT = -1


class Pairs(NamedTuple):
    """Positions of values, and of the cases that they go with."""

    values: np.ndarray
    cases: np.ndarray

    def where(self, keep: np.ndarray) -> "Pairs":
        return self if keep.all() else Pairs(self.values[keep], self.cases[keep])


@dataclass(frozen=True)
class Cases:
    """In order of patient, then time. Those with no time come first."""

    ids: list[str]
    patients: np.ndarray
    """Positions in `ids`."""
    times: np.ndarray
    offsets: np.ndarray
    visits: np.ndarray
    """Identifies a case within its patient: a study's number, or the time in --at."""
    studies: np.ndarray
    kept: np.ndarray
    axis: TimeAxis

    def __len__(self) -> int:
        return len(self.patients)

    def without(self, left_out: np.ndarray) -> Self:
        return replace(self, kept=self.kept & ~left_out)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {id_: position for position, id_ in enumerate(self.ids)}

    @cached_property
    def _starts(self) -> np.ndarray:
        """Each patient's first case, and the end of the last patient's."""
        return np.searchsorted(self.patients, np.arange(len(self.ids) + 1))

    @cached_property
    def _near(self) -> dict[str, str]:
        return {loose_id(id_): id_ for id_ in self.ids}

    def near_miss(self, id_: str) -> str | None:
        return None if id_ in self._positions else self._near.get(loose_id(id_))

    def owners(self, source: RecordSet, values: Values) -> np.ndarray:
        """Each value's patient. The records of patients with no case are marked."""
        names, codes = source.patients.take(values.records)
        owners = np.array([self._positions.get(name, NO_PATIENT) for name in names])[codes]
        lost = owners == NO_PATIENT
        if lost.any():
            statuses = np.array([self._why_unmatched(name) for name in names])
            source.mark(values.records[lost], statuses[codes[lost]], values.incidental)
        return owners

    def _why_unmatched(self, id_: str) -> Status:
        if not id_:
            return Status.NO_ID
        return Status.NEAR_MISS if self.near_miss(id_) else Status.NO_CASE

    def on_axis(self, stamps: Timestamps, owners: np.ndarray, name: str) -> np.ndarray:
        offsets = self.offsets[self._starts[np.maximum(owners, 0) + 1] - 1]
        return self.axis.latest(stamps, name, offsets)

    def of_patients(self, owners: np.ndarray, visits: np.ndarray | None) -> Pairs:
        """Each value with its own visit's case, or with all its patient's if it names no visit."""
        found = owners != NO_PATIENT
        first, end = self._starts[owners], self._starts[owners + 1]
        if visits is not None and (bound := visits != NONE).any():
            own = pd.MultiIndex.from_arrays([self.patients, self.visits]).get_indexer(
                pd.MultiIndex.from_arrays([owners, visits])
            )
            first, end = np.where(bound, own, first), np.where(bound, own + 1, end)
            found &= first >= 0
        return _expand(first, np.where(found, end, first))

    def within(
        self, owners: np.ndarray, earliest: np.ndarray, latest: np.ndarray
    ) -> tuple[Pairs, np.ndarray]:
        """Each value with its patient's cases whose index time is in a range, ends included.

        Also the status that each value gets if it has no such case.
        """
        # Patient and rank of time are packed into one integer, for a single binary search.
        times = np.unique(self.times)
        stride = len(times) + 1
        keys = self.patients * stride + np.searchsorted(times, self.times)
        first = np.searchsorted(keys, owners * stride + np.searchsorted(times, earliest))
        end = np.searchsorted(keys, owners * stride + np.searchsorted(times, latest, "right"))
        last = self._starts[owners + 1] - 1
        statuses = np.where(first > last, Status.TOO_LATE, Status.TOO_EARLY)
        statuses[self.times[last] == NONE] = Status.NO_INDEX
        return _expand(first, np.maximum(first, end)), statuses


def _expand(first: np.ndarray, end: np.ndarray) -> Pairs:
    counts = end - first
    values = np.repeat(np.arange(len(counts)), counts)
    return Pairs(values, np.arange(len(values)) + (first - np.cumsum(counts) + counts)[values])


def make_cases(sources: list[RecordSet], options: AssembleOptions) -> Cases:
    """A case for each index time, or with none of those, for each patient."""
    indexes = [(s, values) for s in sources for values in s.values if values.kind == Kind.INDEX]
    frames, stamps = [], []
    for source, values in indexes:
        assert values.stamps is not None
        ids = np.array(source.patients.names, object)[source.patients.codes[values.records]]
        visits = values.stamps.local if options.at else values.visits
        usable = (ids != "") & (visits != NONE)
        lost = np.where(ids == "", Status.NO_ID, Status.NO_TIME)[~usable]
        source.mark(values.records[~usable], lost, values.incidental)
        studies = "" if options.at else values.texts.fill_null("").to_numpy()
        frame = pd.DataFrame({"id": ids, "visit": visits, "study": studies})[usable]
        frames.append(frame.drop_duplicates(["id", "visit"]))
        stamps.append(values.stamps.take(frames[-1].index.to_numpy()))
    if not indexes:
        everyone = [name for source in sources for name in source.patients.names if name]
        frames = [pd.DataFrame({"id": everyone, "visit": NONE, "study": ""})]
        stamps = [Timestamps.empty(len(everyone))]
    frame = pd.concat(frames, ignore_index=True).drop_duplicates(["id", "visit"])
    index = Timestamps.concatenate(stamps).take(frame.index.to_numpy())

    axis = TimeAxis.for_index(index, time_zone(options.timezone) if options.timezone else None)
    times = axis.earliest(index)
    times[times != NONE] += microseconds(options.after or "0")
    patients, ids = pd.factorize(frame["id"])
    order = np.lexsort((times, patients))
    return Cases(
        ids=list(ids),
        patients=patients[order],
        times=times[order],
        offsets=index.offset[order],
        visits=frame["visit"].to_numpy()[order],
        studies=frame["study"].to_numpy(object)[order],
        kept=np.ones(len(order), bool),
        axis=axis,
    )
