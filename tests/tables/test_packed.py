import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from datetime import date
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from hilum.errors import HilumError
from hilum.tables import packed
from hilum.tables.options import FileOptions
from hilum.tables.sources import Upload
from hilum.tables.table import read_in_parts, read_table

TEXT = "id;crp;ward\n" + "".join(f"{i:03};{i},5;Süd\n" for i in range(300))


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": import_module(packed._ZSTANDARD).compress,
    "zip": lambda data: zipped(**{"x/a.csv": data, "__MACOSX/._a.csv": "", "README.txt": "Hi"}),
}


def cells(path, **options):
    return read_table(path, FileOptions(**options)).cells.to_dict("list")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("suffix", PACKERS)
def test_a_packed_table_is_the_plain_one(tmp_path, suffix, encoding):
    (tmp_path / "plain.csv").write_text(TEXT, "utf-8")
    path = tmp_path / f"a.csv.{suffix}"
    path.write_bytes(PACKERS[suffix](TEXT.encode(encoding)))
    plain = cells(tmp_path / "plain.csv")
    assert cells(path) == plain == cells(Upload("upload", path.read_bytes()))
    parts = [part.cells for part in read_in_parts(path, FileOptions(), 500)]
    assert len(parts) > 5
    assert pd.concat(parts).to_dict("list") == plain


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_packed_table_that_is_cut_short_or_too_large_is_refused(tmp_path, suffix, monkeypatch):
    data, path = PACKERS[suffix](TEXT.encode()), tmp_path / f"a.csv.{suffix}"
    path.write_bytes(data[:-30])
    for read in (read_table, read_in_parts):
        with pytest.raises(HilumError, match="copy it again"):
            read(path, FileOptions())
    path.write_bytes(data)
    monkeypatch.setattr(packed, "MAX_BYTES", len(TEXT) - 1)
    with pytest.raises(HilumError, match="once unpacked"):
        cells(path)


@pytest.mark.parametrize("kind", ["to_excel", "to_parquet", "to_stata"])
def test_any_format_may_be_packed(tmp_path, kind):
    file = io.BytesIO()
    index = {"write_index" if kind == "to_stata" else "index": False}
    getattr(pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), kind)(file, **index)
    (tmp_path / "a.zip").write_bytes(zipped(table=file.getvalue()))
    assert cells(tmp_path / "a.zip") == {"a": ["1", "2"], "b": ["x", "y"]}


def test_an_archive_of_several_tables_is_refused(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped(**{"a.csv": TEXT, "b.csv": TEXT}))
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "a.zip", "a.zip")
    for name in ("a.zip", "a.tar.gz"):
        with pytest.raises(HilumError, match="Unpack it"):
            cells(tmp_path / name)


SURVEY = pd.DataFrame(
    {
        "id": ["007", "008", "009", "010", "011"],
        "sex": [1, 2, 2, 9, 1],
        "pain": [0, 3, 10, 7, 4],
        "crp": [1.5, 999, 3, np.nan, 12],
        "seen": [date(2020, 3, day) for day in range(1, 6)],
    }
)
LABELS = {
    "sex": {1: "Männlich", 2: "Weiblich", 9: "Unknown"},
    "pain": {0: "no pain", 10: "worst"},
    "crp": {999: "nicht erhoben"},
}


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_categories_get_their_labels_and_measurements_stay_numbers(tmp_path, kind):
    write, path = getattr(pyreadstat, f"write_{kind}"), tmp_path / "no-suffix"
    write(SURVEY, path, variable_value_labels=LABELS)
    assert cells(path) == {
        "id": list(SURVEY["id"]),
        "sex": ["Männlich", "Weiblich", "Weiblich", "Unknown", "Männlich"],
        "pain": ["0", "3", "10", "7", "4"],
        "crp": ["1.5", "", "3", "", "12"],
        "seen": [f"2020-03-0{day}" for day in range(1, 6)],
    }
    assert "999 (nicht erhoben)" in read_table(path, FileOptions()).notices[0]
    write(SURVEY[:1], path, variable_value_labels=LABELS)
    assert (cells(path)["sex"], cells(path)["pain"]) == (["Männlich"], ["0"])


def test_declared_missing_codes_are_empty(tmp_path):
    ranges = {"sex": [9], "crp": [{"lo": 10, "hi": 1000}]}
    pyreadstat.write_sav(SURVEY, tmp_path / "a.zsav", missing_ranges=ranges, compress=True)
    assert cells(tmp_path / "a.zsav")["sex"] == ["1", "2", "2", "", "1"]
    assert cells(tmp_path / "a.zsav")["crp"] == ["1.5", "", "3", "", ""]
    frame = pd.DataFrame({"crp": [1.5, "a"], "n": [1, 2]})
    pyreadstat.write_dta(frame, tmp_path / "a.dta", missing_user_values={"crp": ["a"]})
    assert cells(tmp_path / "a.dta")["crp"] == ["1.5", ""]


@pytest.mark.parametrize("version", [114, 118])
def test_stata_keeps_short_floats_short(tmp_path, version):
    frame = pd.DataFrame({"t": np.float32([36.6, 39]), "y": pd.Categorical(["well", "ill"])})
    frame.to_stata(tmp_path / "a.dta", write_index=False, version=version)
    assert cells(tmp_path / "a.dta") == {"t": ["36.6", "39"], "y": ["well", "ill"]}


@pytest.mark.parametrize("kind", ["xport", "por"])
def test_transport_files_are_read(tmp_path, kind):
    getattr(pyreadstat, f"write_{kind}")(SURVEY[["id", "crp"]], tmp_path / "a")
    assert list(cells(tmp_path / "a").values())[1] == ["1.5", "999", "3", "", "12"]


@pytest.mark.parametrize("kind", ["sav", "dta"])
def test_a_statistical_file_that_is_cut_short_is_refused(tmp_path, kind):
    getattr(pyreadstat, f"write_{kind}")(SURVEY, tmp_path / "a")
    (tmp_path / "a").write_bytes((tmp_path / "a").read_bytes()[:-90])
    with pytest.raises(HilumError, match="Export it again"):
        cells(tmp_path / "a")


def test_sas_labels_come_from_the_catalog_beside_the_table(tmp_path, monkeypatch):
    """Only SAS writes catalogs, so the library's answer is a mock."""
    path, formats = tmp_path / "a.xpt", {"sex": "SEXF8", "pain": "BEST12"}
    pyreadstat.write_xport(SURVEY[["sex", "pain"]], path, variable_format=formats)
    catalog = SimpleNamespace(value_labels={"SEXF": {1.0: "M", 2.0: "F"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda file, encoding: (None, catalog))
    assert cells(path)["sex"] == ["1", "2", "2", "9", "1"]
    (tmp_path / "formats.sas7bcat").touch()
    assert cells(path)["sex"] == ["M", "F", "F", "9", "M"]
