"""Extra trees with at least five patients in every leaf."""

from typing import Any

import numpy as np

from hilum.machine import prefetch_map
from hilum.methods.heads import Forest
from hilum.methods.leaves import leaf_limits

FEATURE_SHARE = 0.3
MAX_FEATURES_TRIED = 80
"""Per split. It bounds the time that a wide table takes."""
CELLS_FOR_THREADS = 250_000
"""With fewer feature values than this, threads wait for the GIL longer than they work."""
MAX_LEAVES = 256
ROWS_PER_TREE = 5000
"""Each tree draws its own, so the forest learns from every row."""


def fit_trees(
    features: np.ndarray,
    targets: np.ndarray,
    groups: np.ndarray,
    folds: np.ndarray,
    trees: int,
    seed: int,
) -> tuple[Forest, np.ndarray]:
    """The forest, and each case's prediction from the trees that never saw its fold."""
    random = np.random.RandomState(seed)
    grown = []
    held_out = np.empty(targets.shape)
    for fold in (fold_numbers := np.unique(folds)):
        seen, count = folds != fold, max(1, trees // len(fold_numbers))
        batch = _fit_batch(features[seen], targets[seen], groups[seen], count, random)
        held_out[folds == fold] = Forest.of(batch)(features[folds == fold])
        grown += batch
    return Forest.of(grown), held_out


def _fit_batch(
    features: np.ndarray,
    targets: np.ndarray,
    groups: np.ndarray,
    count: int,
    random: np.random.RandomState,
) -> list[Any]:
    import sklearn
    from sklearn.tree import ExtraTreeRegressor

    def prepared(rows: np.ndarray | slice) -> tuple[Any, ...]:
        return np.asfortranarray(features[rows]), targets[rows], *leaf_limits(groups[rows])

    whole = prepared(slice(None)) if len(features) <= ROWS_PER_TREE else None
    tried = min(max(int(FEATURE_SHARE * features.shape[1]), 1), MAX_FEATURES_TRIED)

    def grow(stream: np.random.RandomState) -> Any:
        *cases, limits = whole or prepared(stream.choice(len(features), ROWS_PER_TREE, False))
        tree = ExtraTreeRegressor(
            max_features=tried, max_leaf_nodes=MAX_LEAVES, random_state=stream, **limits
        )
        with sklearn.config_context(skip_parameter_validation=True):
            return tree.fit(*cases, check_input=False)

    if features.size < CELLS_FOR_THREADS:
        return [grow(random) for _ in range(count)]
    streams = map(np.random.RandomState, random.randint(2**31, size=count, dtype=np.int64))
    return list(prefetch_map(grow, streams, count))
