"""Putting outputs in place: under kills, errors and other writers."""

import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from faults.stepwise import seen, write_pair

from hilum import HilumError
from hilum.files import check_output, recover, replacing, write_text
from hilum.model.folder import replacing_model


@pytest.mark.parametrize(("had", "gets"), [("2", "2"), ("0", "2"), ("2", "1")])
def test_a_kill_at_any_step_leaves_the_earlier_folders_or_the_new_ones(had, gets, tmp_path):
    command = [sys.executable, "-m", "faults.stepwise", tmp_path, had, gets]
    subprocess.run(command, cwd=Path(__file__).parents[1], check=True)


@pytest.mark.parametrize("failing", range(4))
def test_a_rename_that_fails_brings_both_earlier_folders_back(failing, tmp_path, monkeypatch):
    write_pair(tmp_path, "old")
    calls = iter(range(99))

    def rename(self, target):
        if next(calls) == failing:
            raise OSError(errno.EBUSY, "Device or resource busy")
        os.rename(self, target)  # noqa: PTH104

    for name in ("rename", "replace"):
        monkeypatch.setattr(Path, name, rename)
    with pytest.raises(HilumError, match="busy"):
        write_pair(tmp_path, "new")
    assert seen(tmp_path) == ("old", "old")
    assert not list(tmp_path.glob(".*"))


def test_a_full_disk_that_shows_only_when_flushing_keeps_the_earlier_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_text("old", tmp_path / "out")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(HilumError, match="No space"):
        write_text("new", tmp_path / "out")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_live_runs_draft_is_left_alone(tmp_path):
    with replacing(tmp_path / "out") as draft:
        draft.write_text("new")
        recover(tmp_path / "out")
    assert (tmp_path / "out").read_text() == "new"


def write_model(folder, text, overwrite=True, private=True):
    with replacing_model(folder, overwrite=overwrite) as drafts:
        for draft in drafts[: 1 + private]:
            draft.mkdir()
            (draft / "model.json").write_text(text)
    return text


def test_of_several_writers_only_one_takes_a_free_place(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write_model, tmp_path / "model", text, False) for text in "abcd"]
    (winner,) = (writer.result() for writer in writers if not writer.exception())
    assert sum("--overwrite" in str(writer.exception()) for writer in writers) == 3
    assert [path.read_text() for path in tmp_path.glob("*/model.json")] == [winner] * 2


def test_overwriting_a_model_keeps_the_users_own_files(tmp_path):
    model = tmp_path / "model"
    write_model(model, "old")
    (model / "network-7.safetensors").touch()
    (model / "plots").mkdir()
    mine = [model / "plots" / "roc.png", tmp_path / "model.private" / "notes.txt"]
    for path in mine:
        path.write_text("mine")
    write_model(model, "new")
    assert not (model / "network-7.safetensors").exists()
    with pytest.raises(HilumError, match=r"notes\.txt"):
        write_model(model, "newer", private=False)
    assert [path.read_text() for path in (*mine, model / "model.json")] == ["mine", "mine", "new"]


def test_a_replaced_file_stays_closed_to_others(tmp_path):
    (tmp_path / "out").touch(mode=0o600)
    write_text("new", tmp_path / "out")
    assert (tmp_path / "out").stat().st_mode & 0o077 == 0


def test_a_pipe_or_an_impossible_name_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in ("pipe", "x" * 250):
        with pytest.raises(HilumError):
            check_output(tmp_path / name)
