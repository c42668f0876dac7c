"""Near neighbours among unit vectors, through random trees: no comparison of all pairs."""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hilum.checks.fingerprint import OUTLINE
from hilum.features.rows import Rows, slices
from hilum.features.spill import DiskBackedArrays, disk_backed_zeros

TREES = 10
LEAF = 64
CROWD = 8
_LEAVES_AT_ONCE = 16
_PAIRS_PER_RUN = 2_000_000
_PAIR = np.dtype([("key", np.int64), ("squared", np.float32)])


class Neighbours:
    """Each vector meets those that share a leaf with it, and keeps its `CROWD` nearest there.

    The pairs are kept in sorted runs, on disk if they are many, and read a range at a time.
    """

    def __init__(self, vectors: Rows, within: float) -> None:
        self._count, self._runs = len(vectors), DiskBackedArrays()
        self.crowding = np.full(len(vectors), np.inf, np.float32)
        """Per vector, the distance to the `CROWD`th nearest that was seen."""
        waiting: list[np.ndarray] = []
        held = 0
        for found in self._search(_centred_units(vectors), within):
            if held > _PAIRS_PER_RUN:
                self._keep(waiting)
                waiting, held = [], 0
            waiting.append(found)
            held += len(found)
        self._keep(waiting)
        np.sqrt(self.crowding, out=self.crowding)

    def starting_in(self, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        """[pairs, 2] whose lower index is in this range, each once, and their distances."""
        runs = (self._runs[number] for number in range(len(self._runs)))
        bounds = start * self._count, stop * self._count
        found = _once([run[slice(*(bisect_left(run["key"], at) for at in bounds))] for run in runs])
        return np.stack(np.divmod(found["key"], self._count), axis=1), np.sqrt(found["squared"])

    def _keep(self, batches: list[np.ndarray]) -> None:
        self._runs[len(self._runs)] = _once(batches)

    def _search(self, vectors: np.ndarray, within: float) -> Iterator[np.ndarray]:
        random, crowding = np.random.default_rng(0), self.crowding
        lengths = np.einsum("nd,nd->n", vectors, vectors)
        depth = max(0, int(np.ceil(np.log2(len(vectors) / LEAF))))
        coarse, heights = vectors[:, :OUTLINE], disk_backed_zeros((depth, len(vectors)), np.float32)
        for _ in range(TREES if depth else 1):
            directions = random.standard_normal((depth, coarse.shape[1]), np.float32)
            for leaves in _leaves(np.matmul(directions, coarse.T, out=heights)):
                squared = _squared_distances(vectors[leaves], lengths[leaves])
                limit = np.full(leaves.shape, within**2, np.float32)
                if leaves.shape[1] > CROWD:
                    crowd = np.sort(squared, axis=2)[:, :, CROWD - 1]
                    crowding[leaves] = np.minimum(crowding[leaves], crowd)
                    limit = np.minimum(limit, crowd)
                near = np.flatnonzero(squared <= limit[:, :, None])
                leaf, *members = np.unravel_index(near, squared.shape)
                one, other = (leaves[leaf, each] for each in members)
                found = np.empty(len(near), _PAIR)
                found["key"] = np.minimum(one, other) * len(vectors) + np.maximum(one, other)
                found["squared"] = squared.ravel()[near]
                yield found


def _once(batches: list[np.ndarray]) -> np.ndarray:
    """In order of their keys."""
    pairs = np.concatenate(batches)
    return pairs[np.unique(pairs["key"], return_index=True)[1]]


def _centred_units(vectors: Rows) -> np.ndarray:
    units = disk_backed_zeros(vectors.shape, np.float32)
    for chunk in slices(len(units), units[:1].nbytes):
        units[chunk] = vectors[chunk]
        units[chunk] /= np.linalg.norm(units[chunk], axis=1, keepdims=True)
    # Distances from small differences stay exact in float32 when every picture shares a template.
    units -= units.mean(axis=0)
    return units


def components(count: int, pairs: np.ndarray) -> np.ndarray:
    """A number for each of `count` items, the same for those that `pairs` connect."""
    graph = coo_array((np.ones(len(pairs)), pairs.T), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(int)


def _squared_distances(members: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    squared = lengths[:, :, None] + lengths[:, None, :] - 2 * members @ members.transpose(0, 2, 1)
    itself = np.arange(members.shape[1])
    squared[:, itself, itself] = np.inf
    return np.maximum(squared, 0)


def _leaves(heights: np.ndarray) -> Iterator[np.ndarray]:
    """Batches of [leaves, members], from [levels, vectors]. Each level halves at the median."""
    nodes = [np.arange(heights.shape[1])[None]]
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
