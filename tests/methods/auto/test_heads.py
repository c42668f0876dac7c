import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

from hilum.methods import ridge
from hilum.methods.auto import trees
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


def test_a_long_and_wide_table_is_the_average_of_exact_fits_to_its_parts(monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", np.array([0.5]))
    monkeypatch.setattr(ridge, "LARGEST_GRAM", 40)
    random = np.random.default_rng(0)
    features, targets = random.normal(size=(120, 60)).astype("f4"), random.normal(size=(120, 2))
    weights, folds = random.uniform(0.3, 1, 120), np.arange(120) % 6

    head, held_out = ridge.fit_ridge(features, targets, weights, folds, standardise=False)

    def average_without(fold):
        total = 0
        for own in (folds % 3 == part for part in range(3)):
            share, relative = weights[own].sum() / weights.sum(), weights / weights[own].mean()
            centred = features[own] - np.average(features[own], 0, weights[own])
            norm = np.average(np.square(centred).sum(axis=1), weights=weights[own])
            seen = own & (folds != fold)
            fit = Ridge(0.5 * share * norm).fit(features[seen], targets[seen], relative[seen])
            total += share * fit.predict(features)
        return total

    np.testing.assert_allclose(head(features), average_without(None), atol=1e-4)
    for fold in range(6):
        scored = folds == fold
        np.testing.assert_allclose(held_out[scored], average_without(fold)[scored], atol=1e-4)


def test_the_trees_of_a_long_table_learn_from_different_rows(monkeypatch):
    monkeypatch.setattr(trees, "ROWS_PER_TREE", 50)
    random = np.random.default_rng(0)
    features, targets = random.normal(size=(400, 2)).astype("f4"), random.normal(size=(400, 1))
    forest, _ = trees.fit_trees(features, targets, np.arange(400), np.arange(400) % 2, 20, 0)
    assert len(set(forest.value[forest.roots, 0].round(5))) == 20


def test_a_forest_predicts_as_its_trees_do():
    random = np.random.default_rng(0)
    features, targets = random.normal(size=(200, 6)).astype("f4"), random.normal(size=(200, 3))
    grown = [DecisionTreeRegressor(max_depth=depth).fit(features, targets) for depth in (1, 4, 9)]
    new = random.normal(size=(50, 6)).astype("f4")
    expected = np.mean([tree.predict(new) for tree in grown], axis=0)
    np.testing.assert_allclose(Forest.of(grown)(new), expected, atol=1e-6)


def test_an_expansion_is_linear_in_each_embedding_by_its_own_slopes():
    random = np.random.default_rng(0)
    expansion = Expansion.fit(random.normal(2, 3, (50, 7)))
    weights, point = random.normal(size=14), random.normal(2, 3, 7)
    total = (point - expansion.mean) @ expansion.as_linear(point, weights)
    assert total == pytest.approx(expansion(point[None])[0] @ weights)


def test_fusion_ignores_noise_and_leans_on_what_is_left():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=3000)
    shared = (2 * labels - 1) + random.normal(0, 1, 3000)
    scores = [shared + random.normal(0, 0.3, 3000) for _ in range(2)] + [random.normal(size=3000)]
    evidence = np.array(scores)[:, :, None] * [-1, 1]
    task, present = Classes(label="y", classes=("a", "b")), np.ones((3000, 3), bool)
    owners = np.arange(3), np.arange(3)
    fusions = fit_fusions(evidence, *owners, present, task, labels[:, None], np.ones(3000))
    weights = {tuple(fusion.members): fusion.stacking.weights for fusion in fusions}
    assert weights[True, True, True][2] < 0.06
    assert weights[True, False, False][0] > 1.5 * weights[True, True, True][0]


def test_a_tied_expert_weighs_at_least_as_much_as_its_partner():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=1000)
    scores = [labels + random.normal(0, noise, 1000) for noise in (1, 3)]
    task, present = Classes(label="y", classes=("a", "b")), np.ones((1000, 2), bool)
    cases = np.arange(2), np.zeros(2, int), present, task, labels[:, None], np.ones(1000)
    evidence = np.array(scores)[:, :, None] * [-1, 1]
    free, tied = (fit_fusions(evidence, *cases, ties) for ties in ([], [(0, 1)]))
    assert [fusion.members for fusion in free] == [[True, True], [False, False]]
    assert free[0].stacking.weights[0] > 3 * free[0].stacking.weights[1]
    assert tied[0].stacking.weights[1] >= tied[0].stacking.weights[0] > 0
