from dataclasses import replace

import numpy as np
import pytest
from checks.planted import raised

from hilum.checks.run import audit_cohort
from hilum.cohort.load import read_training
from hilum.cohort.options import TableOptions
from hilum.features.image_store import ImageStore
from hilum.prepare.preparation import Preparation, Rules
from hilum.tasks.classes import as_labels


def read(table, label, **options):
    return read_training(table, TableOptions(label=label, **options), strict=False).cohort


def audit(cohort, seed=0):
    return audit_cohort(cohort, ImageStore(keep_pixels=True), Rules(), seed)


def told(result, words):
    return any(words in finding.message for finding in raised(result))


def test_cohen_diagnosis(data):
    result = audit(read(data / "cohen/diagnosis.csv", "diagnosis"))
    found = {finding.kind for finding in raised(result)}
    assert found >= {"label-in-text", "site-confounding", "duplicate-images", "image-shortcut"}
    assert "label-in-column" not in found


@pytest.mark.parametrize(
    ("table", "label", "leaking"),
    [
        ("cohen/metadata.csv", "finding", {"RT_PCR_positive", "survival"}),
        (
            "ictcf/patients_wide_raw.csv",
            "Morbidity",
            {"SARS-CoV-2 nucleic acids", "CT", "Mortality"},
        ),
        ("ictcf/severity.csv", "Morbidity", set()),
    ],
)
def test_leaking_columns(data, table, label, leaking):
    cohort = read(data / table, label, images=data / "cohen/images")
    assert set(Preparation.fit(cohort, Rules()).dropped) == leaking


def test_the_border_and_the_sources_of_pocus(data):
    cohort = read(data / "pocus/cases.csv", "label")
    result = audit(cohort.take(np.arange(0, len(cohort), 4)))
    assert result.blanking
    assert told(result, "The site alone")


def test_the_contrast_of_nih_and_nothing_under_random_labels(data):
    cohort = read(data / "nih/cases.csv", "label")
    cohort = cohort.take(np.arange(0, len(cohort), 3))
    assert told(audit(cohort), "contrast")
    for seed, dealt_to in enumerate([cohort.groups, np.arange(len(cohort))] * 2):
        labels = np.random.default_rng(seed).integers(2, size=dealt_to.max() + 1)[dealt_to]
        assert not raised(audit(replace(cohort, labels=as_labels(labels)), seed))
