"""The attentions against the paper's equations, written out over a dense adjacency matrix."""

import numpy as np
import pytest
import torch
from scipy.special import softmax

from hilum.methods.kg_attention.knowledge import Knowledge, Reached
from hilum.methods.kg_attention.settings import Architecture

SHAPES = {"xray": [4, 5], "ct": [3, 5], "ultrasound": [2, 5], "text": [4, 7]}
KINDS = list(SHAPES)
PATHS = {
    "XR-T-XR": ("xray", "xray"),
    "XR-T-CT": ("xray", "ct"),
    "CT-T-CT": ("ct", "ct"),
    "CT-T-UL": ("ct", "ultrasound"),
    "UL-T-UL": ("ultrasound", "ultrasound"),
    "UL-T-XR": ("ultrasound", "xray"),
}
CASES, HEADS, WIDTH = 16, 2, 6


class SmallGraph:
    """A case for each of the 16 subsets of the inputs, and all nodes in one matrix."""

    def __init__(self, **changes):
        torch.manual_seed(0)
        random = np.random.default_rng(0)
        settings = Architecture(embedding_size=WIDTH, heads=HEADS, q=4, **changes)
        self.module = Knowledge(SHAPES, settings).double().eval().requires_grad_(False)
        self.module.no_text.normal_()
        self.has = {kind: np.arange(CASES) >> bit & 1 == 1 for bit, kind in enumerate(KINDS)}
        own = {k: random.normal(size=(CASES, SHAPES[k][1])) * self.has[k][:, None] for k in KINDS}
        self.reached = np.array(
            [
                [random.permutation([-1, -1, *range(SHAPES[kind][0])])[:2] for kind in KINDS[:3]]
                for _ in range(CASES)
            ]
        )
        self.reached[0], self.reached[1, 1:] = -1, -1
        self.arguments = (
            [torch.tensor(own[kind]) for kind in KINDS],
            Reached(torch.tensor(self.reached)),
        )

        self.names, rows = [], []
        for kind, node_type in self.module.types.items():
            node_type.pooled[1:].normal_()
            projection = node_type.projection.weight.numpy()
            for case in range(CASES):
                self.names.append((kind, "case", case))
                lacks_text = kind == "text" and not self.has[kind][case]
                rows.append(self.module.no_text if lacks_text else projection @ own[kind][case])
            for pool, features in enumerate(node_type.pooled[1:].numpy()):
                self.names.append((kind, "pool", pool))
                rows.append(projection @ features)
        self.h = np.stack(rows)

    def adjacency(self, case, kinds):
        """The row of the case's own images of these kinds, and of the pools that it reaches."""
        return np.array(
            [
                kind in kinds
                and (
                    number in self.reached[case, KINDS.index(kind)]
                    if owner == "pool"
                    else number == case and self.has[kind][case]
                )
                for kind, owner, number in self.names
            ]
        )

    def aggregate(self, node, adjacent, path):
        """Eq. 1-2."""
        adjacent = adjacent | (np.arange(len(self.h)) == node)
        vectors, heads = self.module.single_level.vectors, []
        for head, h in enumerate(np.split(self.h, HEADS, axis=1)):
            e = np.zeros(len(h))
            if vectors is not None:
                pairs = np.hstack([np.tile(h[node], (len(h), 1)), h])
                e = pairs @ vectors[:, path, 0, head].numpy().ravel()
            alpha = softmax(np.where(adjacent, np.maximum(e, 0.2 * e), -np.inf))
            heads.append(alpha @ h)
        joined = np.concatenate(heads)
        return np.where(joined > 0, joined, np.expm1(joined))

    def per_path(self):
        f, live = np.zeros((CASES, 6, WIDTH)), np.zeros((CASES, 6), bool)
        for case in range(CASES):
            for path, (start, end) in enumerate(PATHS.values()):
                node = self.names.index((start if self.has[start][case] else "text", "case", case))
                adjacent = self.adjacency(case, [end])
                f[case, path] = self.aggregate(node, adjacent, path)
                live[case, path] = self.has[start][case] or adjacent.any()
        live[~live.any(axis=1)] = True
        return f, live


def path_weights(level, values, live):
    """The softmax over paths of the mean over nodes of v . tanh(W x + b)."""
    importance = np.zeros(6)
    if level.score is not None:
        first, _, last = level.score
        bias = 0 if first.bias is None else first.bias.numpy()
        scores = np.tanh(values @ first.weight.numpy().T + bias) @ last.weight.numpy()[0]
        importance = np.array([scores[live[:, path], path].mean() for path in range(6)])
    return softmax(np.where(live, importance, -np.inf), axis=1)


def test_there_are_four_types_and_six_meta_paths():
    module = SmallGraph().module
    assert (list(module.types), module.paths) == (KINDS, PATHS)


@pytest.mark.parametrize("learned", [True, False])
def test_single_level_attention(learned):
    graph = SmallGraph(single_level=learned)
    embedded, live = graph.module.per_path(*graph.arguments)
    expected, expected_live = graph.per_path()
    assert (graph.module.single_level.vectors is not None) == learned
    np.testing.assert_allclose(embedded, expected, atol=1e-6)
    np.testing.assert_array_equal(live, expected_live)
    assert not expected_live.all()


@pytest.mark.parametrize(("multiple", "cross"), [(True, True), (False, True), (True, False)])
def test_multiple_level_and_cross_level_attention(multiple, cross):
    graph = SmallGraph(multiple_level=multiple, cross_level=cross)
    fusion = graph.module.fusion
    f, live = graph.per_path()
    beta = path_weights(fusion.multiple_level, f, live)
    m = np.einsum("cp,cpw->cw", beta, f)[:, None]
    delta = path_weights(fusion.cross_level, np.dstack([f, m.repeat(6, axis=1)]), live)
    expected = np.einsum("cp,cpw->cw", delta, np.tanh(f + m))

    fusion.freeze(*graph.module.per_path(*graph.arguments))
    knowledge, weights = graph.module(*graph.arguments)
    found_beta = fusion.multiple_level(torch.tensor(f), torch.tensor(live))
    np.testing.assert_allclose(found_beta, beta, atol=1e-6)
    np.testing.assert_allclose(weights, delta, atol=1e-6)
    np.testing.assert_allclose(knowledge, expected, atol=1e-6)
    assert (np.ptp(beta[-1]) > 0, np.ptp(delta[-1]) > 0) == (multiple, cross)

    nodes, reached = graph.arguments
    alone, _ = graph.module([own[5:6] for own in nodes], Reached(reached.neighbours[5:6]))
    np.testing.assert_allclose(alone[0], expected[5], atol=1e-6)


@pytest.mark.parametrize("kind", ["gcn", "gat"])
def test_gcn_and_gat_read_one_neighbourhood(kind):
    graph = SmallGraph(knowledge=kind)
    texts = [graph.names.index(("text", "case", case)) for case in range(CASES)]
    expected = [
        graph.aggregate(node, graph.adjacency(case, KINDS[:3]), 0)
        for case, node in enumerate(texts)
    ]
    assert (graph.module.single_level.vectors is None) == (kind == "gcn")
    np.testing.assert_allclose(graph.module(*graph.arguments)[0], expected, atol=1e-6)
