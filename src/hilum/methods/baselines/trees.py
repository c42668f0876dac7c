"""Fitting the decision tree and the random forest.

Each is a regression tree on a column per class, whose squared error is the Gini impurity.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from hilum.methods.baselines.field_data import FieldData
from hilum.methods.baselines.predictor import SMOOTHING, BaselinePredictor, TreeHead
from hilum.methods.baselines.settings import ForestSettings, TreeSettings
from hilum.methods.heads import Forest
from hilum.methods.inputs import Inputs
from hilum.methods.leaves import leaf_limits
from hilum.methods.protocol import Fitted, Run

BAG_SHARE = 1 - np.exp(-1)
"""The share of patients that a bootstrap draws. Each is drawn once here: one drawn five times
would fill a leaf alone."""
STEPS = 32
"""Thresholds lie on a grid of this many steps per standard deviation. scikit-learn's own lie
midway between two patients' values, so knowing one value would disclose the other."""


def fit(
    inputs: Inputs,
    labels: np.ndarray,
    settings: TreeSettings | ForestSettings,
    run: Run,
    target: Inputs | None = None,
) -> Fitted:
    data = FieldData.of(inputs, labels)
    random = np.random.RandomState(run.seed)
    if isinstance(settings, ForestSettings):
        head, held_out = _forest(data, settings, random)
    else:
        learn = partial(_one_tree, settings=settings, random=random)
        head, held_out = learn(data), data.out_of_fold(learn, run.seed)
    return Fitted(BaselinePredictor(scales=data.scales, head=head), held_out)


def _one_tree(data: FieldData, settings: TreeSettings, random: np.random.RandomState) -> TreeHead:
    return _head([_fit_tree(_quantised(data), settings, random)])


def _forest(
    data: FieldData, settings: ForestSettings, random: np.random.RandomState
) -> tuple[TreeHead, np.ndarray]:
    """The forest, and each case's logits from the trees whose bag lacked its patient."""
    data, patients = _quantised(data), np.unique(data.groups)
    size = max(round(BAG_SHARE * len(patients)), min(settings.leaf_patients, len(patients)))
    trees = []
    votes = np.zeros((len(data.labels), data.classes))
    for _ in range(settings.trees):
        bag = np.isin(data.groups, random.choice(patients, size, replace=False))
        trees.append(_fit_tree(data.take(bag), settings, random))
        votes[~bag] += trees[-1].predict(data.features[~bag], check_input=False)
    total = votes.sum(axis=1, keepdims=True)
    shares = votes / np.where(total > 0, total, np.nan)
    return _head(trees), np.log(shares + SMOOTHING)


def _quantised(data: FieldData) -> FieldData:
    return replace(data, features=np.ceil(data.features * STEPS))


def _head(trees: list[DecisionTreeRegressor]) -> TreeHead:
    """From trees that were fitted to quantised features, for unquantised ones."""
    forest = Forest.of(trees)
    threshold = np.floor(forest.threshold) / STEPS
    return TreeHead(forest=forest.model_copy(update={"threshold": threshold}))


def _fit_tree(
    data: FieldData, settings: TreeSettings | ForestSettings, random: np.random.RandomState
) -> DecisionTreeRegressor:
    weights, limits = leaf_limits(data.groups, settings.leaf_patients)
    tree = DecisionTreeRegressor(
        max_depth=settings.depth or None,
        max_features="sqrt" if isinstance(settings, ForestSettings) else None,
        random_state=random,
        **limits,
    )
    targets = np.eye(data.classes)[data.labels]
    return tree.fit(data.features, targets, weights, check_input=False)
