"""The training graph, and how a case attaches to it. Nothing here sees a label."""

import numpy as np

from hilum.methods.kg_attention.meta_paths import TEXT, end_types
from hilum.parts import Array, Part

NO_NODE = -1
CASES_AT_ONCE = 1024
DIGITS = 9
"""Similarities are rounded, so that floating-point error, which varies by batch, breaks no tie."""


class Graph(Part):
    nodes: dict[str, Array]
    """[nodes, width] by type, L2-normalised."""
    links: dict[str, dict[str, Array]]
    """`links[a][b][i]` is the node of type b that shares most patients with node i of type a."""
    reach: int
    """How many nodes of each type a case is linked to."""

    @property
    def ends(self) -> list[str]:
        return end_types([kind for kind in self.nodes if kind != TEXT])

    def neighbours(
        self, cases: dict[str, np.ndarray], barred: dict[str, np.ndarray] | None = None
    ) -> np.ndarray:
        """[cases, ends, reach]: the nodes of each type that a case reaches, or `NO_NODE`.

        A case goes through the texts nearest to its own. Without text it goes by its image of the
        wanted type, else by another. `barred` has a node per type and case that it may not reach.
        """
        count = len(cases[TEXT])
        barred = barred or dict.fromkeys(self.nodes, np.full(count, NO_NODE))
        nearest = {kind: self._nearest(kind, cases[kind], barred[kind]) for kind in self.nodes}
        found = np.full((count, len(self.ends), self.reach), NO_NODE)
        for place, end in enumerate(self.ends):
            for kind in dict.fromkeys([TEXT, end, *self.nodes]):
                linked = np.append(self.links[kind][end], NO_NODE)[nearest[kind]]
                linked[linked == barred[end][:, None]] = NO_NODE
                waiting = (found[:, place] == NO_NODE).all(axis=1)
                found[waiting, place] = linked[waiting]
        repeated = np.tril(found[..., None] == found[..., None, :], k=-1).any(axis=-1)
        return np.where(repeated, NO_NODE, found)

    def _nearest(self, kind: str, vectors: np.ndarray, barred: np.ndarray) -> np.ndarray:
        """[cases, reach], by cosine."""
        nodes = self.nodes[kind].astype(float)
        nearest = np.full((len(vectors), self.reach), NO_NODE)
        present = np.flatnonzero(vectors.any(axis=1))
        for cases in np.array_split(present, len(present) // CASES_AT_ONCE + 1):
            similarity = (vectors[cases].astype(float) @ nodes.T).round(DIGITS)
            similarity[np.arange(len(nodes)) == barred[cases, None]] = -np.inf
            best = np.argsort(-similarity, axis=1, kind="stable")[:, : self.reach]
            nearest[cases, : best.shape[1]] = np.where(best == barred[cases, None], NO_NODE, best)
        return nearest
