"""The cases, and how values are matched to them by patient, visit and time."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from hilum.assembly.database import Database
from hilum.assembly.ids import bare_id, loose_id
from hilum.assembly.options import AssembleOptions, microseconds, time_zone
from hilum.assembly.records import Kind, RecordSet, Values
from hilum.assembly.statuses import Status
from hilum.assembly.time_axis import TimeAxis
from hilum.tables.timestamps import NONE, Timestamps

NO_PATIENT = -1
ITS_CASES = f"owner = patient AND v.visit IN ({NONE}, cases.visit)"
"""Joins a value with its own visit's case, or with all its patient's if it names no visit."""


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
    database: Database
    """It holds them as the table `cases`, in which `own` is a case's position."""
    _looked_up: dict[int, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        columns = {"own": np.arange(len(self), dtype=np.int32), "patient": self.patients}
        columns |= {"visit": self.visits, "index_time": self.times, "kept": self.kept}
        self.database.add(cases=columns)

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
        # A list of ids is shared by the parts of a table, and only grows.
        known = self._looked_up.get(id(names), np.empty(0, np.int64))
        if new := names[len(known) :]:
            known = np.append(known, list(map(self._look_up, new)))
            self._looked_up[id(names)] = known
        owners = known[codes]
        lost = owners < 0
        source.mark(values.records[lost], -owners[lost], values.incidental)
        return np.maximum(owners, NO_PATIENT)

    @cached_property
    def _bare(self) -> set[str]:
        return set(map(bare_id, self.ids))

    def _look_up(self, id_: str) -> int:
        """The patient's position, or the negative of the status that says why there is none."""
        if id_ in self._positions:
            return self._positions[id_]
        if not id_:
            return -Status.NO_ID
        if id_ in self._bare or bare_id(id_) in self._positions:
            return -Status.AMBIGUOUS_ID
        return -(Status.NEAR_MISS if self.near_miss(id_) else Status.NO_CASE)

    def on_axis(self, stamps: Timestamps, owners: np.ndarray, name: str) -> np.ndarray:
        offsets = self.offsets[self._starts[1:] - 1].take(np.maximum(owners, 0))
        return self.axis.latest(stamps, name, offsets)

    def of_patients(self, owners: np.ndarray, visits: np.ndarray | None) -> list[np.ndarray]:
        """The positions of values, and of the cases that they go with at any time."""
        visits = np.full(len(owners), NONE) if visits is None else visits
        return self.database.arrays(
            f"SELECT value, own FROM v JOIN cases ON {ITS_CASES} ORDER BY value, own",
            v={"value": np.arange(len(owners)), "owner": owners, "visit": visits},
        )

    @cached_property
    def _last_kept(self) -> tuple[np.ndarray, np.ndarray]:
        """By patient, whether some case is kept, and the latest index time of those."""
        last = np.full(len(self.ids), NONE)
        np.maximum.at(last, self.patients[self.kept], self.times[self.kept])
        return np.isin(np.arange(len(self.ids)), self.patients[self.kept]), last

    @cached_property
    def _first_time(self) -> np.ndarray:
        return self.times[self._starts[:-1]]

    def may_see(self, owners: np.ndarray, since: np.ndarray, until: np.ndarray) -> np.ndarray:
        """Spares the join the values that are before, or after, all of their patient's cases."""
        seen: np.ndarray = since <= self._last_kept[1].take(owners)
        seen &= until >= self._first_time.take(owners)
        return seen

    def why_unseen(self, owners: np.ndarray, known: np.ndarray | None) -> np.ndarray:
        """The status of each value if no case sees it. `known` is None for undated ones."""
        kept, last = self._last_kept
        if known is None:
            whole = np.bincount(self.patients[~self.kept], minlength=len(self.ids)) == 0
            return np.where(whole, Status.NO_STUDY, Status.CASE_LEFT_OUT)[owners]
        early = np.where(last == NONE, Status.NO_INDEX, Status.TOO_EARLY).astype(np.uint8)
        early[~kept] = Status.CASE_LEFT_OUT
        late = known > np.where(last == NONE, np.iinfo(np.int64).max, last)[owners]
        return np.where(late, np.uint8(Status.TOO_LATE), early[owners])


def make_cases(sources: list[RecordSet], options: AssembleOptions, database: Database) -> Cases:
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
        visits=frame["visit"].to_numpy(np.int64)[order],
        studies=frame["study"].to_numpy(object)[order],
        kept=np.ones(len(order), bool),
        axis=axis,
        database=database,
    )
