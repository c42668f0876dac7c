"""The search for interactions that starts HoFN's embeddings, on simulated fields."""

from itertools import combinations

import numpy as np
import pytest

from hilum.methods.hofn.record import RecordNetwork
from hilum.methods.hofn.screening import _tested, start_interactions
from hilum.prepare.fields import Fields


def found(numbers, labels, groups=None, codes=None, levels=(), bins=0):
    codes = np.zeros((len(labels), 0), np.int64) if codes is None else codes
    fields = Fields(np.nan_to_num(numbers).astype(np.float32), ~np.isnan(numbers), codes)
    network = RecordNetwork(numbers.shape[1], list(levels), labels.max() + 1, 4, 8, bins, 4, 0)
    groups = np.arange(len(labels)) if groups is None else groups
    return np.flatnonzero(start_interactions(network, fields, labels, groups)).tolist()


def test_the_best_set_of_each_order_is_that_of_brute_force():
    random = np.random.default_rng(0)
    design, field_of = random.normal(size=(60, 7)), np.array([0, 1, 1, 2, 3, 4, 4])
    labels = random.integers(0, 2, 60)
    half = np.full((60, 2), 0.5)
    tested = list(_tested(design, field_of, np.eye(2)[labels], half, np.ones(60), 4))

    def score(columns):
        product = design[:, columns].prod(axis=1)
        return abs(product @ (labels - 0.5)) / np.linalg.norm(product)

    for order in (2, 3, 4):
        sets = [s for s in combinations(range(7), order) if len(set(field_of[list(s)])) == order]
        best = max((each for each in tested if len(each.columns) == order), key=lambda e: e.margin)
        assert best.columns == max(sets, key=score)


@pytest.mark.parametrize("seed", range(5))
def test_main_effects_rare_classes_and_repeated_patients_are_no_interaction(seed):
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(300, 10))
    labels = np.digitize(numbers[:, :2].sum(axis=1) + random.normal(size=300), [0, 2.5])
    numbers[random.random(numbers.shape) < 0.4] = np.nan
    assert found(numbers, labels) == []
    rows = np.repeat(np.arange(300), 6)
    assert found(numbers[rows], labels[rows], rows) == []


def test_it_finds_two_interactions_of_numbers_and_a_level():
    random = np.random.default_rng(0)
    numbers, codes = random.normal(size=(1500, 9)), random.integers(1, 4, (1500, 1))
    score = numbers[:, 0] * numbers[:, 1] + 2 * numbers[:, 4] * numbers[:, 5] * (codes[:, 0] - 2)
    assert found(numbers, (score > 0) * 1, codes=codes, levels=[3]) == [0, 1, 4, 5, 9]
    assert found(numbers, (numbers[:, 2:5].prod(axis=1) > 0) * 1, bins=2) == [2, 3, 4]


def test_one_field_or_only_rare_levels_give_nothing():
    labels = np.arange(8) % 2
    assert found(np.arange(8.0)[:, None], labels) == []
    codes = np.arange(16).reshape(8, 2) % 7 + 1
    assert found(np.zeros((8, 0)), labels, codes=codes, levels=[7, 7]) == []
