"""Building the graph from pooled nodes, so that it holds nothing about one patient.

Patients are sorted so that similar ones are adjacent. Those who have an input are then
split into runs, and a run's mean is a node. Each patient is in exactly one node of each type that
they have: nodes that overlapped, or that left one patient out, could be subtracted.
"""

import numpy as np

from hilum.methods.kg_attention.graph import NO_NODE, Graph
from hilum.methods.kg_attention.meta_paths import TEXT
from hilum.methods.kg_attention.scale import unit
from hilum.privacy import MIN_PATIENTS, enough_patients

POWER_STEPS = 3


def pooled_graph(
    cases: dict[str, np.ndarray], groups: np.ndarray, pool_size: int, max_pools: int, reach: int
) -> tuple[Graph, dict[str, np.ndarray]]:
    """The graph over `Features.nodes`, and by type the node that each case's patient is in."""
    patients, patient_of = np.unique(groups, return_inverse=True)
    size = max(pool_size, MIN_PATIENTS, -(-len(patients) // max_pools))
    vectors = {
        kind: _mean_directions(rows, patient_of, len(patients)) for kind, rows in cases.items()
    }
    has = {kind: np.count_nonzero(rows, axis=1) > 0 for kind, rows in vectors.items()}

    order, placed = [], np.zeros(len(patients), bool)
    for kind in dict.fromkeys([TEXT, *cases]):
        order += _bisection_order(vectors[kind], np.flatnonzero(has[kind] & ~placed), size)
        placed |= has[kind]

    nodes, node_of = {}, {}
    for kind in cases:
        members = np.fromiter((patient for patient in order if has[kind][patient]), np.intp)
        count = max(len(members) // size, 1) if enough_patients(members) else 0
        node_of[kind] = np.full(len(patients), NO_NODE)
        node_of[kind][members] = np.minimum(np.arange(len(members)) // size, count - 1)
        nodes[kind] = _mean_directions(vectors[kind], node_of[kind], count)
    links = {
        kind: {other: _links(node_of[kind], node_of[other]) for other in cases} for kind in cases
    }
    graph = Graph(nodes=nodes, links=links, reach=reach)
    return graph, {kind: node[patient_of] for kind, node in node_of.items()}


def _mean_directions(rows: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    """[count, width]: the mean of each owner's rows, L2-normalised."""
    sums = np.zeros((count, rows.shape[1]), np.float32)
    for row, owner in zip(rows, owners, strict=True):
        if owner != NO_NODE:
            sums[owner] += row
    return unit(sums)


def _bisection_order(vectors: np.ndarray, members: np.ndarray, size: int) -> list[int]:
    """`members`, bisected recursively on the first principal component, at multiples of `size`."""
    if len(members) < 2 * size:
        return members.tolist()
    members = members[np.argsort(_first_component(vectors[members]), kind="stable")]
    halves = np.split(members, [len(members) // size // 2 * size])
    return [member for half in halves for member in _bisection_order(vectors, half, size)]


def _first_component(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=0)
    places = centred @ centred[np.einsum("ij,ij->i", centred, centred).argmax()]
    for _ in range(POWER_STEPS):
        places = centred @ unit(places @ centred)
    return places


def _links(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """For each start node, the end node that holds most of its patients, or `NO_NODE`."""
    shared = np.zeros((starts.max() + 1, ends.max() + 2), int)
    both = (starts != NO_NODE) & (ends != NO_NODE)
    np.add.at(shared, (starts[both], ends[both] + 1), 1)
    return shared.argmax(axis=1) - 1
