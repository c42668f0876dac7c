"""Synthea's published OMOP and FHIR records, against a join written out by hand."""

import json
from datetime import datetime, timedelta

import pandas as pd

import hilum

YEAR, DAY = timedelta(days=365), timedelta(days=1)


def by_case(made, name):
    cases = made.cases
    keys = zip(cases["patient_id"], map(datetime.fromisoformat, cases["index_time"]), strict=True)
    return {k: v for k, v in zip(keys, cases[name], strict=True) if pd.notna(v) and v != ""}


def test_omop(data):
    folder = data / "records/omop"
    made = hilum.assemble(omop=folder, label="death", window=YEAR, horizon=YEAR)

    def read(name, *fields):
        rows = pd.read_csv(folder / f"{name}.csv", parse_dates=[fields[0]])
        return list(rows[["person_id", *fields]].astype({"person_id": str}).itertuples(index=False))

    deaths = dict(read("DEATH", "death_date"))
    ends = dict(read("OBSERVATION_PERIOD", "observation_period_end_date"))
    results = read("MEASUREMENT", "measurement_date", "measurement_concept_id", "value_as_number")
    weights = [(id_, day, value) for id_, day, concept, value in results if concept == 3025315]
    expected, labels = {}, {}
    for id_, start in set(read("VISIT_OCCURRENCE", "visit_start_date")):
        if id_ in deaths and deaths[id_] < start:
            continue
        # A record counts from the end of its day, and a visit from the start.
        seen = [(day, v) for own, day, v in weights if own == id_ and start - YEAR <= day < start]
        if seen:
            expected[id_, start] = max(seen, key=lambda pair: pair[0])[1]
        if id_ in deaths:
            labels[id_, start] = "1" if deaths[id_] < start + YEAR else "0"
        elif ends[id_] >= start + YEAR:
            labels[id_, start] = "0"
    assert len(expected) > 500
    assert by_case(made, "Body weight") == expected
    assert by_case(made, "death") == labels


def test_fhir(data):
    folder = data / "records/fhir"
    made = hilum.assemble(fhir=folder, at="Encounter", after=DAY, window=YEAR)
    expected = {}
    for path in folder.iterdir():
        resources = [entry["resource"] for entry in json.loads(path.read_bytes())["entry"]]
        weights = [
            (
                *map(datetime.fromisoformat, (r["effectiveDateTime"], r["issued"])),
                r["valueQuantity"],
            )
            for r in resources
            if r["resourceType"] == "Observation" and r["code"]["coding"][0]["code"] == "29463-7"
        ]
        for visit in (r for r in resources if r["resourceType"] == "Encounter"):
            index = datetime.fromisoformat(visit["period"]["start"]) + DAY
            seen = [
                (t, q["value"]) for t, issued, q in weights if index - YEAR <= t <= issued <= index
            ]
            if seen:
                expected[resources[0]["id"], index] = max(seen)[1]
    assert len(expected) > 10
    assert by_case(made, "Body Weight") == expected
