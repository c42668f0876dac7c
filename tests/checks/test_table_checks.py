import itertools
import math
from pathlib import Path

import numpy as np
import pytest
from checks.planted import audit, cohort_of, kinds, notes_with, objects, raised

from hilum.checks.probe import Probe
from hilum.prepare.separation import fisher_tail

LABELS = np.arange(120) % 2
seeds = pytest.mark.parametrize("seed", range(4))


@seeds
@pytest.mark.parametrize("said", ["Known COVID-19.", "Throat swab was positive."])
def test_notes_that_state_the_label(seed, said):
    random = np.random.default_rng(seed)
    notes = notes_with(np.where(LABELS & (random.random(120) < 0.4), said, ""), random)
    result = audit(cohort_of(LABELS, texts={"notes": notes}))
    finding = raised(result)[0]
    assert kinds(result) == {"label-in-text"}
    assert finding.severity == "warning"
    assert finding.evidence["words"][0] in said
    assert finding.evidence["words"][0] in finding.evidence["quotes"][0]
    assert finding.evidence["words"][0] not in finding.public_message
    assert not raised(audit(cohort_of(random.permutation(LABELS), texts={"notes": notes})))


def test_unmasked_notes_are_still_checked():
    notes = notes_with(np.where(LABELS, "Given zorblax.", "Given water."), np.random.default_rng(0))
    finding = raised(audit(cohort_of(LABELS, texts={"notes": notes}), mask=False))[0]
    assert finding.severity == "error"
    assert "zorblax" in finding.evidence["words"]
    assert "--no-mask" in finding.remedy


@seeds
def test_a_column_that_gives_the_label(seed):
    categories = {"ward": objects(np.where(LABELS, "red", "green"))}
    (finding,) = raised(audit(cohort_of(LABELS, categories=categories)))
    assert (finding.kind, finding.severity, finding.effect) == ("label-in-column", "error", 1)
    (kept,) = raised(audit(cohort_of(LABELS, categories=categories), keep=("ward",)))
    assert kept.severity == "warning"
    shuffled = np.random.default_rng(seed).permutation(LABELS)
    assert not raised(audit(cohort_of(shuffled, categories=categories)))


@seeds
def test_a_site_that_predicts_the_label(seed):
    random = np.random.default_rng(seed)
    sites = objects(np.where(LABELS ^ (random.random(120) < 0.15), "Aston", "Barton"))
    (finding,) = raised(audit(cohort_of(LABELS, sites=sites), seed))
    assert (finding.kind, finding.columns) == ("site-confounding", ["site"])
    assert not raised(audit(cohort_of(random.permutation(LABELS), sites=sites), seed))


def test_a_class_from_one_site_is_named_but_the_site_stays_private():
    sites = objects(np.where(LABELS | (np.arange(120) > 30), "Aston", "Barton"))
    (finding,) = raised(audit(cohort_of(LABELS, sites=sites)))
    assert "COVID-19 comes from Aston" in finding.message
    assert "Aston" not in finding.public_message


def test_two_sexes_and_a_changing_label():
    groups = np.arange(120) // 2
    sexes = objects(["f", "female", "m", "", "m", "f", *["m"] * 114])
    labels = np.concatenate([[0, 1], groups[2:] % 2])
    conflict, change = audit(cohort_of(labels, groups=groups, categories={"Sex": sexes})).findings
    assert (conflict.kind, conflict.evidence["rows"]) == ("id-conflict", [6, 7])
    assert "P0004" in conflict.message
    assert "P0004" not in conflict.public_message
    assert (change.kind, change.severity, change.effect) == ("label-changes", "note", 1)


def test_file_names_that_give_the_label():
    names = objects(Path(f"{('well', 'sick')[label]}_{n}.png") for n, label in enumerate(LABELS))
    (finding,) = audit(cohort_of(LABELS, images={"image": names})).findings
    assert finding.kind == "label-in-file-name"
    assert "sick" not in finding.public_message
    assert not audit(cohort_of(np.sort(LABELS), images={"image": names})).findings


@pytest.mark.parametrize(
    ("sizes", "kind", "severity"),
    [
        ([30], "one-class", "error"),
        ([30, 4], "small-class", "error"),
        ([30, 30, 4], "small-class", "warning"),
        ([30, 8], "small-class", "note"),
    ],
)
def test_class_sizes(sizes, kind, severity):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    random = np.random.default_rng(0)
    cohort = cohort_of(
        labels,
        classes=("a", "b", "c")[: len(sizes)],
        texts={"notes": notes_with([""] * len(labels), random)},
        numbers={"age": random.normal(size=len(labels))},
        categories={"view": objects(random.choice(["ap", "pa"], len(labels)))},
        sites=objects(random.choice(["x", "y"], len(labels))),
    )
    (finding,) = audit(cohort).findings
    assert (finding.kind, finding.severity) == (kind, severity)


def test_fisher_tail_counts_every_draw():
    draws = itertools.combinations(range(12), 6)
    as_extreme = sum(sum(case < 5 for case in draw) >= 4 for draw in draws)
    expected = as_extreme / math.comb(12, 6)
    assert fisher_tail(np.array([4, 2]), np.array([5, 7])) == pytest.approx(expected)


def test_a_features_auroc_counts_pairs_and_ties():
    values = np.random.default_rng(0).integers(0, 4, 120) + 2 * LABELS
    probe = Probe(LABELS, np.arange(120), np.ones(120, bool), seed=0)
    expected = (np.sign(values[LABELS == 1, None] - values[LABELS == 0]).mean() + 1) / 2
    assert probe.each(values[probe.cases], alpha=0.01) == pytest.approx([expected])
