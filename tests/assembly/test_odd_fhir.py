"""Damaged resources are counted, and change nothing else."""

import json
import random

import pytest
from assembly.making import column, statuses
from assembly.test_fhir import EARLY, concept, document, encoded, join, observation, resource

JUNK = (
    *(None, True, -1, 10**400, float("nan"), "", "x", "\ud800", [], {}, [[]], ["a"], {"a": 1}),
    *("0001-01-01", "2020-02-30", "2020-03-10T12:00:00+99:99", "Bundle"),
)
RESOURCES = [
    observation("ldh", 5, id="1", issued=EARLY, status="final"),
    observation("ldh", 6),
    observation("bp", component=[{"code": concept("systolic"), "valueString": "<90 mmHg"}]),
    resource("Condition", code=concept("flu"), recordedDate=EARLY, onsetPeriod={"start": EARLY}),
    document(EARLY, contentType="text/html; charset=utf-8", data=encoded("<p>Cough</p>")),
    resource("DiagnosticReport", issued=EARLY, conclusion="Ok", contained=[observation("na", 1)]),
]


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def damaged(chance):
    copy = json.loads(json.dumps(chance.choice(RESOURCES)))
    holder, key = chance.choice(list(slots(copy)))
    holder[key] = chance.choice(JUNK)
    return copy


def test_every_damaged_line_is_listed_and_a_sound_one_is_still_used(tmp_path):
    chance = random.Random(0)
    lines = [
        item for item in (damaged(chance) for _ in range(1500)) if "Bundle" not in item.values()
    ]
    assembly = join(tmp_path, [observation("crp", 5), *lines])
    assert column(assembly, "crp") == [5]
    listed = {place.partition("#")[0] for place in assembly.records["record"]}
    assert listed >= {f"export.ndjson:{number + 3}" for number in range(len(lines))}


def test_a_bundle_whose_one_entry_is_no_list_is_read(tmp_path):
    bundle = {"resourceType": "Bundle", "entry": {"resource": observation("crp", 5)}}
    assert column(join(tmp_path, [bundle]), "crp") == [5]


def test_endless_nesting_is_damage(tmp_path):
    nested = "[" * 500 + json.dumps(observation("crp", 5)) + "]" * 500
    assert statuses(join(tmp_path, [nested]))[1:] == ["unreadable"]


def test_a_condition_without_a_name_is_no_outcome(tmp_path):
    nameless = resource("Condition", code={}, recordedDate=EARLY)
    assert column(join(tmp_path, [nameless, observation("crp", 5)]), "crp") == [5]


@pytest.mark.filterwarnings("error")
def test_xhtml_is_read_without_a_warning(tmp_path):
    page = encoded("<?xml version='1.0'?><div>Cough</div>")
    assembly = join(tmp_path, [document(EARLY, contentType="text/html", data=page)])
    assert column(assembly, "notes") == ["Cough"]
