"""Load on loopback, with broken uploads and dropped connections. Exits 1 if the server fails it.

python -m benchmarks load MODEL TABLE [--seconds 300] [--pause 0]

Sixteen clients act in bursts, so that their cases share batches. Every answer must carry its own
case's probabilities, and memory in the last third must be within 5% of that in the middle third.
"""

import argparse
import random
import socket
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import numpy as np
import pandas as pd

import hilum
from benchmarks.serving.serve import CLIENTS, Form, forms_of, server

LIMIT_MB, PATIENCE = 8, 5
TOLERANCE = 0.01
SHARES = {
    "whole": 8,
    "explained": 0.3,
    "broken image": 2,
    "cut form": 1,
    "too large": 0.5,
    "dropped early": 2,
    "dropped late": 1,
    "stalled": 2,
}
STATUSES = {"whole": 200, "explained": 200, "broken image": 422, "cut form": 400, "too large": 413}


class Crowd:
    def __init__(self, address: str, forms: list[Form], expected: pd.DataFrame) -> None:
        self._url, self._forms, self._expected = urlsplit(address), forms, expected
        self._client = httpx.Client(base_url=address, timeout=120, trust_env=False)
        self.stalled: list[socket.socket] = []

    def act(self, kind: str, row: int) -> str:
        """What came of it. Anything that should not happen starts with WRONG."""
        form = dict(self._forms[row])
        image = next(name for name, (filename, _) in form.items() if filename)
        if kind == "broken image":
            form[image] = "image", form[image][1][:100]
        elif kind != "whole" and kind != "explained":
            megabytes = LIMIT_MB + 1 if kind == "too large" else 2
            form[image] = "image", form[image][1] + bytes(megabytes * 1_000_000)
        route = "/explain" if kind == "explained" else "/predict"
        request = self._client.build_request("POST", route, files=form)
        body, headers = request.read(), {"Content-Type": request.headers["Content-Type"]}
        if kind not in STATUSES:
            self._abandon(kind, body, headers["Content-Type"])
            return kind
        content = {"cut form": body[:-20], "too large": iter([body])}.get(kind, body)
        answer = self._client.post(route, content=content, headers=headers)
        if answer.status_code != STATUSES[kind]:
            return f"WRONG status for {kind}: {answer.status_code}"
        if answer.is_success:
            found = answer.json()
            found |= {f"p_{name}": p for name, p in found.get("probabilities", {}).items()}
            if any(abs(found[key] - p) > TOLERANCE for key, p in self._expected.iloc[row].items()):
                return "WRONG answer"
        return f"{kind}: {answer.status_code}"

    def _abandon(self, kind: str, body: bytes, content_type: str) -> None:
        head = (
            f"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: {content_type}\r\n"
            f"Content-Length: {len(body)}\r\n\r\n"
        )
        connection = socket.create_connection((self._url.hostname, self._url.port), timeout=120)
        with suppress(ConnectionError):
            connection.sendall(head.encode() + (body if kind == "dropped late" else body[:-1000]))
        if kind == "stalled":
            self.stalled.append(connection)
        else:
            connection.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("table", type=Path, help="every row has an image")
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--pause", type=float, default=0, help="seconds between bursts")
    arguments = parser.parse_args()
    model = hilum.load(arguments.model)
    expected = model.predict(arguments.table)[[f"p_{name}" for name in model.classes]]
    forms = forms_of(model, arguments.table)
    dice, outcomes, memory = random.Random(0), Counter[str](), []

    options = "--max-upload", str(LIMIT_MB), "--patience", str(PATIENCE)
    with (
        server(arguments.model, *options) as (address, process),
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        crowd, end = Crowd(address, forms, expected), time.monotonic() + arguments.seconds
        while time.monotonic() < end:
            kinds = dice.choices(list(SHARES), list(SHARES.values()), k=CLIENTS)
            outcomes.update(pool.map(crowd.act, kinds, dice.sample(range(len(forms)), CLIENTS)))
            while len(crowd.stalled) > 2 * CLIENTS:
                crowd.stalled.pop(0).close()
            memory.append(process.memory_info().rss / 1e6)
            time.sleep(arguments.pause)
        for connection in crowd.stalled:
            connection.close()

    for outcome, count in sorted(outcomes.items()):
        print(f"{count:6,}  {outcome}")
    first = expected.iloc[:, 0].to_numpy()
    told = (np.abs(first[:, None] - first) > TOLERANCE).mean()
    print(f"Another case's answer would be noticed for {told:.0%} of the pairs of cases.")
    print("MB by tenth of the run:", *(f"{np.median(p):.0f}" for p in np.array_split(memory, 10)))
    _, middle, last = map(np.median, np.array_split(memory, 3))
    sys.exit(int(last > 1.05 * middle or any(name.startswith("WRONG") for name in outcomes)))


if __name__ == "__main__":
    main()
