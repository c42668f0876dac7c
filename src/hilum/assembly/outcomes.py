"""Each case's label: the only value that may come from after its index time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hilum.assembly.cases import Cases
from hilum.assembly.ids import as_typed
from hilum.assembly.options import AssembleOptions, microseconds
from hilum.assembly.records import Kind, RecordSet, Status, Values
from hilum.errors import HilumError
from hilum.tables.cells import fold, mapped
from hilum.tables.timestamps import NONE


@dataclass(frozen=True)
class Outcomes:
    labels: np.ndarray
    """Empty where a case has none."""
    came_first: np.ndarray
    """The cases whose outcome came before their index time."""
    untimed: int
    """How many labels have no time."""
    conflicts: int
    """How many cases have outcomes that disagree."""


def find_outcomes(sources: list[RecordSet], cases: Cases, options: AssembleOptions) -> Outcomes:
    """The first outcome at or after the index time. An earlier one belongs to an earlier stay."""
    stated = [(s, values) for s in sources for values in s.values if values.kind == Kind.OUTCOME]
    labels, came_first = np.full(len(cases), "", object), np.zeros(len(cases), bool)
    if not stated:
        return Outcomes(labels, came_first, 0, 0)
    if options.horizon and all(values.stamps is None for _, values in stated):
        raise HilumError("--horizon needs the time of each outcome. Name it with --label-at.")
    rows = pd.concat([_paired(*pair, cases) for pair in stated], keys=range(len(stated)))
    case, time = rows["case"].to_numpy(), rows["time"].to_numpy()
    timed = (time != NONE) & (cases.times[case] != NONE)
    delay = np.where(timed, time - cases.times[case], 0)
    horizon = microseconds(options.horizon) if options.horizon else np.inf

    def of_case(flags: np.ndarray) -> np.ndarray:
        return np.bincount(case[flags], minlength=len(cases)) > 0

    came_first = of_case(delay < 0) & ~of_case(timed & (delay >= 0))
    in_time = timed & (delay >= 0) & (delay <= horizon)
    eligible = rows[in_time | ~of_case(timed)[case]]
    firsts = eligible["time"] == eligible.groupby("case")["time"].transform("min")
    chosen = (
        eligible[firsts].groupby("case").agg(label=("label", "first"), kinds=("key", "nunique"))
    )
    agreed = chosen[chosen["kinds"] == 1]
    labels[agreed.index] = agreed["label"]

    rules = {
        Status.OUTCOME_FIRST: delay < 0,
        Status.BEYOND_HORIZON: delay > horizon,
        Status.CASE_LEFT_OUT: came_first[case],
        Status.USED: labels[case] != "",
        Status.CONFLICT: np.isin(case, chosen.index),
    }
    statuses = np.select(list(rules.values()), list(rules), Status.NO_TIME)
    part = rows.index.get_level_values(0)
    for number, (source, values) in enumerate(stated):
        own = part == number
        source.mark(rows["record"].to_numpy()[own], statuses[own], values.incidental)
    untimed = int(((labels != "") & ~of_case(timed)).sum())
    return Outcomes(labels, came_first, untimed, len(chosen) - len(agreed))


def _paired(source: RecordSet, values: Values, cases: Cases) -> pd.DataFrame:
    owners = cases.owners(source, values)
    pairs = cases.of_patients(owners, values.visits)
    times = np.full(len(owners), NONE)
    if values.stamps is not None:
        times = cases.on_axis(values.stamps, owners, source.name)
        unread = (times == NONE) & ~values.stamps.blank
        source.mark(values.records[unread], Status.NO_TIME, values.incidental)
        pairs = pairs.where(~unread[pairs.values])
    return pd.DataFrame(
        {
            "case": pairs.cases,
            "record": values.records[pairs.values],
            "time": times[pairs.values],
            "label": mapped(values.texts, as_typed)[pairs.values],
            "key": mapped(values.texts, fold)[pairs.values],
        }
    )
