import errno
import tracemalloc

import numpy as np
import pytest

from hilum.errors import HilumError
from hilum.features import spill
from hilum.features.rows import Rows


def test_rows_give_what_the_whole_matrix_would():
    random = np.random.default_rng(0)
    matrix = random.normal(1000, 0.1, (300, 5000)).astype("f4")
    kept = random.random(300) < 0.8
    rows = Rows.of(matrix).take(kept).map(lambda chunk: chunk[:, ::2] + 1, 2500)
    expected = matrix[kept, ::2] + 1

    assert len(list(rows.chunks())) > 1
    np.testing.assert_array_equal(rows[:], expected)
    np.testing.assert_array_equal(rows.apply(lambda chunk: chunk[:, 3]), expected[:, 3])
    mean, variance = rows.moments()
    np.testing.assert_allclose(mean, expected.mean(axis=0, dtype=float), rtol=1e-6)
    np.testing.assert_allclose(variance, expected.var(axis=0, dtype=float), rtol=1e-4)


def test_a_row_is_the_mean_of_its_frames():
    cases = [np.array([[1, 2]], "f2"), None, np.array([[1, 2], [2, 5]], "f2")]
    assert Rows.of_frames(cases, 2)[:].tolist() == [[1, 2], [0, 0], [1.5, 3.5]]


def test_large_arrays_are_mapped_from_disk_and_read_without_a_copy(monkeypatch):
    monkeypatch.setattr(spill, "IN_MEMORY", 100_000)
    arrays = spill.DiskBackedArrays()
    arrays["odd"] = np.arange(100_001).astype("u1")
    arrays["large"] = np.ones((1000, 1000), "f2")
    tracemalloc.start()
    held = arrays["large"], spill.disk_backed_zeros((1000, 1000), "f4")
    memory, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert memory < 100_000
    assert held[0].all()
    assert not held[1].any()
    assert arrays["odd"][-1] == 100_000 % 256


def test_taking_and_joining_on_disk_give_what_numpy_gives(monkeypatch):
    monkeypatch.setattr(spill, "IN_MEMORY", 100)
    array = np.arange(600, dtype="f2").reshape(50, 3, 4)
    for rows in np.arange(50) % 3 > 0, np.array([2, 7, 49]), np.ones(50, bool), np.zeros(50, bool):
        np.testing.assert_array_equal(spill.disk_backed_take(array, rows), array[rows], strict=True)
    joined = spill.disk_backed_concatenate([array[:7], array[7:]])
    np.testing.assert_array_equal(joined, array, strict=True)


def test_a_full_disk_is_an_error_that_names_the_remedy(monkeypatch):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(spill.tempfile, "TemporaryFile", full)
    with pytest.raises(HilumError, match=r"No space left.*HILUM_CACHE"):
        spill.disk_backed_zeros((spill.IN_MEMORY,), "u1")
