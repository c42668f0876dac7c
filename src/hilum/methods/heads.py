"""Fitted classical models as plain arrays, run by NumPy."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from hilum.parts import Array, Part

_ROWS_AT_ONCE = 2048


class Linear(Part):
    weights: Array
    """[features, classes]"""
    offset: Array

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights.astype(float) + self.offset


class Forest(Part):
    """The nodes of all trees, end to end. A leaf is its own child."""

    roots: Array
    feature: Array
    threshold: Array
    children: Array
    """[nodes, 2]: for a value at most the threshold, and above it."""
    value: Array
    """[nodes, classes]"""

    @model_validator(mode="after")
    def _has_no_cycle(self) -> Self:
        """With a cycle, `leaves` would never return."""
        nodes = len(self.children)
        if self.children.shape != (nodes, 2) or (self.children < np.arange(nodes)[:, None]).any():
            raise ValueError("a tree's node must come before its children")
        return self

    @classmethod
    def of(cls, trees: Sequence[Any]) -> Self:
        """From scikit-learn regression trees, fitted to one column per class."""
        nodes = [tree.tree_ for tree in trees]
        roots = np.cumsum([0, *(tree.node_count for tree in nodes[:-1])])
        children = np.concatenate(
            [np.stack([tree.children_left, tree.children_right], axis=1) for tree in nodes]
        )
        root_of_node = np.repeat(roots, [tree.node_count for tree in nodes])[:, None]
        itself = np.arange(len(children))[:, None]
        return cls(
            roots=roots,
            feature=np.concatenate([tree.feature for tree in nodes]).clip(min=0).astype(np.int32),
            threshold=np.concatenate([tree.threshold for tree in nodes]),
            children=np.where(children < 0, itself, children + root_of_node).astype(np.int32),
            value=np.concatenate([tree.value[:, :, 0] for tree in nodes]).astype(np.float32),
        )

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """[cases, classes]: the mean over the trees."""
        chunks = np.array_split(features, len(features) // _ROWS_AT_ONCE + 1)
        return np.concatenate([self.value[self.leaves(chunk)].mean(axis=1) for chunk in chunks])

    def leaves(self, features: np.ndarray) -> np.ndarray:
        """[cases, trees]."""
        nodes = np.tile(self.roots, (len(features), 1))
        while True:
            above = np.take_along_axis(features, self.feature[nodes], 1) > self.threshold[nodes]
            following = self.children[nodes, above.astype(int)]
            if np.array_equal(following, nodes):
                return nodes
            nodes = following
