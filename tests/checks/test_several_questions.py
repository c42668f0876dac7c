"""The audit of a task with several findings."""

from dataclasses import replace

import numpy as np
from checks.planted import audit, cohort_of, objects, raised

from hilum.prepare.preparation import Preparation, Rules
from hilum.tasks.multilabel import Multilabel

CASES = np.arange(600)
COMMON, OTHER, RARE = CASES % 2, CASES // 2 % 2, CASES % 40 == 0
NOISE = np.random.default_rng(0).normal(size=600)


def with_findings(findings, **changes):
    cohort = cohort_of(COMMON, **changes)
    task = Multilabel(label="findings", findings=tuple(findings))
    return replace(
        cohort,
        schema=cohort.schema.model_copy(update={"task": task}),
        labels=np.stack(list(findings.values()), axis=1).astype(float),
    )


def test_a_rare_finding_drops_only_the_column_that_is_that_finding():
    numbers = {"age": NOISE + 10 * RARE, "dose": NOISE + 10 * COMMON, "Hernia": RARE * 1.0}
    cohort = with_findings({"edema": COMMON, "mass": OTHER, "hernia": RARE}, numbers=numbers)
    result = audit(cohort)
    assert result.preparation == Preparation.fit(cohort, Rules())
    assert set(result.preparation.dropped) == {"dose", "Hernia"}
    remedies = {each.columns[0]: each.remedy.split(",")[0] for each in raised(result)}
    assert remedies.keys() == numbers.keys()
    assert remedies["age"] == "It stays"


def test_a_column_that_gives_most_findings_away_goes_however_rare_they_are():
    findings = {"edema": COMMON, "mass": RARE, "hernia": RARE}
    cohort = with_findings(findings, numbers={"age": NOISE + 10 * RARE})
    assert set(Preparation.fit(cohort, Rules()).dropped) == {"age"}


def test_what_several_findings_share_is_said_once():
    findings = {"edema": COMMON, "mass": COMMON, "nodule": COMMON, "other": OTHER}
    sites = objects(np.where(COMMON ^ (CASES < 60), "north", "south"))
    result = audit(with_findings(findings, sites=sites, numbers={"death": NOISE}))
    assert sorted(each.kind for each in result.findings) == ["label-in-column", "site-confounding"]
    assert any("Also for 'mass', 'nodule'" in each.message for each in result.findings)


def test_tiny_findings_and_unknown_labels_raise_nothing():
    unknown = NOISE > 0.5
    findings = {"edema": np.where(unknown, np.nan, CASES // 3 % 2), "a": CASES < 3, "b": CASES < 0}
    numbers = {"asked": np.where(unknown, np.nan, NOISE), "flag": unknown * 1.0}
    assert audit(with_findings(findings, numbers=numbers, groups=CASES // 3)).findings == []
