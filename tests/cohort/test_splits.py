import numpy as np
import pytest

from hilum.cohort.splits import grouped_folds


@pytest.mark.parametrize("seed", range(10))
def test_folds_keep_patients_whole_and_spread_each_class(seed):
    random = np.random.default_rng(seed)
    of_patient = random.permutation(np.repeat([0, 1, 2], [60, 23, 5]))
    groups = np.repeat(np.arange(88), random.integers(1, 9, 88))
    folds = grouped_folds(of_patient[groups], groups, 5, seed)
    assert all(len(set(folds[groups == group])) == 1 for group in range(88))
    for label in range(3):
        patients = [
            len(set(groups[(folds == k) & (of_patient[groups] == label)])) for k in range(5)
        ]
        assert max(patients) - min(patients) <= 1


def test_the_seed_decides_the_folds():
    groups = np.arange(50)
    first, again, other = (grouped_folds(groups % 2, groups, 5, seed) for seed in (0, 0, 1))
    assert (first == again).all()
    assert (first != other).any()
