"""Patients, leaks and totals in the many forms that tables give them. All are simulated."""

import numpy as np
import pandas as pd
import pytest

import hilum
from hilum.cohort.patients import read_patients
from hilum.cohort.schema import Role
from hilum.privacy import count_patients
from hilum.tables.options import FileOptions
from hilum.tables.table import read_table

N = 120
PATIENT, VISIT = np.divmod(np.arange(3 * N), 3)


def labs(rows=N):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(50, 10, (rows, 6))).round(1).add_prefix("lab")
    return table.assign(label=random.integers(0, 2, rows))


def patients(table):
    found = read_patients(read_table(table, FileOptions()), None, [], label="label")
    return count_patients(found.groups)


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("c1", np.arange(3 * N), N),
        ("c1", VISIT + 1, N),
        ("c1", np.array(["train", "valid", "test"])[VISIT], N),
        ("c1", pd.date_range("2020-01-01", periods=3 * N).astype(str), N),
        ("encounter_id", np.arange(3 * N) + 5001, N),
        ("c1", np.arange(3 * N) + 1, 3 * N),
        ("donor_id", np.arange(3 * N) + 5001, 3 * N),
    ],
)
def test_only_ids_keep_repeated_rows_apart(header, cells, expected):
    table = labs().iloc[PATIENT].assign(**{header: cells})
    assert patients(table.sample(frac=1, random_state=0)) == expected


@pytest.mark.parametrize(
    "spell",
    [lambda n: (-1) ** n * (2**62 + 7919 * n**5), lambda n: f"{48_210_001 + 13 * n:.7E}"],
)
def test_hashes_and_ids_in_scientific_notation(spell):
    table = labs().iloc[PATIENT].assign(c1=[str(spell(int(n))) for n in PATIENT])
    table["lab0"] = labs(3 * N).lab0.to_numpy()
    assert patients(table) == N


@pytest.mark.parametrize(
    ("path", "changing", "expected"),
    [
        ("b\\x\\{id:04}\\{visit}.png", True, N),
        ("films/{id:08}_{visit:03}.png", True, N),
        ("films/{source}IM-{id:04}-{visit:04}.jpeg", False, N),
        ("films/case{id}{letter}.png", False, N),
        ("films/{deeper}K{id}/{series}{row}.png", False, N),
        ("films/{id:03}/{row}.png", True, 3 * N),
    ],
)
def test_ids_in_paths(path, changing, expected):
    """Labels that change at random cannot tell a patient from a shard, but the file names can."""
    paths = [
        path.format(
            id=n,
            visit=visit,
            row=row,
            letter="abc"[visit],
            source="NORMAL2-" * (n % 2),
            deeper="old/" * (n % 2),
            series="s1/" * (visit % 2),
        )
        for row, (n, visit) in enumerate(zip(PATIENT, VISIT, strict=True))
    ]
    labels = labs(3 * N).label.to_numpy()
    table = pd.DataFrame({"c1": paths, "label": labels if changing else labels[PATIENT]})
    assert patients(table) == expected


def named_by(kind, table):
    return [each for each in hilum.audit(table, "label").findings if each.kind == kind]


@pytest.mark.parametrize(
    ("later", "others", "said"),
    [
        (np.nan, np.arange(N) % 37 / 3, "an empty cell"),
        ("moved to the unit next day", "", "a note"),
    ],
)
def test_being_empty_or_written_may_be_positive_without_exception(later, others, said):
    table = labs()
    table["c1"] = np.where((table.label == 1) & (np.arange(N) % 2 == 0), later, others)
    (finding,) = named_by("label-in-column", table)
    assert finding.columns == ["c1"]
    assert finding.message.endswith(f"with {said}.")


def test_the_largest_of_three_classes_may_be_the_later_event():
    label = np.array(["severe"] * 9 + ["mild"] * 6 + ["moderate"] * 5)[np.arange(N) % 20]
    table = labs().assign(label=label, c1=(np.arange(N) % 20 < 4) * 1)
    assert [each.columns for each in named_by("label-in-column", table)] == [["c1"]]


def test_a_count_of_visits_under_any_header_orders_them():
    turned = np.random.default_rng(1).integers(1, 4, N)[PATIENT] <= VISIT
    table = labs(3 * N).assign(patient_id=PATIENT, c1=VISIT + 1, label=turned * 1)
    (finding,) = named_by("label-changes", table.sample(frac=1, random_state=0))
    assert finding.severity == "warning"


def test_graded_findings_go_with_the_label_by_their_names(read):
    grades = np.random.default_rng(0).integers(0, 3, (3, N))
    table = labs().assign(Edema=grades[0], Atelectasis=grades[1], Nodule=grades[2])
    schema = read(table.rename(columns={"label": "Effusion"}), label="Effusion").cohort.schema
    assert schema.names(Role.IGNORED) == ["Edema", "Atelectasis", "Nodule"]


def test_numbered_sites_under_any_header(read):
    table = labs().assign(c1=[f"site{n % 3}" for n in range(N)])
    assert read(table).cohort.schema.names(Role.SITE) == ["c1"]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("title", [None, "Total", f"n = {N}"])
def test_totals_at_either_end_are_no_patients(read, title, order):
    table = labs()
    totals = table.sum().round(1).to_frame().T.astype(object)
    if title:
        totals["lab0"] = title
    assert read(pd.concat([table, totals][::order])).flow[0].cases == N


def test_a_patient_who_is_the_mean_stays(read):
    table = pd.DataFrame({"a": [36.5, 37.5] * 9, "b": [1.1, 1.3] * 9, "label": [0, 1] * 9})
    average = pd.DataFrame({"a": [37.0] * 2, "b": [1.2] * 2, "label": [0, 1]})
    assert read(pd.concat([table, average])).flow[0].cases == 20


def test_follow_up_is_no_input_unless_it_is_kept(read):
    table = labs().assign(follow_up_days=np.arange(N) % 31, follow_up_event=np.arange(N) % 2)
    assert read(table).cohort.schema.names(Role.IGNORED) == ["follow_up_days", "follow_up_event"]
    assert "follow_up_days" in read(table, keep=["follow_up_days"]).cohort.numbers
