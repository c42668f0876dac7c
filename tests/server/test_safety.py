"""Who may ask, what a request can reach, and what it leaves behind."""

import logging
import os
import socket
import tempfile
from pathlib import Path

import pytest
from server.talking import FORM, SICK, TOKEN, connect, parts_of
from support import run

from hilum import HilumError
from hilum.server.options import ServeOptions
from hilum.server.run import serving


def test_it_listens_on_loopback_by_default(address):
    assert address.startswith("http://127.0.0.1:")


@pytest.mark.parametrize(
    "options",
    [
        {"host": "0.0.0.0"},
        {"host": "::"},
        {"host": ""},
        {"allow_host": ["a.test"]},
        {"token": "abc"},
    ],
)
def test_any_other_address_needs_a_good_token(options, monkeypatch):
    monkeypatch.delenv("HILUM_TOKEN", raising=False)
    with pytest.raises(HilumError, match="HILUM_TOKEN"):
        ServeOptions(**options).checked_token()
    monkeypatch.setenv("HILUM_TOKEN", TOKEN)
    assert ServeOptions(**options | {"token": None}).checked_token() == TOKEN


def test_a_busy_port_is_one_message(model, address, capsys):
    outcome = run(capsys, "serve", model.folder, "--port", address.rpartition(":")[2])
    assert outcome.status == 2
    assert "--port" in outcome.err


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "other.test"}, 403),
        ({"Host": "127.0.0.1.other.test"}, 403),
        ({"Host": "localhost:1@other.test"}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(client, headers, status):
    assert client.post("/predict", data={"crp": "3"}, headers=headers).status_code == status


def test_a_token_guards_all_that_tells_of_the_model(model):
    with serving(model, port=0, token=TOKEN, allow_host="a.test") as url, connect(url) as client:
        right = {"Authorization": f"Bearer {TOKEN}", "Host": "a.test", "Origin": "https://a.test"}
        paths = client.get("/openapi.json", headers=right).json()["paths"]
        for path, (method,) in (paths | {"/openapi.json": ["get"]}).items():
            for wrong in ({}, {"Authorization": f"Bearer {TOKEN}x"}):
                answer = client.request(method, path, headers=wrong)
                assert answer.status_code == (200 if path == "/health" else 401)
        assert client.post("/predict", data={"crp": "3"}, headers=right).status_code == 200
        assert client.get("/card", headers=right | {"Host": "b.test"}).status_code == 403


def test_a_request_cannot_name_a_file_or_url(client, table, tmp_path):
    (note := tmp_path / "note.txt").write_text("crackles")
    image = table["image"][0]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/a.png"
        for name in (image, f"file://{image}", url):
            answer = client.post("/predict", files={"image": (None, name), "crp": (None, "3")})
            assert answer.status_code == 422
            assert "'image'" in answer.json()["error"]
        for name in (str(note), url):
            (read,) = client.post("/explain", data={"notes": name}).json()["notes"]
            assert "".join(piece["text"] for piece in read["pieces"]) == name
        sheet = f"image,notes\n{image},\n{os.path.relpath(image)},\n{url},\n,{note}\n"
        answer = client.post(
            "/table", files={"table": ("t.csv", sheet)}, headers={"Accept": "application/json"}
        )
        assert ["not among the uploaded" in row["error"] for row in answer.json()["rows"]] == [
            True
        ] * 4
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_nothing_is_logged_cached_or_written(client, table, tmp_path, monkeypatch, capfd, caplog):
    (tmp_path / "temporary").mkdir()
    untouched = (tmp_path / "temporary").stat().st_mtime_ns
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    # A file without a name would leave no trace in its folder.
    monkeypatch.setattr(tempfile, "_O_TMPFILE_WORKS", False, raising=False)
    monkeypatch.setenv("HILUM_CACHE", str(tmp_path / "cache"))
    caplog.set_level(logging.DEBUG)
    large = Path(table["image"][0]).read_bytes() + bytes(3_000_000)
    parts = parts_of(table.iloc[0]) | {"image": ("zymurgist.png", large)}
    parts |= {"notes": (None, "zymurgist"), "sex": (None, "zymurgist")}
    sheet = [("table", ("t", "image,notes\nzymurgist.png,zymurgist")), ("files", parts["image"])]
    assert SICK in client.post("/predict", files=parts).json()
    assert client.post("/explain", files=parts).status_code == 200
    assert client.post("/preview", files={"image": parts["image"]}).status_code == 200
    assert client.post("/table", files=sheet).text.rstrip().endswith(",")
    client.post("/predict", data={"crp": "zymurgist"})
    client.post("/predict", content=b"--b\r\nzymurgist\0", headers={"Content-Type": FORM})
    assert (tmp_path / "temporary").stat().st_mtime_ns == untouched
    assert not (tmp_path / "cache").exists()
    assert capfd.readouterr() == ("", "")
    assert "zymurgist" not in caplog.text
    assert not [record for record in caplog.records if "multipart" in record.name]
