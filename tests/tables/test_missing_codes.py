import numpy as np
import pytest

from hilum.tables.missing_codes import find_codes, named


def columns(seed, size):
    random = np.random.default_rng(seed)
    return {
        "age": random.normal(60, 14, size).clip(18, 99).round(),
        "crp": np.exp(random.normal(3, 0.9, size)).round(1),
        "sodium": random.normal(139, 4, size).round(),
    }


@pytest.mark.parametrize("share", [0.01, 0.05, 0.7])
@pytest.mark.parametrize("codes", [[-9], [-99], [-999], [9999], [-999, 9999, -99], [99999]])
def test_codes_are_found_in_any_share(codes, share):
    for values in columns(0, 300).values():
        coded = np.arange(300) < share * 300
        values[coded] = np.resize(codes, coded.sum())
        np.testing.assert_equal(find_codes(values), coded)


@pytest.mark.parametrize(
    ("name", "wrong"),
    [
        ("age", [450, 620]),
        ("age", [-45]),
        ("crp", [-12.5, -40, -7]),
        ("sodium", [1390]),
        ("sodium", [0]),
    ],
)
def test_impossible_values_are_found_without_a_header(name, wrong):
    values = np.append(columns(1, 300)[name], wrong)
    assert values[find_codes(values)].tolist() == wrong


@pytest.mark.parametrize("size", [12, 40, 300, 3000])
def test_clean_columns_of_any_shape_are_left_alone(size):
    for seed in range(15):
        random = np.random.default_rng(seed)
        shapes = [
            random.integers(-9, 10, size),
            random.integers(-1, 2, size),
            random.integers(0, 100, size),
            random.normal(2.5, 1, size),
            random.standard_t(3, size).round(1),
            np.exp(random.normal(3, 1.5, size)).round(1),
        ]
        for values in columns(seed, size).values():
            unit = (values - values.min()) / np.ptp(values)
            shapes += [values, (values - values.mean()) / values.std(), unit, 2 * unit - 1, -values]
        for values in shapes:
            assert not find_codes(values.astype(float)).any()


def test_children_s_ages_in_months_are_not_impossible():
    months = np.random.default_rng(0).exponential(45, 400).clip(0, 215).round()
    assert not find_codes(months, "age").any()


def test_found_values_are_named_with_their_counts():
    assert named(np.array([9999.0, -999, -999]), 1) == "-999 (2 cells), others (1 cell)"
