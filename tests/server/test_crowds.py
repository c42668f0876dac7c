"""Many clients, slow clients and clients that leave."""

import gc
import select
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from server.talking import (
    FORM,
    SICK,
    begun,
    chunk,
    connect,
    opened,
    parts_of,
    status_on,
    wait_until,
)

from hilum.model.model import Model
from hilum.server import connections, intake
from hilum.server.run import serving


@pytest.fixture
def held(model, monkeypatch):
    """A server with a queue of eight, whose model waits for `go` and fails on one note."""
    with serving(model, port=0, queue=8) as url, connect(url) as client:
        go, batches, score = threading.Event(), [], Model.score

        def gated(self, inputs, **choices):
            batches.append(len(inputs))
            go.wait(60)
            if "poison" in inputs.cohort.texts["notes"]:
                raise RuntimeError("the note says poison")
            return score(self, inputs, **choices)

        def waiting(count):
            wait_until(lambda: client.get("/health").json()["waiting"] == count)

        with ThreadPoolExecutor(8) as pool, monkeypatch.context() as patch:
            patch.setattr(Model, "score", gated)

            def post(parts):
                return pool.submit(client.post, "/predict", files=parts)

            post({"crp": (None, "3")})
            wait_until(lambda: batches)
            yield SimpleNamespace(
                url=url, client=client, post=post, go=go, batches=batches, waiting=waiting
            )
            go.set()


def test_waiting_cases_are_one_batch_and_the_next_gets_503(held, client, table):
    cases = [parts_of(table.iloc[place]) for place in range(7)]
    cases[3]["image"] = "a.png", b"broken"
    sent = [held.post(case) for case in cases]
    held.waiting(8)
    with begun(held.url, "Content-Length: 9999") as unfinished:
        assert status_on(unfinished) == 503
    held.go.set()
    answers = [each.result().json() for each in sent]
    assert held.batches == [1, 7]
    assert "'image'" in answers[3]["error"]
    for case, answer in zip(cases, answers, strict=True):
        assert answer == pytest.approx(client.post("/predict", files=case).json(), abs=1e-3)


def test_a_case_that_breaks_the_model_fails_alone_and_is_not_quoted(held, capfd):
    sent = [held.post({"notes": (None, note)}) for note in ("cough", "poison", "quiet")]
    held.waiting(4)
    held.go.set()
    assert [each.result().status_code for each in sent] == [200, 500, 200]
    assert "poison" not in sent[1].result().text + capfd.readouterr().err


def test_a_client_that_leaves_gives_up_its_place(held):
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 5\r\n"
    with opened(held.url, head + b"Content-Type: application/x-www-form-urlencoded\r\n\r\ncrp=3"):
        held.waiting(2)
    held.waiting(1)
    held.go.set()
    held.waiting(0)
    assert held.batches == [1]


def test_a_large_upload_is_refused_before_it_ends(address):
    with begun(address, "Content-Length: 5000001") as declared:
        assert status_on(declared) == 413
    with begun(address, "Transfer-Encoding: chunked") as endless:
        endless.sendall(chunk(bytes(1_000_000)) * 5)
        assert status_on(endless) == 413


def test_unfinished_uploads_share_one_bound(model, monkeypatch):
    monkeypatch.setattr(intake, "SPARE_BYTES", 0)
    large = {"notes": (None, " " * 400_000 + "cough")}
    with serving(model, port=0, max_upload=1, queue=1) as url, connect(url) as client:
        with ExitStack() as stack:
            slow = [stack.enter_context(begun(url, "Content-Length: 999999")) for _ in range(2)]
            for connection in slow:
                connection.sendall(bytes(700_000))
            (refused,) = select.select(slow, [], [], 30)[0]
            assert status_on(refused) == 503
            assert SICK in client.post("/predict", data={"crp": "3"}).json()
        wait_until(lambda: client.post("/predict", files=large).status_code == 200)


def test_an_upload_is_let_go_at_once_however_it_ends(address):
    body = b'--b\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n'
    body += bytes(2_000_000) + b"\r\n--b--"
    head = f"HTTP/1.1\r\nHost: localhost\r\nContent-Type: {FORM}\r\nContent-Length: {len(body)}"

    def send_each_way():
        for route in ("predict", "explain", "preview", "table"):
            request = f"POST /{route} {head}\r\n\r\n".encode() + body
            opened(address, request[:-9]).close()
            with opened(address, request) as whole:
                assert status_on(whole) == 422

    send_each_way()
    gc.disable()
    tracemalloc.start()
    try:
        send_each_way()
        wait_until(lambda: tracemalloc.get_traced_memory()[0] < len(body))
    finally:
        tracemalloc.stop()
        gc.enable()


def test_silent_clients_are_dropped(model):
    with (
        serving(model, port=0, patience=0.3) as url,
        opened(url) as mute,
        opened(url, b"POST /pre") as halting,
        begun(url, "Content-Length: 9999") as stalled,
    ):
        assert status_on(stalled) == 408
        assert mute.recv(1) == halting.recv(1) == b""


def test_connections_are_bounded(model, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 2)
    with serving(model, port=0, queue=1) as url, ExitStack() as stack:
        *_, last = [stack.enter_context(opened(url)) for _ in range(4)]
        assert status_on(last) == 503
