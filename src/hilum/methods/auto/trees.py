"""Extra trees whose every leaf rests on five patients."""

import numpy as np

from hilum.methods.heads import Forest
from hilum.methods.leaves import leaf_rule

FEATURE_SHARE = 0.3
MAX_LEAVES = 256
MAX_ROWS = 5000


def fit_trees(
    features: np.ndarray,
    targets: np.ndarray,
    groups: np.ndarray,
    folds: np.ndarray,
    trees: int,
    seed: int,
) -> tuple[Forest, np.ndarray]:
    """The forest, and each case's prediction from the trees that never saw its fold."""
    import sklearn
    from sklearn.tree import ExtraTreeRegressor

    random = np.random.RandomState(seed)
    grown = []
    held_out = np.empty(targets.shape)
    for fold in (fold_numbers := np.unique(folds)):
        seen = np.flatnonzero(folds != fold)
        if len(seen) > MAX_ROWS:
            seen = random.choice(seen, MAX_ROWS, replace=False)
        weights, limits = leaf_rule(groups[seen])
        sample = np.asfortranarray(features[seen]), targets[seen], weights
        tree = {
            "max_features": FEATURE_SHARE,
            "max_leaf_nodes": MAX_LEAVES,
            **limits,
            "random_state": random,
        }
        with sklearn.config_context(skip_parameter_validation=True):
            batch = [
                ExtraTreeRegressor(**tree).fit(*sample, check_input=False)
                for _ in range(max(1, trees // len(fold_numbers)))
            ]
        held_out[folds == fold] = Forest.of(batch)(features[folds == fold])
        grown += batch
    return Forest.of(grown), held_out
