import numpy as np
import pytest

from hilum.methods.kg_attention.graph import NO_NODE
from hilum.methods.kg_attention.pooling import pooled_graph
from hilum.methods.kg_attention.scale import unit
from hilum.runtime.torch_runner import build_module


def random_cases(seed, patients=60, shares=(0.9, 0.3, 0.8)):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(patients), random.integers(1, 4, patients))
    cases = {
        kind: unit(random.normal(size=(len(groups), 9))).astype("f4")
        * (random.random(patients) < share)[groups, None]
        for kind, share in zip(("xray", "ct", "text"), shares, strict=True)
    }
    return cases, groups


@pytest.mark.parametrize("seed", range(12))
def test_each_patient_is_in_one_node_of_at_least_five(seed):
    cases, groups = random_cases(seed, patients=5 + 7 * seed)
    graph, node_of = pooled_graph(cases, groups, pool_size=5, max_pools=10, reach=3)
    for kind, rows in cases.items():
        holders = set(groups[rows.any(axis=1)])
        members = [set(groups[node_of[kind] == node]) for node in range(len(graph.nodes[kind]))]
        assert len(members) <= 10
        assert sorted(p for pool in members for p in pool) == sorted(holders) * (len(holders) >= 5)
        for node, patients in zip(graph.nodes[kind], members, strict=True):
            assert len(patients) >= 5
            mean = sum(unit(rows[groups == patient].sum(axis=0)) for patient in patients)
            np.testing.assert_allclose(node, unit(mean), atol=1e-5)


def test_like_patients_share_a_node():
    random = np.random.default_rng(0)
    cluster = random.permutation(np.arange(40) % 2)
    texts = unit(np.eye(8)[cluster] + random.normal(0, 0.05, (40, 8))).astype("f4")
    _, node_of = pooled_graph({"text": texts}, np.arange(40), 5, 100, 3)
    assert [len(set(cluster[node_of["text"] == node])) for node in range(8)] == [1] * 8


def test_a_case_goes_through_its_nearest_texts_else_by_its_image():
    cases, groups = random_cases(0, shares=(1, 1, 1))
    graph, node_of = pooled_graph(cases, groups, 5, 100, 3)
    new, _ = random_cases(1, patients=20, shares=(1, 0, 0.5))
    found = graph.neighbours(new)
    assert {bool(text.any()) for text in new["text"]} == {True, False}
    for case in range(len(found)):
        by = "text" if new["text"][case].any() else "xray"
        nearest = np.argsort(-graph.nodes[by] @ new[by][case])[:3]
        for place, end in enumerate(["xray", "ct"]):
            expected = [node_of[end][node_of[by] == node][0] for node in nearest]
            assert found[case, place].tolist() == expected


def test_a_case_with_nothing_has_no_neighbour():
    graph, _ = pooled_graph(*random_cases(0), 5, 100, 3)
    assert (graph.neighbours(random_cases(1, shares=(0, 0, 0))[0]) == NO_NODE).all()


def test_a_training_case_reaches_no_node_twice_and_never_its_own():
    cases, groups = random_cases(0)
    graph, node_of = pooled_graph(cases, groups, 5, 100, 4)
    found = graph.neighbours(cases, barred=node_of)
    assert (found[:, 0] != NO_NODE).any(axis=1).mean() > 0.9
    for place, end in enumerate(graph.ends):
        for reached, own in zip(found[:, place], node_of[end], strict=True):
            nodes = reached[reached != NO_NODE].tolist()
            assert own not in nodes
            assert len(nodes) == len(set(nodes))


def test_permuted_labels_give_the_same_graph(fit, four_inputs):
    inputs, labels = four_inputs
    shuffled = np.random.default_rng(0).permutation(labels)
    first, second = (fit(inputs, given).predictor for given in (labels, shuffled))
    assert first.network.weights != second.network.weights
    np.testing.assert_equal(dict(first.graph), dict(second.graph))
    edges = [one.graph.neighbours(one.reader.read(inputs).nodes) for one in (first, second)]
    np.testing.assert_array_equal(*edges)


def test_a_fold_builds_its_graph_from_its_own_cases(fit, four_inputs):
    inputs, labels = four_inputs
    learned = inputs.cohort.groups % 3 > 0
    fold = inputs.take(learned)
    predictor = fit(fold, labels[learned]).predictor
    expected, _ = pooled_graph(predictor.reader.read(fold).nodes, fold.cohort.groups, 5, 128, 5)
    np.testing.assert_equal(dict(predictor.graph), dict(expected))
    for kind in predictor.graph.ends:
        trained_on = build_module(predictor.network).knowledge.types[kind].pooled[1:]
        np.testing.assert_array_equal(trained_on.cpu(), expected.nodes[kind])
