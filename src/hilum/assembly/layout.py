"""The shape of a table, and which columns hold the patient, time, test and value."""

import re

import numpy as np
from pydantic import BaseModel

from hilum.assembly import qualifiers, words
from hilum.assembly.ids import as_id, loose_id
from hilum.assembly.options import AssembleOptions, Shape
from hilum.assembly.profile import TableProfile
from hilum.assembly.table_ids import read_ids
from hilum.cohort import headers
from hilum.cohort.guess import most
from hilum.cohort.patients import find_patient_column
from hilum.errors import HilumError
from hilum.tables.cells import distinct, quoted
from hilum.tables.table import Table

_SHAPES = {"long": "long", "wide": "wide, with a time", "patient": "one row per patient"}
_NAME = re.compile(
    r"[A-Z][a-z]+,?( [A-Z]\.?)? [A-Z][a-z]+|[A-Za-z]+\^[A-Za-z]+|[\u4e00-\u9fff]{2,3}"
)
_QUALIFIERS = {"status": qualifiers.status_column, "specimen": qualifiers.specimen_column}
_ELAPSED = r"^(day|days|hour|hours|visit|time ?point|week)$|\b(offset|since|after)\b|第.天"


class Layout(BaseModel, extra="forbid", frozen=True):
    """A table's shape, and the header of the column in each role."""

    shape: Shape
    patient: str
    time: str | None = None
    reported: str | None = None
    test: str | None = None
    value: str | None = None
    unit: str | None = None
    number: str | None = None
    """A second column of results, which stands in where `value` gives no number."""
    status: str | None = None
    order_status: str | None = None
    """A second status, of which only a withdrawal counts."""
    specimen: str | None = None

    def columns(self) -> dict[str, str]:
        return self.model_dump(exclude={"shape"}, exclude_none=True)

    def __str__(self) -> str:
        roles = ", ".join(
            f"{role.replace('_', ' ')} {header!r}" for role, header in self.columns().items()
        )
        return f"{_SHAPES[self.shape]}; {roles}"


def infer_layout(
    profile: TableProfile, options: AssembleOptions, shape: str, known: set[str]
) -> Layout:
    """`known` holds the ids of the sources that were read before."""
    table = profile.table
    patient = profile.first(*options.patient) or _patient_column(profile, known)
    named = words.is_identifying(patient) or most(profile.samples[patient], _NAME.fullmatch)
    if named and not options.pseudonymise:
        raise HilumError(
            f"{table.name} tells patients apart by {patient!r}, and names are never written. "
            "Name a column of ids with --patient, or give --pseudonymise."
        )
    ids, _ = read_ids(table, patient)
    stated = np.array([bool(name) for name in ids.names])[ids.codes]
    repeats = np.bincount(ids.codes[stated], minlength=1).max() > 1
    taken = {patient, *profile.dates, *profile.named([options.label, *options.ignore])}
    free = [header for header in table.columns if header not in taken]
    beside = {find(profile, free, True) for find in _QUALIFIERS.values()}
    free = [header for header in free if header not in beside]
    long = _long_columns(profile, options, free, ids.codes) if shape in ("auto", "long") else {}
    if shape == "long" and not long:
        raise HilumError(f"{table.name}: name the columns of a long table with --test and --value.")
    if shape == "patient":
        return Layout(shape="patient", patient=patient)

    time = _time_column(profile, options, long=bool(long), repeats=bool(repeats))
    if time is None and (
        shape == "wide" or ((repeats or long) and _has_other_time(profile, options))
    ):
        raise HilumError(
            f"{table.name} has rows from several times, and no column of dates to check them "
            "by. Name one with --time, and write it as 2020-03-25 14:30. To take the values "
            "as undated, give --shape patient."
        )
    found: Shape = "long" if long else "wide" if time else "patient"
    return Layout(shape=found, patient=patient, time=time, **long)


def with_qualifiers(layout: Layout, profile: TableProfile, options: AssembleOptions) -> Layout:
    """Also for a layout from a recipe, which may be older than a column or than these roles."""
    named = [options.at, options.label, options.label_at, *options.ignore, *options.keep]
    taken = {*layout.columns().values(), *profile.named(named)}
    free, long = [h for h in profile.table.columns if h not in taken], layout.shape == "long"
    if layout.shape == "patient":  # where a bare "status" is the patient's
        free = [header for header in free if words.matches(header, r"^(result|lab) ?status$")]
    found = {role: find(profile, free, long) for role, find in _QUALIFIERS.items()}
    if long:
        found["number"] = qualifiers.numeric_twin(profile, free, options)
        if status := layout.status or found["status"]:
            others = [header for header in free if header != status]
            found["order_status"] = qualifiers.status_column(profile, others, long)
        else:
            found["status"] = qualifiers.coded_status_column(profile, free, options)
    if time := layout.time:
        dates = [
            h for h in profile.dates if h in free and not words.matches(h, words.NOT_OF_A_VALUE)
        ]
        found["reported"] = qualifiers.report_column(profile, dates, time, long)
    return layout.model_copy(update=found | layout.columns())


def _patient_column(profile: TableProfile, known: set[str]) -> str:
    """The column that shares ids with the other sources, or else the likeliest header."""
    table, near = profile.table, set(map(loose_id, known))
    names = {header for header in table.columns if words.is_identifying(header)}
    ranks = {h: rank for h in table.columns if (rank := headers.patient_rank(h)) is not None}
    likely = sorted(ranks.keys() - names, key=lambda header: (ranks[header], header))

    def shared(header: str) -> float:
        ids = [as_id(cell) for cell in profile.samples[header]]
        return float(np.mean([loose_id(id_) in near for id_ in ids] or 0))

    sure = [header for header in likely if ranks[header] < headers.VAGUE_RANK]
    if matching := [header for header in sure or likely if shared(header)]:
        return max(matching, key=shared)
    if found := find_patient_column(table, names) or next(iter(likely), None):
        return found
    for place, header in enumerate(table.columns):
        id_like = place == 0 or headers.reason_to_ignore(header) == headers.AN_ID
        if (id_like or not profile.holds_numbers(header)) and shared(header) > 0.5:
            return header
    if ranks:
        return next(iter(ranks))
    raise HilumError(
        f"{table.name}: no column names the patient. Name it with --patient; "
        f"the columns are {quoted(table.columns, 20)}."
    )


def _long_columns(
    profile: TableProfile, options: AssembleOptions, free: list[str], patients: np.ndarray
) -> dict[str, str | None]:
    counters = [h for h in free if _counts_rows(profile, h, patients)]
    refused = words.best_match(counters, words.TESTS)
    candidates = [header for header in free if header not in counters]
    test = profile.first(*options.test) or words.best_match(candidates, words.TESTS)
    value = profile.first(*options.value) or words.best_match(
        (header for header in free if header != test), words.VALUES
    )
    unit = profile.first(*options.unit) or words.best_match(free, words.UNITS)
    rest = [h for h in free if h not in (test, value, unit) and not words.is_about_patient(h)]
    numeric = [h for h in rest if profile.holds_numbers(h) and not headers.reason_to_ignore(h)]
    if value is None and len(numeric) == 1 and (test or unit):
        value = numeric[0]
    if test is None and value:
        textual = [h for h in rest if not profile.holds_numbers(h) and h not in profile.clocks]
        vague = words.best_match((h for h in rest if h not in counters), words.VAGUE_TESTS)
        candidates = [vague] if vague else textual[:1] if unit or len(rest) == 1 else []
        # A "name" that never changes within a patient is the patient's.
        sure = [h for h in candidates if unit and h == vague and not words.is_identifying(h)]
        likely = (h for h in candidates if h in sure or varies(profile.table, h, patients))
        test = next(likely, None)
        if test is None and refused:
            raise HilumError(
                f"{profile.table.name}: {refused!r} numbers rows or orders, and no other column "
                "names the test. Name it with --test."
            )
    return {"test": test, "value": value, "unit": unit} if test and value else {}


def _counts_rows(profile: TableProfile, header: str, patients: np.ndarray) -> bool:
    """Whether it holds codes that patients do not share, as they would share tests."""
    is_code = most(profile.samples[header], lambda cell: re.fullmatch(r"\S*\d{2}\S*|\d", cell))
    if not (is_code and words.best_match([header], words.TESTS + words.VAGUE_TESTS)):
        return False
    codes = distinct(profile.table.columns[header])[1]
    owner = np.zeros(codes.max() + 1, patients.dtype)
    owner[codes] = patients
    if len(np.unique(patients)) > 1 and len(codes) > 3:
        return bool((owner[codes] != patients).mean() < 0.02)
    return words.matches(header, r"event|result|obs") and len(owner) == len(codes)


def varies(table: Table, header: str, patients: np.ndarray) -> bool:
    """Whether some patient has two different cells in the column."""
    cells = table.columns[header]
    filled = cells.is_valid().to_numpy()
    codes, owners = distinct(cells)[1][filled], patients[filled]
    last = np.zeros(patients.max() + 1, codes.dtype)
    last[owners] = codes
    return bool((last[owners] != codes).any())


def _time_column(
    profile: TableProfile, options: AssembleOptions, long: bool, repeats: bool
) -> str | None:
    """The column that says when a row is from."""
    at, label_at = profile.first(options.at), profile.first(options.label_at)
    others = [h for h in profile.table.columns if h not in profile.dates + profile.clocks]
    dates = [
        header
        for header in profile.dates
        if header not in profile.named(options.ignore)
        and not words.matches(header, f"{words.BIRTH}|{words.CLERICAL}")
        and (repeats or not qualifiers.spans_a_lifetime(profile, header))
        and not (at and not repeats and qualifiers.is_years_before(profile, header, at))
    ]
    usual = [
        header
        for header in dates
        if not words.matches(header, f"{words.EPISODE}|{words.AFTER_THE_FACT}")
        and (long or (header != at and (repeats or header != label_at)))
        and (long or repeats or not profile.companion(header, others, words.TIME_WORDS))
    ]

    def lateness(header: str) -> list[bool]:
        late = (words.matches(header, kind) for kind in (words.ORDERED, words.REPORTED))
        named = header in (at, label_at)
        return [named, *late, not words.matches(header, words.TAKEN)]

    time = profile.first(*options.time) or min(usual, key=lateness, default=None)
    if time is None and at is None and (repeats or long):
        fallback = [header for header in dates if long or header != label_at]
        time = min(fallback, key=lambda h: words.matches(h, words.AFTER_THE_FACT), default=None)
    return time


def _has_other_time(profile: TableProfile, options: AssembleOptions) -> bool:
    """Whether a column holds times that are not dates, such as days since admission."""
    skipped = {*profile.dates, *profile.named([options.at, options.label_at, *options.ignore])}
    return any(
        words.matches(header, _ELAPSED)
        or words.is_bare_time(header)
        or (words.matches(header, r"(date|time)$|日期|时间") and not profile.holds_numbers(header))
        for header, sample in profile.samples.items()
        if sample and header not in skipped
    )


def _looks_long(profile: TableProfile) -> bool:
    beside_values = words.TESTS + words.VAGUE_TESTS + words.UNITS
    return bool(
        words.best_match(profile.samples, words.VALUES)
        and words.best_match(profile.samples, beside_values)
    )


def likely_label(profiles: list[TableProfile], options: AssembleOptions) -> str | None:
    """Without --label, the column whose header clearly names an outcome."""
    candidates = [
        header
        for profile in profiles
        if not _looks_long(profile)
        for header, sample in profile.samples.items()
        if header not in profile.dates + profile.named([*options.keep, *options.ignore])
        and 0 < len(set(sample)) <= 20
        and not words.matches(header, r"\b(days|los|stay|time|date|cause)\b|原因|天数|时间")
    ]
    return words.best_match(candidates, words.OUTCOMES)
