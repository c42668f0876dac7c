"""Near neighbours among unit vectors, through random trees: no comparison of all pairs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hilum.checks.fingerprint import OUTLINE

TREES = 10
LEAF = 64
CROWD = 8
_LEAVES_AT_ONCE = 16


@dataclass(frozen=True)
class Neighbours:
    pairs: np.ndarray
    """[pairs, 2], each pair once."""
    distances: np.ndarray
    crowding: np.ndarray
    """Per vector, the distance to the `CROWD`th nearest that was seen."""


def close_pairs(vectors: np.ndarray, within: float) -> Neighbours:
    """Each vector meets those that share a leaf with it, and keeps its `CROWD` nearest there."""
    random = np.random.default_rng(0)
    vectors = vectors.astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    # Distances from small differences stay exact in float32 when every picture shares a template.
    vectors -= vectors.mean(axis=0)
    lengths = np.einsum("nd,nd->n", vectors, vectors)
    crowding = np.full(len(vectors), np.inf, np.float32)
    pairs, distances = [], []
    for _ in range(TREES if len(vectors) > LEAF else 1):
        for leaves in _leaves(vectors[:, :OUTLINE], random):
            squared = _squared_distances(vectors[leaves], lengths[leaves])
            limit = np.full(leaves.shape, within**2, np.float32)
            if leaves.shape[1] > CROWD:
                crowd = np.sort(squared, axis=2)[:, :, CROWD - 1]
                crowding[leaves] = np.minimum(crowding[leaves], crowd)
                limit = np.minimum(limit, crowd)
            leaf, one, other = np.nonzero(squared <= limit[:, :, None])
            pairs.append(np.stack([leaves[leaf, one], leaves[leaf, other]], axis=1))
            distances.append(squared[leaf, one, other])
    found = np.sort(np.concatenate(pairs), axis=1)
    _, first = np.unique(found[:, 0] * len(vectors) + found[:, 1], return_index=True)
    return Neighbours(found[first], np.sqrt(np.concatenate(distances)[first]), np.sqrt(crowding))


def components(count: int, pairs: np.ndarray) -> np.ndarray:
    """A number for each of `count` items, the same for those that `pairs` connect."""
    graph = coo_array((np.ones(len(pairs)), pairs.T), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(int)


def _squared_distances(members: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    squared = lengths[:, :, None] + lengths[:, None, :] - 2 * members @ members.transpose(0, 2, 1)
    itself = np.arange(members.shape[1])
    squared[:, itself, itself] = np.inf
    return np.maximum(squared, 0)


def _leaves(coarse: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Batches of [leaves, members]. Halving at the median keeps them even in size."""
    depth = max(0, int(np.ceil(np.log2(len(coarse) / LEAF))))
    heights = random.standard_normal((depth, coarse.shape[1]), np.float32) @ coarse.T
    nodes = [np.arange(len(coarse))[None]]
    for height in heights:
        halves: dict[int, list[np.ndarray]] = {}
        for alike in nodes:
            middle = alike.shape[1] // 2
            parted = np.take_along_axis(alike, height[alike].argpartition(middle, axis=1), axis=1)
            for half in parted[:, :middle], parted[:, middle:]:
                halves.setdefault(half.shape[1], []).append(half)
        nodes = [np.concatenate(same_size) for same_size in halves.values()]
    for alike in nodes:
        for start in range(0, len(alike), _LEAVES_AT_ONCE):
            yield alike[start : start + _LEAVES_AT_ONCE]
