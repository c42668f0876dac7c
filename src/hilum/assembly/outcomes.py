"""Each case's label and follow-up: the only values that may come from after its index time."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hilum.assembly import words
from hilum.assembly.cases import Cases
from hilum.assembly.ids import as_typed
from hilum.assembly.options import AssembleOptions, microseconds
from hilum.assembly.records import Kind, RecordSet, Values
from hilum.assembly.statuses import Status
from hilum.errors import HilumError
from hilum.tables.cells import fold, mapped, quoted
from hilum.tables.timestamps import DAY, NONE
from hilum.tasks.class_names import illness

FOLLOW_UP_DAYS, FOLLOW_UP_EVENT = "follow_up_days", "follow_up_event"

_LOST = r"^(lost|ltfu|censored|withdr[ae]w)|失访"
_OPPOSITES = {"1": "0", "true": "false", "y": "N", "positive": "negative", "是": "否"}


@dataclass(frozen=True)
class Outcomes:
    labels: np.ndarray
    """Empty where a case has none."""
    came_first: np.ndarray
    """The cases whose outcome came before their index time."""
    follow_up: dict[str, np.ndarray]
    """The columns for survival analysis, if outcomes have times."""
    counts: dict[str, int]
    """For the summary."""


def find_outcomes(parts: list[RecordSet], cases: Cases, options: AssembleOptions) -> Outcomes:
    """The first outcome at or after the index time. An earlier one belongs to an earlier stay."""
    kinds = (Kind.OUTCOME, Kind.FOLLOW_UP)
    stated = [(part, values) for part in parts for values in part.values if values.kind in kinds]
    labels = np.full(len(cases), "", object)
    if not stated or not options.label:
        return Outcomes(labels, np.zeros(len(cases), bool), {}, {})
    # The end of follow-up in a table does not say when an event came.
    clocks = (v.stamps for part, v in stated if v.kind == Kind.OUTCOME or part.noun != "row")
    recorded_any = any(values.kind == Kind.OUTCOME for _, values in stated)
    if options.horizon and recorded_any and all(stamps is None for stamps in clocks):
        raise HilumError("--horizon needs the time of each outcome. Name it with --label-at.")
    rows = pd.concat([_paired(*pair, cases) for pair in stated], keys=range(len(stated)))
    case, time, key = (rows[name].to_numpy() for name in ("case", "time", "key"))
    timed = (time != NONE) & (cases.times[case] != NONE)
    delay = np.where(timed, time - cases.times[case], 0)
    horizon = microseconds(options.horizon) if options.horizon else np.inf

    def of_case(flags: np.ndarray) -> np.ndarray:
        return np.bincount(case[flags], minlength=len(cases)) > 0

    def extreme(flags: np.ndarray, ufunc: np.ufunc) -> np.ndarray:
        delays = np.full(len(cases), np.nan)
        ufunc.at(delays, case[flags], delay[flags])
        return delays

    lost = np.isin(key, [name for name in set(key) if words.matches(name, _LOST)])
    contact = rows["contact"].to_numpy() | (lost & timed)
    outcome = ~contact & (key != "")
    dated, ahead = outcome & timed, timed & (delay >= 0)
    events, negative = _sides(rows["label"][outcome], options)
    event = outcome & np.isin(key, events)
    if negative is None and len(set(key[outcome])) == 2 and (delay[outcome] > horizon).any():
        raise HilumError(
            f"Some outcomes come after the horizon, and nothing says which of "
            f"{quoted(rows['label'][outcome])} is the event. Name it with --positive."
        )

    followed = of_case(contact)
    earlier = dated & (delay < 0) & (event | ~followed[case])
    came_first = of_case(earlier) & ~of_case(dated & ahead)
    # A "no" does not hide a later event while the patient is still being watched.
    watched = followed | bool(options.horizon)
    in_time = outcome & ahead & (delay <= horizon)
    in_time &= event | ~(watched & of_case(in_time & event))[case]
    eligible = rows[in_time | (outcome & ~of_case(dated)[case])]
    firsts = eligible["time"] == eligible.groupby("case")["time"].transform("min")
    chosen = (
        eligible[firsts].groupby("case").agg(label=("label", "first"), kinds=("key", "nunique"))
    )
    agreed = chosen[chosen["kinds"] == 1]
    labels[agreed.index] = agreed["label"]
    decided, recorded = np.isin(np.arange(len(cases)), chosen.index), labels != ""
    counts = {"conflicting outcomes": len(chosen) - len(agreed)}

    follow_up = {}
    if negative is not None:
        happened = np.isin([fold(label) for label in labels], events)
        disputed = decided & ~recorded
        end = extreme(ahead & (outcome | contact), np.fmax)
        needed = horizon if options.horizon else 0
        unsettled = of_case(~contact & ~outcome & (delay <= horizon))
        absent = ~decided & ~came_first & ~unsettled & ~of_case(outcome & ahead)
        free = ~decided & ~came_first & ~unsettled & (end >= needed)
        assumed = absent & ~of_case(lost) & options.absent_means_no
        short = followed & ~happened & ~came_first & ~(end >= needed) & bool(options.horizon)
        short &= ~assumed
        labels[free | assumed], labels[short] = negative, ""
        counts |= {
            "event-free": int(free.sum()),
            "lost": int(short.sum()),
            "no outcome": int((absent & ~free & ~assumed & ~short).sum()),
        }
        first = extreme(dated & ahead, np.fmin)
        onset = extreme(event & ahead, np.fmin)
        has_event = ~np.isnan(onset) & (watched | (onset == first))
        days = np.where(has_event, onset, np.where(watched, end, first)) / DAY
        days[disputed | (happened & ~has_event) | (unsettled & ~has_event)] = np.nan
        if not np.isnan(days).all():
            status = np.where(np.isnan(days), np.nan, has_event)
            follow_up = {FOLLOW_UP_DAYS: days.round(4), FOLLOW_UP_EVENT: status}
            counts["no follow-up"] = int((np.isnan(days) & (labels == negative)).sum())

    rules = [
        (contact & ~came_first[case], Status.USED),
        (delay < 0, Status.OUTCOME_FIRST),
        (delay > horizon, Status.BEYOND_HORIZON),
        (came_first[case], Status.CASE_LEFT_OUT),
        (key == "", Status.UNCONFIRMED),
        (recorded[case], Status.USED),
        (decided[case], Status.CONFLICT),
    ]
    statuses = np.select([rule for rule, _ in rules], [s for _, s in rules], Status.NO_TIME)
    number = rows.index.get_level_values(0)
    for position, (part, values) in enumerate(stated):
        own = number == position
        part.mark(rows["record"].to_numpy()[own], statuses[own], values.incidental)
    counts["untimed labels"] = int((recorded & (labels != "") & ~of_case(timed)).sum())
    return Outcomes(labels, came_first, follow_up, counts)


def _sides(labels: pd.Series, options: AssembleOptions) -> tuple[list[str], str | None]:
    """The folded labels that are the event, and the label of a case without it, if known."""
    names = [name for name, _ in Counter(labels).most_common()]
    scores = {name: illness(name) for name in names}
    if options.positive:
        events = [name for name in names if fold(name) in map(fold, options.positive)]
        if names and not events:
            raise HilumError(
                f"--positive names {quoted(options.positive)}, and the outcomes are "
                f"{quoted(names, 10)}."
            )
    elif len({fold(name) for name in names if name[0].isdigit()} - {"0", "1"}):
        events = []
    elif any(score > 0 for score in scores.values()):
        events = [name for name in names if scores[name] > 0]
    elif len({fold(name) for name in names if not scores[name]}) <= 1:
        events = [name for name in names if not scores[name]]
    else:
        events = []
    others = [name for name in names if name not in events]
    if not events and any(scores[name] >= 0 for name in others):
        return [], None
    if others:
        return list(map(fold, events)), min(others, key=lambda name: scores[name] >= 0)
    return list(map(fold, events)), _OPPOSITES.get(fold(events[0]), "no") if events else "0"


def _paired(source: RecordSet, values: Values, cases: Cases) -> pd.DataFrame:
    owners = cases.owners(source, values)
    rows, own = cases.of_patients(owners, values.visits)
    times, keep = np.full(len(owners), NONE), np.ones(len(rows), bool)
    if values.stamps is not None:
        times = cases.on_axis(values.stamps, owners, source.name)
        unread = (times == NONE) & ~values.stamps.blank
        source.mark(values.records[unread], Status.NO_TIME, values.incidental)
        keep = ~unread[rows]
    contact = values.kind == Kind.FOLLOW_UP
    if contact and values.known is not None:
        # A period of observation that began after the index time leaves a gap.
        began = values.known._replace(span=np.minimum(values.known.span, 1))
        starts = cases.on_axis(began, owners, source.name)
        keep &= starts[rows] <= cases.times[own]
        source.mark(values.records[rows[~keep]], Status.TOO_LATE, values.incidental)
    rows, own = rows[keep], own[keep]
    return pd.DataFrame(
        {
            "case": own,
            "record": values.records[rows],
            "time": times[rows],
            "label": mapped(values.texts, as_typed)[rows],
            "key": mapped(values.texts, fold)[rows],
            "contact": contact,
        }
    )
