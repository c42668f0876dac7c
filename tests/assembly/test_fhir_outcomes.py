"""Outcomes and follow-up in FHIR, and a film's own report."""

from assembly.making import column, dicom
from assembly.test_fhir_identity import (
    NOON,
    about,
    alone,
    by_patient,
    condition,
    patient,
    stay,
    write,
)

import hilum

LATER = "2020-04-01T00:00:00Z"


def test_the_living_are_negative_for_as_long_as_they_are_followed(tmp_path):
    items = [
        *(patient("soon", deceasedDateTime="2020-03-12T00:00:00Z"), stay("soon")),
        *(patient("late", deceasedDateTime=LATER), stay("late")),
        *(patient("followed"), stay("followed", end=LATER)),
        *(patient("lost"), stay("lost", end="2020-03-12T00:00:00Z")),
        about("lost", "Encounter", status="planned", period={"start": LATER}),
        stay("undescribed", end=LATER),
    ]
    write(tmp_path, {"a.ndjson": items})
    expected = {"soon": "1", "late": "0", "followed": "0", "lost": None, "undescribed": None}
    assert by_patient(alone(tmp_path, label="deceased", horizon="7d"), "deceased") == expected
    ever = by_patient(alone(tmp_path, label="deceased"), "deceased")
    assert ever == expected | {"late": "1", "lost": "0"}
    assumed = alone(tmp_path, label="deceased", horizon="7d", absent_means_no=True)
    assert by_patient(assumed, "deceased")["lost"] == "0"


def test_only_a_confirmed_condition_is_a_1(tmp_path):
    histories = {
        "confirmed": ["confirmed"],
        "suspected": ["provisional"],
        "then refuted": ["differential", "refuted"],
        "then confirmed": ["unconfirmed", "confirmed"],
        "second time": ["refuted", "confirmed"],
        "never": [],
    }
    items = [
        item
        for id_, statuses in histories.items()
        for item in (
            *(patient(id_), stay(id_, end=LATER)),
            *(condition(id_, status, 11 + day) for day, status in enumerate(statuses)),
        )
    ]
    made = alone(write(tmp_path, {"a.ndjson": items}), label="flu")
    assert list(by_patient(made, "flu").values()) == ["1", None, "0", "1", "1", "0"]


def test_follow_up_in_fhir_says_nothing_of_a_table_s_outcome(tmp_path):
    (tmp_path / "t.csv").write_text("patient_id,deceased\na,yes\nb,\n")
    items = [patient("a"), patient("b"), stay("a", end=LATER), stay("b", end=LATER)]
    fhir = write(tmp_path / "fhir", {"a.ndjson": items})
    made = alone(fhir, table=tmp_path / "t.csv", label="deceased")
    assert column(made, "deceased") == ["yes", None]


def test_a_film_s_own_report_stays_out(tmp_path):
    def report(text, time, **fields):
        return about("P1", "DiagnosticReport", conclusion=text, effectiveDateTime=time, **fields)

    dicom(tmp_path / "pacs/a")
    reports = [
        report("Earlier film.", "2020-03-09T12:00:00Z"),
        report("This film.", NOON),
        report("This film, in another zone.", "2020-03-10T20:00:00+08:00"),
        report("This film, with its time copied.", NOON, issued=NOON),
    ]
    fhir = write(tmp_path / "fhir", {"a.ndjson": reports})
    for after in ("0", "1h"):
        made = hilum.assemble(dicom=tmp_path / "pacs", fhir=fhir, timezone="UTC", after=after)
        assert column(made, "notes") == ["Earlier film."]
