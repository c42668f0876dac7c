"""Disk, memory and threads."""

import os
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import cases
from threadpoolctl import ThreadpoolController

import hilum
from hilum import machine
from hilum.errors import HilumError
from hilum.features import spill
from hilum.methods.auto import AutoSettings
from hilum.validation import disk, folds, setup
from hilum.workflows import audit


def test_too_small_a_disk_stops_training_before_the_audit(tmp_path, tiny_encoder, monkeypatch):
    table = cases(tmp_path, patients=20)
    monkeypatch.setattr(disk, "FEW_FRAMES", 10)
    monkeypatch.setattr(spill, "IN_MEMORY", 1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=500_000))
    monkeypatch.delattr(setup, "audit_cohort")
    with pytest.raises(HilumError, match=r"Training on \d+ images needs .* of disk.*HILUM_CACHE"):
        hilum.train(table, "label", image_encoder=str(tiny_encoder))


@pytest.mark.parametrize(("frames", "read"), [(32, 30), (20, 20)])
def test_the_disk_check_counts_the_frames_that_are_read(
    frames, read, tmp_path, tiny_encoder, monkeypatch
):
    def asked(size, _):
        raise HilumError(size)

    random, paths = np.random.default_rng(0), [tmp_path / f"{case}.gif" for case in range(60)]
    for path in paths:
        first, *others = map(Image.fromarray, random.integers(256, size=(30, 16, 16), dtype="u1"))
        first.save(path, save_all=True, append_images=others)
    table = pd.DataFrame({"image": list(map(str, paths)), "label": ["well", "sick"] * 30})
    monkeypatch.setattr(disk, "require_disk", asked)
    with pytest.raises(HilumError) as stopped:
        hilum.train(table, "label", image_encoder=str(tiny_encoder), frames=frames)
    settings = AutoSettings(image_encoder=str(tiny_encoder)).for_frames(60 * read)
    assert settings.local_head
    each = disk.AUDIT_BYTES + read * settings.load_image_encoder().row_bytes
    assert stopped.value.args == (60 * each,)


@pytest.mark.parametrize(("limit", "needed"), [("1", 6), ("10", 10)])
def test_the_cache_counts_towards_the_disk_up_to_its_limit(limit, needed, tmp_path, monkeypatch):
    monkeypatch.setenv("HILUM_CACHE", str(tmp_path))
    monkeypatch.setenv("HILUM_CACHE_GB", limit)
    usage = SimpleNamespace(free=needed * 10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    spill.require_disk(5 * 10**9, "This")
    usage.free -= 1
    with pytest.raises(HilumError, match=f"needs about {needed}.0 GB"):
        spill.require_disk(5 * 10**9, "This")


@pytest.mark.parametrize(("gigabytes", "fits"), [(0.2, 1), (3.5, 3), (64, 6)])
def test_folds_run_at_once_as_far_as_cores_and_memory_allow(gigabytes, fits, monkeypatch):
    class Cohort(list):
        numbers = categories = ()

    monkeypatch.setattr(folds, "allowed_cores", lambda: 6)
    monkeypatch.setattr(folds, "spare_memory", lambda: int(gigabytes * 1e9))
    assert folds.fits_at_once(Cohort(range(1000))) == fits


@pytest.mark.skipif(sys.platform != "linux", reason="containers are Linux's")
def test_a_containers_limit_bounds_the_spare_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_CGROUP_MEMORY", tmp_path / "memory.max")
    machine._CGROUP_MEMORY.write_text("max\n")
    assert machine.spare_memory() > 10**6
    machine._CGROUP_MEMORY.write_text("1000000\n")
    assert machine.spare_memory() < 10**6


@pytest.mark.parametrize("own", [None, "ACTIVE"])
def test_no_thread_spins_during_a_command(own, tmp_path, monkeypatch):
    blas = ThreadpoolController().select(threading_layer="pthreads")

    def threads():
        return {library["num_threads"] for library in blas.info()}

    def look(*_, **__):
        raise HilumError(threads() - {1}, os.environ["OMP_WAIT_POLICY"])

    monkeypatch.setattr(os, "environ", {**os.environ, "OMP_WAIT_POLICY": own})
    if not own:
        del os.environ["OMP_WAIT_POLICY"]
    monkeypatch.setattr(audit, "read_training", look)
    with blas.limit(limits=2):
        before = threads()
        with pytest.raises(HilumError) as seen:
            hilum.audit(tmp_path, "label")
        assert threads() == before
    assert seen.value.args == (set(), own or "PASSIVE")
