"""A common time axis. An uncertain time is rounded so that no later value can leak."""

from dataclasses import dataclass
from datetime import UTC, timedelta, timezone, tzinfo

import numpy as np
import pandas as pd

from hilum.errors import HilumError
from hilum.tables.timestamps import NONE, Timestamps


@dataclass(frozen=True)
class TimeAxis:
    """The axis is UTC if the index times have a zone, and otherwise local time."""

    zone: tzinfo | None
    index_is_zoned: bool

    @classmethod
    def for_index(cls, stamps: Timestamps, zone: tzinfo | None) -> "TimeAxis":
        zoned = stamps.offset[stamps.local != NONE] != NONE
        if zone is None and zoned.any() and not zoned.all():
            raise _mixed("Some index times state a time zone, and others do not")
        return cls(zone, bool(zoned.any()))

    def earliest(self, stamps: Timestamps) -> np.ndarray:
        """For an index time: the start of its day, or the first of a repeated (DST) hour."""
        return self._on_axis(stamps.local, stamps.offset, late=False)

    def latest(self, stamps: Timestamps, name: str, case_offsets: np.ndarray) -> np.ndarray:
        """For a record: the end of its day. With no --timezone, a day is in its case's zone."""
        dated, offsets = stamps.local != NONE, stamps.offset
        if self.zone is None:
            zoned = offsets != NONE
            if not self.index_is_zoned and zoned.any():
                raise _mixed(f"Times in {name} state a time zone, and the index times do not")
            if self.index_is_zoned and (dated & ~zoned & (stamps.span == 0)).any():
                raise _mixed(f"The index times state a time zone, and times in {name} do not")
            offsets = np.where(zoned, offsets, case_offsets)
        ends = np.where(dated, stamps.local + np.maximum(stamps.span - 1, 0), NONE)
        return self._on_axis(ends, offsets, late=True)

    def local(self, times: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """These times as local times."""
        if self.zone is None:
            return times + np.where((offsets == NONE) | (times == NONE), 0, offsets)
        zoned = pd.DatetimeIndex(times.astype("M8[us]"), tz=UTC).tz_convert(self.zone)
        return zoned.tz_localize(None).asi8

    def written(self, times: np.ndarray, offsets: np.ndarray) -> list[str]:
        return [
            "" if time == NONE else self._moment(time, offset).isoformat(" ", "seconds")
            for time, offset in zip(times.tolist(), offsets.tolist(), strict=True)
        ]

    def _moment(self, time: int, offset: int) -> pd.Timestamp:
        if self.zone is None and offset == NONE:
            return pd.Timestamp(time, unit="us")
        zone = self.zone or timezone(timedelta(microseconds=offset))
        return pd.Timestamp(time, unit="us", tz=UTC).tz_convert(zone)

    def _on_axis(self, wall: np.ndarray, offsets: np.ndarray, late: bool) -> np.ndarray:
        stated = offsets != NONE
        times = wall - np.where(stated & (wall != NONE), offsets, 0)
        local = ~stated & (wall != NONE)
        if self.zone is not None and local.any():
            zoned = pd.DatetimeIndex(wall[local].astype("M8[us]")).tz_localize(
                self.zone,
                ambiguous=np.full(local.sum(), not late),
                nonexistent=timedelta(hours=1 if late else -1),
            )
            times[local] = zoned.as_unit("us").asi8
        return times


def _mixed(what: str) -> HilumError:
    return HilumError(
        f"{what}. Name the zone of the times that have none with --timezone, "
        "as in --timezone Asia/Shanghai."
    )
