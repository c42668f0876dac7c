import base64
import json

import pytest
from assembly.making import column, dicom, statuses, table

import hilum
from hilum import HilumError

EARLY, LATE = "2020-03-10T19:00:00+08:00", "2020-03-10T08:00:00-05:00"
STAYS = table("mrn,admitted\nM1,2020-03-10T12:00:00Z")
PATIENT = {
    "resourceType": "Patient",
    "id": "abc",
    "identifier": [{"system": "ssn", "value": "SECRET"}, {"system": "mrn", "value": "M1"}],
    "name": [{"family": "Secret"}],
    "gender": "female",
    "birthDate": "1950-06",
}


def concept(name, code=None):
    return {"coding": [{"system": "http://loinc.org", "code": code or name, "display": name}]}


def resource(kind, **fields):
    return {"resourceType": kind, "subject": {"reference": "Patient/abc"}} | fields


def observation(name, value=None, time=EARLY, **fields):
    measured = {} if value is None else {"valueQuantity": {"value": value, "code": "mg/L"}}
    timed = {"effectiveDateTime": time} if time else {}
    return resource("Observation", code=concept(name), **timed, **measured) | fields


def document(time, **attachment):
    return resource("DocumentReference", date=time, content=[{"attachment": attachment}])


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def join(folder, resources, **options):
    lines = (item if isinstance(item, str) else json.dumps(item) for item in [PATIENT, *resources])
    (folder / "export.ndjson").write_text("\n".join(lines))
    return hilum.assemble(fhir=folder, **{"table": STAYS, "at": "admitted"} | options)


def test_observations(tmp_path):
    pressure = [{"code": concept("systolic"), "valueInteger": 120}]
    fates = [
        (observation("crp", 5, id="1"), "used"),
        (observation("crp", 5, id="1"), "left out"),
        (observation("crp", 4, "2020-03-09", code=concept("crp")), "used"),
        (observation("crp", 6, LATE), "too late"),
        (observation("crp", 7, "2020-03-10"), "too late"),
        (observation("crp", 7, "2020-03"), "too late"),
        (observation("crp", 8, issued=LATE), "too late"),
        (observation("crp", 9, None, effectivePeriod={"start": EARLY, "end": LATE}), "too late"),
        (observation("crp", 10, status="entered-in-error"), "left out"),
        (observation("crp", 11, None), "unreadable"),
        (observation("crp", 12, subject={"reference": "Patient/other"}), "unmatched"),
        (observation("crp", 13, code="wrong"), "unreadable"),
        (observation("pressure", component=pressure), "used"),
        (observation("pcr", valueCodeableConcept={"text": "Detected"}), "used"),
        (resource("MedicationRequest"), "left out"),
        ("{broken", "unreadable"),
    ]
    made = join(tmp_path, [item for item, _ in fates])
    assert made.cases.iloc[0, 2:].to_dict() == {
        "age": 69,
        "sex": "female",
        "crp": 5,
        "pcr": "Detected",
        "systolic": 120,
    }
    assert statuses(made)[1:] == [status for _, status in fates]


def test_reports_and_documents(tmp_path):
    made = join(
        tmp_path,
        [
            resource(
                "DiagnosticReport", effectiveDateTime=EARLY, issued=EARLY, conclusion="Clear."
            ),
            resource("DiagnosticReport", effectiveDateTime=EARLY, issued=LATE, conclusion="Late."),
            document("2020-03-09T10:00:00Z", contentType="text/html", data=encoded("<p>发热</p>")),
            document(LATE, contentType="text/plain", data=encoded("Late.")),
            document(EARLY, contentType="text/plain", url="Binary/1"),
        ],
    )
    assert column(made, "notes") == ["发热\n\nClear."]
    assert statuses(made)[1:] == ["used", "too late", "used", "too late", "left out"]


def test_a_condition_counts_from_when_it_was_recorded_and_may_be_the_outcome(tmp_path):
    refuted = {"coding": [{"code": "refuted"}]}
    conditions = [
        resource("Condition", code=concept("diabetes"), recordedDate="2015-01-01"),
        resource("Condition", code=concept("ards", "J80"), onsetDateTime=EARLY, recordedDate=LATE),
        resource("Condition", code=concept("flu"), recordedDate=EARLY, verificationStatus=refuted),
    ]
    assert list(join(tmp_path, conditions).cases)[4:] == []
    made = join(tmp_path, conditions, history="10y", label="J80", horizon="1d")
    assert made.cases.iloc[0, 4:6].to_dict() == {"diabetes": 1, "J80": "1"}


def test_a_bundle_beside_dicom(tmp_path):
    dicom(tmp_path / "pacs/a", "M1")
    entries = [
        {"resource": observation("crp", 5, subject={"reference": "urn:uuid:1"})},
        {"fullUrl": "urn:uuid:1", "resource": PATIENT},
    ]
    (tmp_path / "b.json").write_text(
        json.dumps({"resourceType": "Bundle", "entry": entries}, indent=1)
    )
    sources = {"dicom": tmp_path / "pacs", "fhir": tmp_path / "b.json"}
    with pytest.raises(HilumError, match="--timezone"):
        hilum.assemble(**sources)
    made = hilum.assemble(timezone="UTC", **sources)
    assert (column(made, "patient_id"), column(made, "crp")) == (["M1"], [5])


def test_encounters_give_index_times_without_a_table(tmp_path):
    resources = [resource("Encounter", period={"start": EARLY}), observation("crp", 5)]
    made = join(tmp_path, resources, table=None, at="Encounter")
    assert (column(made, "patient_id"), column(made, "crp")) == (["abc"], [5])
