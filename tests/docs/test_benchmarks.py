"""The benchmarks run only by hand, so these catch a renaming that leaves one behind."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import hilum
from benchmarks.records import Record, record, without_paths

ROOT = Path(__file__).parents[2]
MODULES = sorted(ROOT.glob("benchmarks/*/[!_]*.py"))
NAMES = [path.stem for path in MODULES if path.parent.name != "shared"]


def run(*arguments):
    command = [sys.executable, "-m", "benchmarks", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize("path", MODULES, ids=lambda path: path.stem)
def test_each_module_imports(path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    assert importlib.import_module(f"benchmarks.{path.parent.name}.{path.stem}").__doc__


def test_each_benchmark_is_listed_once_with_a_summary():
    assert re.findall(r"^  (\w+) +\S", run().stdout, re.MULTILINE) == NAMES


def test_a_benchmark_gets_its_arguments_and_an_unknown_name_is_refused():
    assert "--repeats" in run("decode", "--help").stdout
    assert "no benchmark 'tasks'" in run("tasks").stderr


def test_a_record_keeps_the_output_with_its_command_and_version(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    path = record(["read_table", "--help", str(tmp_path)], tmp_path)
    kept = Record.read(path)
    assert path.name == "read_table-help.md"
    assert kept.command == "python -m benchmarks read_table --help PATH"
    assert kept.version == hilum.__version__
    assert "--repeats" in kept.output


def test_a_failed_benchmark_is_not_recorded(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    with pytest.raises(SystemExit, match="nothing was recorded"):
        record(["tasks"], tmp_path)
    assert not list(tmp_path.iterdir())


def test_only_paths_of_this_machine_are_hidden(tmp_path):
    text = f"Wrote {tmp_path / 'a.csv'}, at 3 mg/dL, from /predict/table"
    assert without_paths(text) == "Wrote PATH, at 3 mg/dL, from /predict/table"
