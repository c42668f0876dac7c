"""One simulated cohort, exported in four ways, gives the case table of a brute-force join.

Set HILUM_TEST_SEEDS for a longer search.
"""

import json
import os
import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import pandas as pd
import pytest

import hilum

TESTS = ("crp", "ldh", "urea")
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
WINDOW, HORIZON = 3 * DAY, 7 * DAY


@dataclass
class Sample:
    taken: datetime
    reported: datetime
    values: dict[str, float]
    status: str
    """final, cancelled, or corrected: then a wrong value was reported first."""


@dataclass
class Patient:
    id: str
    sex: str
    stays: list[datetime]
    """A stranger has none."""
    last_seen: datetime
    died: bool
    samples: list[Sample] = field(default_factory=list)


def cohort(chance):
    patients = []
    for number in range(1, chance.randint(8, 14)):
        first = datetime(2020, 3, 1, 0, 17) + chance.randrange(2000) * HOUR
        stays = [first + 40 * DAY * n for n in range(chance.choice((1, 1, 2)))]
        end = stays[-1] + chance.choice((1, 2, 5, 9, 20)) * DAY + HOUR
        died = number == 1 or (number > 2 and chance.random() < 0.4)
        patient = Patient(f"M{number}", chance.choice(("male", "female")), stays, end, died)
        # A stranger's id is one character from the patient's, and their samples are as timely.
        stranger = Patient(chance.choice((f"M0{number}", f"m{number}")), "male", [], end, False)
        for own in (patient, stranger):
            own.samples = [sample for stay in stays for sample in samples(chance, stay)]
        patients += [patient, stranger][: chance.randint(1, 2)]
    sure = patients[0].stays[0] - timedelta(minutes=5)
    patients[0].samples.append(Sample(sure, sure, dict.fromkeys(TESTS, 1.5), "final"))
    return patients


def samples(chance, stay):
    for hours in chance.sample(
        (-200, -73, -72, -50, -30, -9, -2, -1, 0, 1, 5, 20), chance.randint(0, 6)
    ):
        taken = stay + hours * HOUR
        tests = chance.sample(TESTS, chance.randint(1, 3))
        values = {test: chance.randrange(1, 9999) / 10 for test in tests}
        status = chance.choice(("final", "final", "final", "cancelled", "corrected"))
        yield Sample(taken, taken + chance.choice((0, 1, 2, 12)) * HOUR, values, status)


def brute_force(patients):
    cases = []
    for patient in patients:
        for stay in patient.stays:
            case = {"patient_id": patient.id, "index_time": stay, "sex": patient.sex}
            for test in TESTS:
                seen = [
                    (sample.taken, sample.values[test])
                    for sample in patient.samples
                    if test in sample.values
                    and sample.status != "cancelled"
                    and stay - WINDOW <= sample.taken <= sample.reported <= stay
                ]
                case[test] = max(seen)[1] if seen else None
            outlived = patient.last_seen > stay + HORIZON
            cases.append(case | {"deceased": "0" if outlived else "1" if patient.died else None})
    return sorted(cases, key=lambda case: (case["patient_id"], case["index_time"]))


def versions(sample):
    """Each report of a sample: its status, its time and its values."""
    if sample.status == "corrected":
        wrong = {test: value + 1000 for test, value in sample.values.items()}
        yield "final", sample.reported, wrong
    yield sample.status, sample.reported, sample.values


def save(path, rows, chance):
    pd.DataFrame(chance.sample(rows, len(rows))).to_csv(path, index=False)
    return path


def as_tables(folder, patients, chance, shape):
    stays = [
        {
            "mrn": p.id,
            "admitted": stay,
            "sex": p.sex,
            "deceased": int(p.died),
            "last_seen": p.last_seen,
        }
        for p in patients
        for stay in p.stays
    ]
    rows = []
    for patient in patients:
        for sample in patient.samples:
            for status, reported, values in versions(sample):
                row = {
                    "mrn": patient.id,
                    "collected": sample.taken,
                    "reported": reported,
                    "status": status,
                }
                long = [row | {"test": test, "value": value} for test, value in values.items()]
                rows += long if shape == "long" else [row | values]
    tables = [save(folder / "stays.csv", stays, chance), save(folder / "labs.csv", rows, chance)]
    return {"table": tables, "at": "admitted", "label_at": "last_seen"}


def as_fhir(folder, patients, chance):
    """Strangers are on a second server, which gives them the same resource ids as the patients."""
    for server in ("here", "there"):
        own = [patient for patient in patients if bool(patient.stays) == (server == "here")]
        lines = [json.dumps(r) for n, patient in enumerate(own) for r in resources(n, patient)]
        chance.shuffle(lines)
        (folder / server).mkdir()
        for part in (0, 1):
            (folder / server / f"{part}.ndjson").write_text("\n".join(lines[part::2]))
    ids = pd.DataFrame({"mrn": [patient.id for patient in patients if patient.stays]})
    return {"fhir": folder, "table": ids, "at": "Encounter", "timezone": "UTC"}


def resources(number, patient):
    def at(time):
        return f"{(time + 8 * HOUR).isoformat()}+08:00"

    subject = {"subject": {"reference": f"Patient/{number}"}}
    yield {
        "resourceType": "Patient",
        "id": str(number),
        "identifier": [{"system": "urn:mrn", "value": patient.id}],
        "gender": patient.sex,
    } | ({"deceasedDateTime": at(patient.last_seen)} if patient.died else {})
    for stay in patient.stays:
        end = patient.last_seen if stay == patient.stays[-1] else stay + DAY
        yield {"resourceType": "Encounter", "period": {"start": at(stay), "end": at(end)}} | subject
    for place, sample in enumerate(patient.samples):
        reports = list(versions(sample))
        if sample.status == "cancelled":
            reports.insert(0, ("final", sample.reported, sample.values))
        for version, (status, reported, values) in enumerate(reports, 1):
            for test, value in values.items():
                yield subject | {
                    "resourceType": "Observation",
                    "id": f"{number}-{place}-{test}",
                    "meta": {"versionId": str(version)},
                    "status": status,
                    "code": {"text": test},
                    "effectiveDateTime": at(sample.taken),
                    "issued": at(reported),
                    "valueQuantity": {"value": value},
                }


def as_omop(folder, patients, chance):
    """The CDM has no status and no time of reporting, so it is given only what those let in."""
    concepts = {test: 3000 + number for number, test in enumerate(TESTS)}
    tables = {name: [] for name in ("person", "visit_occurrence", "measurement", "death")}
    tables["concept"] = [
        {"concept_id": id_, "concept_name": test} for test, id_ in concepts.items()
    ]
    tables["observation_period"] = []
    for number, patient in enumerate(patients, 1):
        own, sex = {"person_id": number}, {"male": 8507, "female": 8532}[patient.sex]
        tables["person"].append(own | {"gender_concept_id": sex, "person_source_value": patient.id})
        tables["visit_occurrence"] += [own | {"visit_start_datetime": s} for s in patient.stays]
        tables["death"] += [own | {"death_datetime": patient.last_seen}] * patient.died
        period = {"observation_period_start_date": "2019-01-01"}
        period |= {"observation_period_end_date": patient.last_seen.date()}
        tables["observation_period"].append(own | period)
        tables["measurement"] += [
            own
            | {"measurement_concept_id": concepts[test], "value_as_number": value}
            | {"measurement_date": sample.taken.date(), "measurement_datetime": sample.taken}
            for sample in patient.samples
            for test, value in sample.values.items()
            if sample.status != "cancelled"
            and not any(sample.taken <= stay < sample.reported for stay in patient.stays)
        ]
    for name, rows in tables.items():
        save(folder / f"{name}.csv", rows, chance)
    ids = pd.DataFrame({"mrn": [patient.id for patient in patients if patient.stays]})
    return {"omop": folder, "table": ids, "at": "visit"}


EXPORTS = {
    "long": lambda *given: as_tables(*given, "long"),
    "wide": lambda *given: as_tables(*given, "wide"),
    "fhir": as_fhir,
    "omop": as_omop,
}


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("seed", range(int(os.environ.get("HILUM_TEST_SEEDS", "4"))))
def test_every_export_gives_the_brute_force_table(tmp_path, export, seed):
    chance = random.Random(seed)
    patients = cohort(chance)
    given = EXPORTS[export](tmp_path, patients, chance)
    cases = hilum.assemble(**given, label="deceased", window=WINDOW, horizon=HORIZON).cases
    expected = brute_force(patients)
    times = pd.to_datetime(cases["index_time"], utc=True).dt.tz_localize(None)
    cases = cases.assign(index_time=times).sort_values(["patient_id", "index_time"])
    found = cases[list(expected[0])].astype(object).to_dict("records")
    assert [
        {name: None if pd.isna(cell) or cell == "" else cell for name, cell in case.items()}
        for case in found
    ] == expected
    assert {name for name in cases if not name.startswith("follow_up")} == set(expected[0])
