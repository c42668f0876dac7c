"""What the graph adds to a case: triples, and the class shares of nodes."""

from dataclasses import replace

import numpy as np
import pytest
from training.planted import cells, cohort_of, fit_and_score, planted

from hilum.methods.inputs import Inputs
from hilum.methods.kg_attention import METHOD
from hilum.methods.kg_attention.class_shares import Membership
from hilum.methods.kg_attention.graph import NO_NODE
from hilum.methods.kg_attention.triples import Triples


def paired_symptoms(count=480):
    """No weighing of words tells the label, but cases with like notes share it."""
    first, second = np.random.default_rng(0).integers(4, size=(2, count))
    words = np.array(
        [["cough", "wheeze", "rash", "pain"], ["fever", "chills", "nausea", "fatigue"]]
    )
    notes = cells(map(" ".join, zip(words[0, first], words[1, second], strict=True)))
    return Inputs(cohort_of(count, texts={"notes": notes})), ((first + second) % 4 < 2).astype(int)


def test_only_the_graph_learns_what_neighbours_share():
    assert fit_and_score(METHOD, *paired_symptoms())[1] > 0.95
    assert fit_and_score(METHOD, *paired_symptoms(), **METHOD.ablations["no-knowledge"])[1] < 0.8


def test_only_the_triples_learn_a_field():
    inputs, labels = planted("crp", images=())
    assert fit_and_score(METHOD, inputs, labels)[1] > 0.8
    assert fit_and_score(METHOD, inputs, labels, **METHOD.ablations["no-triples"])[1] < 0.7


def test_a_tail_is_a_bin_a_level_or_an_assertion_that_five_patients_have():
    cohort = cohort_of(
        12,
        numbers={"pulse": np.array([60] * 5 + [100] * 5 + [80, np.nan])},
        categories={"ward": cells("a" * 6 + "b" * 5 + "c")},
        texts={
            "notes": cells(["No effusion."] * 5 + ["Effusion."] * 5 + ["Possible effusion.", ""])
        },
    )
    triples = Triples.fit(Inputs(cohort), ["notes"])
    assert (triples.findings, triples.sizes) == (["effusion"], [5, 2, 3])
    assert triples.tails(Inputs(cohort)).T.tolist() == [
        [0] * 5 + [4] * 5 + [NO_NODE] * 2,
        [0] * 6 + [1] * 5 + [NO_NODE],
        [2] * 5 + [0] * 5 + [NO_NODE] * 2,
    ]


def test_shares_are_shrunk_by_how_much_the_nodes_differ():
    labels, place = np.arange(40) % 2, np.arange(40)
    nodes = np.column_stack([labels, place // 20])
    telling, silent = Membership(nodes, 2, labels, place, 2).stored()
    between = (40 - 2) / 40
    kept = 20 * between / (20 * between + 1)
    np.testing.assert_allclose(telling, [[kept, -kept], [-kept, kept], [0, 0]], rtol=1e-6)
    assert not silent.any()


@pytest.mark.parametrize("patient", [0, 17, 55])
def test_no_training_case_is_given_a_share_that_its_own_patient_moves(patient):
    groups = np.repeat(np.arange(60), 2)
    nodes, learning = (groups % 4)[:, None], np.flatnonzero(groups < 50)
    whole = Membership(nodes, 4, groups % 2, groups, 2)
    own = groups == patient
    moved = replace(whole, nodes=np.where(own[:, None], (nodes + 1) % 4, nodes))
    before, after = (each.out_of_fold(nodes, learning) for each in (whole, moved))
    np.testing.assert_array_equal(before[own], after[own])
    assert before[own].all()
    assert np.array_equal(before, after) == (patient >= 50)
