"""Exports that have been read, joined into a table of cases."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hilum.assembly.cases import Cases, make_cases
from hilum.assembly.columns import ColumnFiller
from hilum.assembly.database import Database, database
from hilum.assembly.exports import Exports
from hilum.assembly.ledger import count_statuses
from hilum.assembly.outcomes import find_outcomes
from hilum.assembly.planning import OutputColumn, Test, Tests, plan_columns, test_of, visible_tests
from hilum.assembly.pseudonyms import why_identifying
from hilum.assembly.recipe import AssemblyRecipe
from hilum.assembly.records import Kind
from hilum.assembly.statuses import Status
from hilum.assembly.visible import VisibleValues
from hilum.console import say
from hilum.errors import HilumError
from hilum.tables.cells import from_texts, quoted
from hilum.tables.headers import header_key
from hilum.tables.limits import check_shape
from hilum.tables.timestamps import NONE

PATIENT, STUDY, INDEX_TIME = "patient_id", "study_id", "index_time"


@dataclass(frozen=True)
class JoinResult:
    cases: pd.DataFrame
    """With the real ids, and absolute paths."""
    recipe: AssemblyRecipe
    summary: dict[str, Any]
    links: dict[str, list[str]]
    """The folders of links that the table names, and the files of each."""


def join(exports: Exports) -> JoinResult:
    with database() as opened:
        return _join(exports, opened)


def _join(exports: Exports, opened: Database) -> JoinResult:
    options, sources = exports.options, exports.sources
    cases = make_cases(exports.parts(), options, opened)
    _check_index(cases, exports)
    outcomes = find_outcomes(exports.parts(), cases, options)
    cases = cases.without(outcomes.came_first)
    if not cases.kept.any():
        raise HilumError(
            "Every outcome came before its case's index time, so no case is left. "
            "Check --label-at, --at and --after."
        )
    visible = VisibleValues(sources, cases, options)
    tests, saved = visible_tests(visible), exports.recipe
    if options.pseudonymise:
        tests = _without_identifying(tests, visible, saved)
    label = _label_name(exports)
    reserved = filter(None, (PATIENT, STUDY, INDEX_TIME, label, *outcomes.follow_up))
    columns = list(saved.columns) if saved else plan_columns(visible, tests, options.also, reserved)
    check_shape("The case table", len(cases), len(columns))
    filler = ColumnFiller(columns, tests, visible, planned=saved is None)

    frame = _identities(cases) | {name: _plain(values) for name, values in filler.cells.items()}
    if label:
        frame[label] = outcomes.labels
    frame |= {name: _plain(values) for name, values in outcomes.follow_up.items()}
    table = pd.DataFrame(frame)[cases.kept].reset_index(drop=True)
    found = {column.name: test_of(column, tests) for column in columns}
    used = set(map(id, found.values()))
    summary = {
        "cases": len(table),
        "patients": table[PATIENT].nunique(),
        "columns": len(table.columns),
        "label": label,
        "unlabelled": int((table[label] == "").sum()) if label else None,
        **dict.fromkeys(("untimed labels", "conflicting outcomes"), 0),
        **outcomes.counts,
        "outcome before index": int(outcomes.came_first.sum()),
        "no index time": int((cases.times == NONE).sum()),
        "unchecked": _unchecked(found, exports),
        "empty": [name for name, test in found.items() if test is None],
        "new": [test.name for test in tests.values() if saved and id(test) not in used],
        "missing codes": filler.codes,
        "several units": _several_units(columns),
        "sources": [count_statuses(source, cases) for source in sources],
    }
    recipe = AssemblyRecipe(options=options, tables=tuple(exports.tables), columns=tuple(columns))
    images = {path for c in columns if c.holds == "image" for path in table[c.name]}
    links = {
        n: files for n, files in exports.links.items() if str(exports.series_folder / n) in images
    }
    return JoinResult(table, recipe, summary, links)


def _check_index(cases: Cases, exports: Exports) -> None:
    if not len(cases):
        raise HilumError(
            "No record has both a patient id and an index time. Check --patient and --at."
        )
    timeless = (Kind.INDEX, Kind.BIRTH, Kind.OUTCOME, Kind.FOLLOW_UP)
    dated = [
        source.name
        for source in exports.sources
        if any(values.stamps and values.kind not in timeless for values in source.values)
    ]
    if dated and (cases.times == NONE).all():
        choices = f" The columns of dates are {quoted(exports.dates, 10)}." if exports.dates else ""
        raise HilumError(
            f"{dated[0]} has dated records, and no case has an index time to check them by. "
            f"Name a column with --at, give dated images, or for FHIR --at Encounter.{choices}"
        )


def _label_name(exports: Exports) -> str | None:
    """The label's name as its source spells it."""
    name = exports.options.label
    headers = (header for table in exports.tables for header in table.headers)
    return name and next((h for h in headers if header_key(h) == header_key(name)), name)


def _identities(cases: Cases) -> dict[str, Any]:
    columns: dict[str, Any] = {PATIENT: np.array(cases.ids, object)[cases.patients]}
    if cases.studies.any():
        columns[STUDY] = cases.studies
    if (cases.times != NONE).any():
        columns[INDEX_TIME] = cases.axis.written(cases.times, cases.offsets)
    return columns


def _plain(values: np.ndarray) -> Any:
    """Whole numbers are written without ".0"."""
    if values.dtype == object:
        return values
    known = values[~np.isnan(values)]
    whole = len(known) and not (known % 1).any() and np.abs(known).max() < 2**53
    return pd.array(values, "Int64") if whole else values


def _unchecked(tests: dict[str, Test | None], exports: Exports) -> list[str]:
    repeated = set(map(header_key, exports.repeated))
    return [
        name
        for name, test in tests.items()
        if test and (test.unchecked or header_key(test.name) in repeated)
    ]


def _without_identifying(
    tests: Tests, visible: VisibleValues, saved: AssemblyRecipe | None
) -> Tests:
    options = visible.options
    judged = (
        [column.test for column in saved.columns] if saved and saved.options.pseudonymise else []
    )
    allowed, kept = set(map(header_key, (*options.keep, *options.text, *judged))), Tests()
    for key, test in tests.items():
        own = [
            number
            for number, series in test.series.items()
            if series.kind in (Kind.VALUE, Kind.FACT)
            or (series.kind, series.noun) == (Kind.NOTE, "row")
        ]
        reason = ""
        if own and key[0] not in allowed:
            texts, numbers, patients = visible.database.arrays(
                f"""SELECT DISTINCT coalesce(text, ''), number, patient FROM visible JOIN cases
                USING (own) WHERE {visible.among(own)} ORDER BY patient, 1 LIMIT 20000"""
            )
            has_unit = any(series.unit for series in test.series.values())
            reason = why_identifying(test.name, from_texts(texts), numbers, patients, has_unit)
        if reason:
            visible.drop(visible.among(list(test.series)), Status.IDENTIFYING)
            say(f"Left out by --pseudonymise ({reason}): {test.name!r}. See --keep.")
        else:
            kept[key] = test
    return kept


def _several_units(columns: list[OutputColumn]) -> dict[str, dict[str, str]]:
    units: dict[str, dict[str, str]] = {}
    for column in columns:
        if column.statistic == "latest":
            test = f"{column.test} ({column.specimen})" if column.specimen else column.test
            units.setdefault(test, {})[column.name] = column.unit or "no unit"
    return {test: own for test, own in units.items() if len(own) > 1}
