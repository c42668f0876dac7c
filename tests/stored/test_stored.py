"""Model folders that earlier releases wrote must open whole and predict the same.

When one of these tests fails, mend the code. The folders are never made again; see make.py.
"""

import json
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest

import hilum
from hilum.methods.registry import METHODS
from hilum.migrations import migrated
from hilum.model.export import in_float32, with_networks
from hilum.parts import SerialisationContext
from hilum.runtime.architectures import ARCHITECTURES, architecture_of
from hilum.storage import FORMAT_VERSION, MANIFEST

HERE = Path(__file__).parent
FOLDERS = [
    answers.parents[1] / answers.stem for answers in sorted(HERE.glob("format-*/predictions/*.csv"))
]
COMPANIONS = sorted(HERE.glob("format-*/*.private"))


def name_of(folder):
    return folder.relative_to(HERE).as_posix()


each_folder = pytest.mark.parametrize("folder", FOLDERS, ids=name_of)


def content_of(folder):
    manifest = json.loads((folder / MANIFEST).read_bytes())
    return migrated(manifest["content"], manifest["format_version"])


def answers_and_expected(model, folder):
    expected = folder.parent / "predictions" / f"{folder.name}.csv"
    return (
        model.predict(folder.parent / "cases.csv"),
        pd.read_csv(expected, dtype=str, keep_default_na=False),
    )


def numbers_in(answers, expected):
    return answers[expected.columns].select_dtypes("floating").columns


def gaps(answers, expected):
    numbers = numbers_in(answers, expected)
    wanted = expected[numbers].replace("", "nan").to_numpy(float)
    found = answers[numbers].to_numpy()
    np.testing.assert_array_equal(np.isnan(found), np.isnan(wanted))
    return np.abs(found - wanted)[~np.isnan(wanted)]


def assert_holds(found, stored, place=""):
    """`found` may have gained fields since."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert key in found, f"{place}.{key}"
            assert_holds(found[key], value, f"{place}.{key}")
    elif isinstance(stored, list):
        for one, value in zip(found, stored, strict=True):
            assert_holds(one, value, place)
    elif str(stored).startswith(("array-", "network-")):
        assert found.partition("-")[0] == stored.partition("-")[0], place
    else:
        assert found == stored, place


def test_every_method_has_a_folder_in_the_current_format():
    current = [folder for folder in FOLDERS if folder.parent.name == f"format-{FORMAT_VERSION}"]
    stored = {content_of(folder)["scorer"]["method"] for folder in current}
    assert stored == set(METHODS), "Run tests/stored/make.py."


def test_every_earlier_format_is_kept():
    formats = {f"format-{version}" for version in range(1, FORMAT_VERSION + 1)}
    assert {folder.parent.name for folder in FOLDERS} == formats
    assert {folder.parent.name for folder in COMPANIONS} == formats


@each_folder
def test_it_opens_whole(folder):
    assert_holds(
        hilum.load(folder).model_dump(mode="json", context=SerialisationContext()),
        content_of(folder),
    )


@each_folder
def test_it_names_no_python_path(folder):
    assert "hilum." not in hilum.load(folder).model_dump_json(context=SerialisationContext())


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_each_stored_name_leads_to_its_network(name):
    assert architecture_of(resolve_name(ARCHITECTURES[name])) == name


@each_folder
def test_it_predicts_the_same_in_full_precision(folder):
    answers, expected = answers_and_expected(with_networks(hilum.load(folder), in_float32), folder)
    assert gaps(answers, expected).max() < 1e-3
    if "prediction_set" in expected:  # Earlier releases could leave the answer out of its set.
        for each in (answers, expected):
            both = each["prediction"].fillna("") + "|" + each["prediction_set"]
            each["prediction_set"] = ["|".join(sorted(set(cell.split("|")))) for cell in both]
    for name in expected.columns.drop(numbers_in(answers, expected)):
        assert answers[name].fillna("").astype(str).tolist() == expected[name].tolist(), name


@each_folder
def test_it_predicts_alike_on_the_path_that_this_machine_chooses(folder):
    apart = gaps(*answers_and_expected(hilum.load(folder), folder))
    assert apart.mean() < 0.01
    assert apart.max() < 0.1


@pytest.mark.parametrize("private", COMPANIONS, ids=name_of)
def test_a_private_folder_still_knows_its_patients(private):
    evaluation = hilum.evaluate(private.with_suffix(""), private.parent / "cases.csv")
    assert evaluation["seen_in_training"]["patients_left_out"] == 2
