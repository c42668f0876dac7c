"""Whose a FHIR resource is, and which of its versions counts."""

import json

import pandas as pd
import pytest
from assembly.making import column
from assembly.test_fhir import encoded

import hilum
from hilum import HilumError

NOON, MORNING = "2020-03-10T12:00:00Z", "2020-03-10T08:00:00Z"


def patient(id_, *identifiers, **fields):
    stated = [{"system": system, "value": value} for system, value in identifiers]
    return {"resourceType": "Patient", "id": id_, "identifier": stated} | fields


def about(id_, kind, **fields):
    return {"resourceType": kind, "subject": {"reference": f"Patient/{id_}"}} | fields


def stay(id_, **period):
    return about(id_, "Encounter", period={"start": NOON} | period)


def crp(id_, value, version=None, **fields):
    meta = {"id": "o1", "meta": {"versionId": str(version)}} if version else {}
    usual = {"code": {"text": "crp"}, "effectiveDateTime": MORNING, "valueInteger": value}
    return about(id_, "Observation", **usual | meta | fields)


def bundle(items, kind="collection", base=None, **fields):
    def entry(item):
        url = {"fullUrl": f"{base}/{item['resourceType']}/{item.get('id', 'x')}"} if base else {}
        return {"resource": item} | url if "resourceType" in item else item

    return {"resourceType": "Bundle", "type": kind, "entry": list(map(entry, items))} | fields


def write(folder, files):
    for name, items in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("\n".join(map(json.dumps, items)))
    return folder


def by_patient(made, name="crp"):
    cells = column(made, name) if name in made.cases else [None] * len(made.cases)
    return dict(zip(made.cases["patient_id"], cells, strict=True))


def with_stays(fhir, ids, **options):
    stays = pd.DataFrame({"patient_id": ids, "admitted": NOON})
    return hilum.assemble(fhir=fhir, table=stays, at="admitted", **options)


def alone(fhir, **options):
    return hilum.assemble(fhir=fhir, at="Encounter", **options)


NORTH = [patient("1", ("mrn", "N1")), crp("1", 5, version=1)]
SOUTH = [patient("1", ("mrn", "S1")), crp("1", 250, version=2)]


@pytest.mark.parametrize(
    "files",
    [
        {"north/a.ndjson": NORTH, "south/a.ndjson": SOUTH},
        {"n/p.ndjson": NORTH[:1], "n/o.ndjson": NORTH[1:], "s/x/a.ndjson": SOUTH},
        {"north.ndjson": NORTH, "south.ndjson": SOUTH},
        {"both.ndjson": [bundle(NORTH), bundle(SOUTH)]},
        {
            "a.json": [bundle(NORTH, base="https://n/r4")],
            "b.json": [bundle(SOUTH, base="http://s")],
        },
    ],
)
def test_two_servers_have_a_patient_1_each(tmp_path, files):
    made = with_stays(write(tmp_path, files), ["N1", "S1"])
    assert by_patient(made) == {"N1": 5, "S1": 250}


def test_two_people_with_one_id_in_one_file_get_nothing(tmp_path):
    made = with_stays(write(tmp_path, {"a.ndjson": NORTH + SOUTH}), ["N1", "S1"])
    assert by_patient(made) == {"N1": None, "S1": None}


def test_an_id_of_two_servers_is_kept_apart_and_a_bare_one_joins_neither(tmp_path):
    north = [patient("1"), stay("1"), crp("1", 5), patient("2"), stay("2"), crp("2", 7)]
    write(tmp_path, {"n/a.ndjson": north, "s/a.ndjson": [patient("1"), stay("1"), crp("1", 250)]})
    for fhir in (tmp_path, [tmp_path / "n", tmp_path / "s"]):
        assert by_patient(alone(fhir)) == {"n|1": 5, "2": 7, "s|1": 250}
        assert by_patient(with_stays(fhir, ["1", "2", "s|1"])) == {"1": None, "2": 7, "s|1": 250}


def test_a_reference_does_not_reach_another_server(tmp_path):
    away = crp("1", 9, subject={"reference": "https://other/fhir/Patient/1"})
    files = {
        "n/a.ndjson": [patient("1"), stay("1"), away],
        "s/a.ndjson": [patient("2"), crp("1", 8)],
    }
    write(tmp_path, files | {"n/b.ndjson": [crp("1", 5, effectiveDateTime="2020-03-09")]})
    assert by_patient(alone([tmp_path / "n", tmp_path / "s"])) == {"1": 5}


def test_one_server_s_export_may_be_in_several_parts(tmp_path):
    files = {
        "a/Patient.ndjson": [patient("1", ("mrn", "M1")), patient("2", ("mrn", "M2"))],
        "b/Observation.ndjson": [crp("2", 7)],
        "c/since.ndjson": [patient("1", ("mrn", "M1")), crp("1", 5)],
    }
    write(tmp_path, files)
    for fhir in (tmp_path, sorted(tmp_path.iterdir())):
        assert by_patient(with_stays(fhir, ["M1", "M2"])) == {"M1": 5, "M2": 7}


def test_identifiers_of_two_systems(tmp_path):
    by_search = {"reference": "Patient?identifier=urn:north|100"}
    by_identifier = {"identifier": {"system": "urn:south", "value": "100"}}
    items = [
        *(patient("a", ("urn:north", "100")), patient("b", ("urn:south", "100"))),
        *(stay("a"), stay("b"), crp("", 5, subject=by_search), crp("", 9, subject=by_identifier)),
        crp("", 99, subject={"identifier": {"value": "100"}}, effectiveDateTime=NOON),
        crp("", 98, subject={"reference": "Patient?identifier=urn:x|100"}, effectiveDateTime=NOON),
        *(patient("c", ("urn:north", "101"), ("urn:south", "101")), crp("c", 1)),
    ]
    write(tmp_path, {"a.ndjson": items})
    assert by_patient(alone(tmp_path)) == {"a": 5, "b": 9}
    assert by_patient(with_stays(tmp_path, ["100", "101"])) == {"100": None, "101": 1}
    assert by_patient(with_stays(tmp_path, ["100"], id_system="urn:south")) == {"100": 9}
    with pytest.raises(HilumError, match="urn:north"):
        with_stays(tmp_path, ["100"], id_system="mrn")


DELETION = {"request": {"method": "DELETE", "url": "Observation/o1"}}


def updated(value, day, **fields):
    return crp("a", value, id="o1", meta={"lastUpdated": f"2020-03-{day}T00:00:00Z"}, **fields)


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ([crp("a", 12, 10), crp("a", 120, 9)], 12),
        ([updated(12, 12), updated(120, 11)], 12),
        ([crp("a", 12, id="o1", status="corrected"), crp("a", 120, id="o1", status="final")], 12),
        ([crp("a", 12, id="o2", status="final"), crp("a", 120, id="o1", status="preliminary")], 12),
        ([crp("a", 120, 2, status="entered-in-error"), crp("a", 120, 1)], None),
        ([crp("a", 12, 3), crp("a", 120, 2, status="cancelled")], 12),
        ([crp("b", 120, 2), crp("a", 120, 1)], None),
        ([crp("a", 12, 2, issued="2020-03-11T00:00:00Z"), crp("a", 120, 1)], None),
        ([bundle([DELETION], "transaction"), crp("a", 120, 1)], None),
        ([bundle([crp("a", 12, id="o1"), DELETION, crp("a", 120, id="o1")], "history")], 12),
        ([bundle([DELETION, crp("a", 120, id="o1")], "history")], None),
        ([crp("a", 12, id="o1"), crp("b", 120, id="o1")], 12),
    ],
)
def test_the_latest_version_wins_in_any_order(tmp_path, items, expected):
    people = [
        patient("a"),
        stay("a"),
        patient("b"),
        stay("b"),
        patient("c"),
        stay("c"),
        crp("c", 1),
    ]
    for order in (items, items[::-1]):
        assert by_patient(alone(write(tmp_path, {"a.ndjson": people + order})))["a"] == expected


def test_a_withdrawn_report_takes_its_results_with_it(tmp_path):
    report = about("a", "DiagnosticReport", id="r", contained=[crp("a", 120)])
    items = [patient("a"), stay("a"), crp("a", 5, effectiveDateTime="2020-03-09"), report]
    assert by_patient(alone(write(tmp_path, {"a.ndjson": items}))) == {"a": 120}
    write(tmp_path, {"b.ndjson": [report | {"status": "entered-in-error"}]})
    assert by_patient(alone(tmp_path)) == {"a": 5}


def test_a_corrected_patient_is_one_patient(tmp_path):
    old = patient("a", gender="male", meta={"versionId": "1"})
    new = patient("a", gender="female", meta={"versionId": "2"})
    made = alone(write(tmp_path, {"1.ndjson": [new], "2.ndjson": [old, stay("a")]}))
    assert by_patient(made, "sex") == {"a": "female"}


def note(text, kind="text/plain", **fields):
    content = [{"attachment": {"contentType": kind, "data": encoded(text)}}]
    return about("a", "DocumentReference", date=MORNING, content=content, **fields)


def test_a_replaced_document_is_left_out(tmp_path):
    replaces = [{"code": "replaces", "target": {"reference": "DocumentReference/1"}}]
    notes = [note("Old", id="1"), note("New", id="2", relatesTo=replaces)]
    items = [stay("a"), *notes, note("Older", status="superseded")]
    assert column(alone(write(tmp_path, {"a.ndjson": items})), "notes") == ["New"]


def test_html_blocks_stay_apart_and_words_stay_whole(tmp_path):
    page = """<style>p {}</style><!-- a remark --><h1>Chest</h1><div>No pleural
        effusion<br>Con<b>solid</b>ation</div><ul><li>Fever<li>No cough</ul>"""
    made = alone(write(tmp_path, {"a.ndjson": [stay("a"), note(page, "text/html")]}))
    assert column(made, "notes") == [
        "Chest\n\nNo pleural effusion\n\nConsolidation\n\nFever\n\nNo cough"
    ]


def test_codes_are_words_with_one_name_each(tmp_path):
    def result(id_, **coding):
        coded = {"coding": [{"system": "sct"} | coding]}
        return about(
            id_, "Observation", code={"text": "pcr"}, issued=MORNING, valueCodeableConcept=coded
        )

    results = [
        result("a", code="26"),
        result("b", code="27"),
        result("c", code="26", display="Yes"),
    ]
    made = alone(write(tmp_path, {"a.ndjson": [*map(stay, "abc"), *results]}))
    assert by_patient(made, "pcr") == {"a": "Yes", "b": "code 27", "c": "Yes"}


def page(items, total=None, **links):
    link = [{"relation": name, "url": f"https://x/{url}"} for name, url in links.items()]
    return bundle(items, "searchset", link=link) | ({} if total is None else {"total": total})


@pytest.mark.parametrize(
    ("pages", "whole"),
    [
        ([page([stay("a")], 1, self=1)], True),
        ([page([stay("a")], self=1, next=2)], False),
        ([page([stay("a")], 2)], False),
        ([page([stay("a")], self=1, next=2), page([stay("b")], self=2)], True),
        ([page([stay("a")], 2, next=2), page([stay("b")], 2)], True),
        ([page([stay("a")], self=1, next=2), page([stay("b")], self="2b", previous=1)], True),
        ([page([stay("a")], 3, self=1, next=2), page([stay("b")], self=2, next=3)], False),
    ],
)
def test_a_search_must_have_all_its_pages(tmp_path, pages, whole):
    write(tmp_path, {"a.ndjson": [*pages, crp("a", 5)]})
    if not whole:
        with pytest.raises(HilumError, match="--partial"):
            alone(tmp_path)
    assert by_patient(alone(tmp_path, partial=not whole))["a"] == 5


def condition(id_, status, day=11):
    verified = {"coding": [{"code": status}]}
    time = f"2020-03-{day:02}T00:00:00Z"
    return about(
        id_, "Condition", code={"text": "flu"}, recordedDate=time, verificationStatus=verified
    )


def test_a_suspected_condition_is_no_input(tmp_path):
    items = [stay("a"), stay("b"), condition("a", "provisional", 9), condition("b", "confirmed", 9)]
    assert by_patient(alone(write(tmp_path, {"a.ndjson": items})), "flu") == {"a": None, "b": 1}
