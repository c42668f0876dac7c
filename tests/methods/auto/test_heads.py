import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

from hilum.methods import ridge
from hilum.methods.auto.expansion import Expansion
from hilum.methods.auto.fusion import fit_fusions
from hilum.methods.heads import Forest
from hilum.tasks.classes import Classes


@pytest.mark.parametrize("shape", [(40, 90), (90, 12)])
def test_ridge_equals_refitting_without_each_fold(shape, monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", np.array([0.5]))
    random = np.random.default_rng(0)
    features = random.normal(size=shape).astype("f4")
    targets = np.eye(3)[random.integers(3, size=shape[0])]
    weights = random.uniform(0.3, 1, shape[0])
    weights /= weights.mean()
    folds = random.integers(5, size=shape[0])

    head, held_out = ridge.fit_ridge(features, targets, weights, folds, standardise=False)

    centred = features - np.average(features, axis=0, weights=weights)
    reference = Ridge(alpha=0.5 * np.average(np.square(centred).sum(axis=1), weights=weights))
    whole = reference.fit(features, targets, weights).predict(features)
    np.testing.assert_allclose(head(features), whole, atol=1e-4)
    for fold in range(5):
        seen = folds != fold
        refit = reference.fit(features[seen], targets[seen], weights[seen])
        np.testing.assert_allclose(held_out[~seen], refit.predict(features[~seen]), atol=1e-4)


def test_a_large_table_is_fitted_on_its_strong_directions(monkeypatch):
    random = np.random.default_rng(0)
    factors = random.normal(size=(200, 5))
    features = (factors @ random.normal(size=(5, 80)) + random.normal(0, 0.05, (200, 80))).astype(
        "f4"
    )
    arguments = features, np.eye(2)[(factors[:, 0] > 0) * 1], np.ones(200), np.arange(200) % 5
    exact = ridge.fit_ridge(*arguments, standardise=True)[1]
    monkeypatch.setattr(ridge, "EXACT_RANK", 30)
    monkeypatch.setattr(ridge, "SKETCH_RANK", 20)
    np.testing.assert_allclose(ridge.fit_ridge(*arguments, standardise=True)[1], exact, atol=0.03)


def test_a_forest_predicts_as_its_trees_do():
    random = np.random.default_rng(0)
    features, targets = random.normal(size=(200, 6)).astype("f4"), random.normal(size=(200, 3))
    trees = [DecisionTreeRegressor(max_depth=depth).fit(features, targets) for depth in (1, 4, 9)]
    new = random.normal(size=(50, 6)).astype("f4")
    expected = np.mean([tree.predict(new) for tree in trees], axis=0)
    np.testing.assert_allclose(Forest.of(trees)(new), expected, atol=1e-6)


def test_expansion_slopes_match_finite_differences():
    random = np.random.default_rng(0)
    expansion = Expansion.fit(random.normal(2, 3, (50, 7)))
    weights, point = random.normal(size=(14, 3)), random.normal(2, 3, (1, 7))
    moved = (expansion(point + 1e-6 * np.eye(7)) - expansion(point)) @ weights / 1e-6
    np.testing.assert_allclose(expansion.jacobian(point, weights)[0], moved, atol=1e-4)


def test_fusion_ignores_noise_and_leans_on_what_is_left():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=3000)
    shared = (2 * labels - 1) + random.normal(0, 1, 3000)
    scores = [shared + random.normal(0, 0.3, 3000) for _ in range(2)] + [random.normal(size=3000)]
    evidence = np.array(scores)[:, :, None] * [-1, 1]
    task, present = Classes(label="y", classes=("a", "b")), np.ones((3000, 3), bool)
    fusions = fit_fusions(evidence, np.arange(3), present, task, labels[:, None], np.ones(3000))
    weights = {tuple(fusion.members): fusion.stacking.weights for fusion in fusions}
    assert weights[True, True, True][2] < 0.06
    assert weights[True, False, False][0] > 1.5 * weights[True, True, True][0]
