"""What `train` and `explain` show of HoFN's record branch, on simulated tables."""

import numpy as np
import pandas as pd
import pytest

import hilum
from hilum.validation.recurring import recurring

TITLE = "Most frequent interactions"


def flags(signal):
    """Eight yes-or-no fields. The label is the parity of those in `signal`, or else chance."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 2, (200, 8)), columns=list("abcdefgh"))
    label = table[list(signal)].sum(axis=1) % 2 if signal else random.integers(0, 2, len(table))
    table = table.replace({0: "left", 1: "right"})
    return table.assign(label=np.where(label, "ill", "well"), patient_id=table.index)


def trained(table):
    return hilum.train(table, "label", method="hofn", folds=4, repeats=1, settings={"epochs": 4})


@pytest.fixture(scope="module")
def parity():
    return trained(flags("acf"))


def test_a_planted_interaction_is_reported_and_none_is_where_the_label_is_chance(parity):
    rows = parity["tables"][TITLE]
    assert (rows[0]["fields"], rows[0]["folds"]) == ("a × c × f", "4 of 4")
    assert {row["fields"] for row in rows} == {"a × c × f"}
    assert TITLE in parity.report()
    assert trained(flags(""))["tables"][TITLE] == []


def test_a_row_needs_four_folds_of_five_and_never_fewer_than_two():
    def found(*names):
        return {TITLE: [{"fields": name, "patients": len(names)} for name in names]}

    folds = [found("a", "b", "c")] * 3 + [found("a", "c"), found("c")]
    assert recurring(found("a", "b"), folds) == {
        TITLE: [{"fields": "a", "patients": 2, "folds": "4 of 5"}]
    }
    assert recurring(found("a"), [found("a")]) == {TITLE: []}


def test_gradient_times_input_equals_withholding_where_the_network_is_linear_in_each_field(parity):
    explanation = hilum.explain(parity.model, flags("acf"), row=1)
    rows = explanation["fields"]
    assert {row["name"] for row in rows[:3]} == set("acf")
    for row in rows:
        assert row["gradient_times_input"] == pytest.approx(row["evidence"], abs=1e-3)
    assert "Gradient × input" in explanation.report()
