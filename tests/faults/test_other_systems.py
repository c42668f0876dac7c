"""What Windows, macOS and shared drives do differently, through mocks."""

import codecs
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from faults.test_placing import write_model

from hilum import files
from hilum.cache.store import FEATURES, Cache
from hilum.errors import HilumError
from hilum.outputs import protect, running
from hilum.tables.options import FileOptions
from hilum.tables.table import read_table
from hilum.tables.write import write_parts


def test_redirected_output_is_utf_8_whatever_the_code_page(cases, tmp_path):
    cases(**{"stay ≥ 肺": [1, 2, 3]}, label=["≥7 days", "léger"]).to_csv(tmp_path / "t.csv")
    command = [sys.executable, "-m", "hilum", "audit", tmp_path / "t.csv", "--label", "label"]
    ansi = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*command, "--json"], env=ansi, capture_output=True)
    assert json.loads(done.stdout.decode())
    assert "≥7 days" in (done.stdout + done.stderr).decode()


def test_a_damaged_cache_heals_where_an_open_file_cannot_be_deleted(tmp_path, monkeypatch):
    monkeypatch.setenv("HILUM_CACHE", str(tmp_path))
    other = Cache()
    other.put(b"key", b"v" * 50_000)
    other.path.write_bytes(b"\xff" * 60_000)
    unlink = Path.unlink

    def in_use(path, missing_ok=False):
        if path.name == FEATURES:
            raise PermissionError(13, "in use")
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", in_use)
    assert Cache().put(b"a", b"b")
    assert other.get(b"a") == b"b"


def test_a_drive_that_refuses_chmod_still_takes_outputs(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(1, "Operation not permitted")

    monkeypatch.setattr(os, "chmod", refuse)
    for text in ("old", "new"):
        files.write_text(text, tmp_path / "out")
        write_model(tmp_path / "model", text)
    assert {path.read_text() for path in (tmp_path / "out", *tmp_path.glob("*/*"))} == {"new"}
    assert (tmp_path / "model.private").stat().st_mode & 0o077 == 0


def test_outputs_follow_a_shared_folders_group_and_umask(tmp_path):
    tmp_path.chmod(0o2770)
    before = os.umask(0o007)
    try:
        write_model(tmp_path / "model", "new")
    finally:
        os.umask(before)
    assert (tmp_path / "model").stat().st_mode & 0o7777 == 0o2770
    assert (tmp_path / "model/model.json").stat().st_mode & 0o777 == 0o660


def test_inputs_are_told_apart_on_a_drive_without_file_numbers(touch, monkeypatch):
    (out, other), stat = touch("out.csv", "other.csv"), Path.stat

    def unnumbered(path, **options):
        mode, _, *rest = stat(path, **options)
        return os.stat_result((mode, 0, *rest))

    monkeypatch.setattr(Path, "stat", unnumbered)
    with running("predict"):
        files.check_output(out, other)
        with pytest.raises(HilumError, match="replace the input"):
            protect([out])


@pytest.mark.parametrize("last", ["plain", "é", "肺炎", "سعال"])
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl"])
def test_only_a_csv_with_text_beyond_ascii_has_a_byte_order_mark(tmp_path, suffix, last):
    path = tmp_path / f"out{suffix}"
    write_parts([pd.DataFrame({"id": [1], "a": [text]}) for text in ("x", last)], 2, path)
    assert path.read_bytes().count(codecs.BOM_UTF8) == (suffix != ".jsonl" and last != "plain")
    assert read_table(path, FileOptions()).cells.to_dict("list") == {
        "id": ["1", "1"],
        "a": ["x", last],
    }
    assert list(tmp_path.iterdir()) == [path]
