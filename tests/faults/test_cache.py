"""The cache under damage, other users and its size limit."""

import os
import random
import shutil
import subprocess
import sys
import time
import tracemalloc
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from faults.runs import ROUNDS
from support import run

from hilum import HilumError
from hilum.cache.store import CHECKPOINTS, ENCODERS, FEATURES, Cache, cache_folder, cache_key
from hilum.cache.trimming import size_of
from hilum.features import spill
from hilum.training.checkpoint import Checkpoint, Snapshot

ENTER = "from hilum.cache.store import cache_folder; cache_folder()"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HILUM_CACHE", str(tmp_path))
    return tmp_path


def entry(folder, name, kilobytes, days_old):
    (folder / name).mkdir(parents=True)
    (folder / name / "file").write_bytes(bytes(1000 * kilobytes))
    os.utime(folder / name / "file", (time.time() - days_old * 86400,) * 2)
    return folder / name


@contextmanager
def another_run():
    """It ends by a kill, so it tidies nothing."""
    command = [sys.executable, "-c", f"{ENTER}; print(flush=True); input()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield
        process.kill()


@pytest.mark.parametrize("seed", range(12 * ROUNDS))
def test_a_damaged_database_gives_no_wrong_entry_and_takes_new_ones(seed, folder):
    draws, cache = random.Random(seed), Cache()
    entries = {cache_key(n): draws.randbytes(draws.choice([20, 900, 9000])) for n in range(120)}
    for key, value in entries.items():
        cache.put(key, value)
    content = bytearray((folder / FEATURES).read_bytes())
    for _ in range(draws.choice([1, 30, 300])):
        content[draws.randrange(draws.choice([100, 20_000, len(content)]))] = draws.randrange(256)
    (folder / FEATURES).write_bytes(content[: draws.choice([None, None, len(content) // 2])])
    for _ in range(3):
        cache = Cache()
        for key, value in entries.items():
            assert (found := cache.get(key)) in (None, value)
            assert found or cache.put(key, value)
    assert {key: cache.get(key) for key in entries} == entries


def test_a_run_goes_on_caching_after_the_cache_is_cleared(capsys):
    cache = Cache()
    cache.put(b"before", b"1")
    run(capsys, "cache", "--clear")
    cache.put(b"after", b"2")
    assert (Cache().get(b"before"), Cache().get(b"after")) == (None, b"2")


def test_a_checkpoint_with_any_changed_bit_is_not_resumed(folder):
    snapshot = Snapshot({"epoch": 3}, {"best": {"w": torch.arange(50.0), "n": torch.tensor(7)}})
    Checkpoint(folder / "fit", "same").save(snapshot)
    assert Checkpoint(folder / "fit", "same").load().facts == {"epoch": 3}
    (file,) = (folder / "fit").iterdir()
    whole = file.read_bytes()
    for at in range(len(whole)):
        file.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        assert Checkpoint(folder / "fit", "same").load() is None, at


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_everything_is_closed_to_others_in_an_open_folder(folder):
    entry(folder, f"{ENCODERS}/earlier", 1, 0)
    (folder / FEATURES).touch()
    for path in (folder, *folder.iterdir()):
        path.chmod(0o777)
    Cache().put(b"key", b"value")
    Checkpoint(cache_folder() / CHECKPOINTS / "fit", "").save(Snapshot())
    assert [path.name for path in folder.iterdir() if path.stat().st_mode & 0o077] == []
    assert folder.stat().st_mode & 0o777 == 0o777


def test_the_limit_bounds_the_whole_cache(folder, monkeypatch):
    cache = Cache()
    for key in range(60):
        cache.put(bytes([key]), bytes(50_000))
    # A copy is a cache that this process has not begun to use.
    copy = folder / "copy"
    entries = [
        entry(copy, f"{ENCODERS}/recent", 200, 1),
        entry(copy, f"{CHECKPOINTS}/recent", 200, 2),
        entry(copy, f"{ENCODERS}/unused", 200, 3),
        entry(copy, f"{CHECKPOINTS}/abandoned", 1, 40),
    ]
    shutil.copy(folder / FEATURES, copy)
    monkeypatch.setenv("HILUM_CACHE", str(copy))
    monkeypatch.setenv("HILUM_CACHE_GB", "0.001")
    assert Cache().put(b"new", bytes(50_000))
    assert [path.exists() for path in entries] == [True, True, False, False]
    assert 450_000 <= size_of(copy) <= 1_000_000


def test_features_leave_half_of_a_small_disk_free(folder, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_000_000))
    cache = Cache()
    for key in range(40):
        cache.put(bytes([key]), bytes(20_000))
    assert 250_000 < size_of(folder) <= 500_000


def test_nothing_is_trimmed_while_another_run_lives(folder, monkeypatch, capsys):
    monkeypatch.setenv("HILUM_CACHE_GB", "0")
    with another_run():
        needed = [entry(folder, f"{name}/needed", 1, 0) for name in (ENCODERS, CHECKPOINTS)]
        subprocess.run([sys.executable, "-c", ENTER], check=True)
        assert all(path.exists() for path in needed)
        assert "encoders stay" in run(capsys, "cache", "--clear").err
        assert [path.exists() for path in needed] == [True, False]
    made = f"(new := cache_folder() / '{ENCODERS}/new').mkdir(); (new / 'file').write_text('1')"
    subprocess.run([sys.executable, "-c", f"{ENTER}; {made}"], check=True)
    assert size_of(folder) == 0


@pytest.mark.parametrize("limit", ["-1", "nan", "10GB"])
def test_a_limit_that_is_no_size_is_refused(limit, monkeypatch):
    monkeypatch.setenv("HILUM_CACHE_GB", limit)
    with pytest.raises(HilumError, match="HILUM_CACHE_GB"):
        Cache()


def test_arrays_past_the_memory_budget_go_to_a_file_with_no_name(folder, monkeypatch):
    def array(number):
        return np.full((number % 3, 50, 1000), number, np.float32)

    monkeypatch.setattr(spill, "IN_MEMORY", 1_000_000)
    arrays = spill.DiskBackedArrays()
    cache_folder()
    tracemalloc.start()
    for number in range(60):
        arrays[number] = array(number)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 1_500_000
    assert size_of(folder) == 0
    for number in reversed(range(60)):
        np.testing.assert_array_equal(arrays[number], array(number), strict=True)
