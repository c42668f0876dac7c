"""One job through the command, Python or HTTP, each in a fresh process with no features cached."""

import json
import resource
import shutil
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import hilum
from benchmarks.shared.processes import Cost, timed
from hilum.cache.store import FEATURES, cache_location
from hilum.cache.trimming import CHECKPOINTS

CLIENTS = 8


@dataclass(frozen=True)
class Job:
    verb: str
    arguments: list[Path]
    options: dict[str, Any] = field(default_factory=dict)
    warm_up: Path | None = None
    """A table of one other case, for a model that a program or server would keep loaded."""


def _afresh(job: Job) -> None:
    (cache_location() / FEATURES).unlink(missing_ok=True)
    shutil.rmtree(cache_location() / CHECKPOINTS, ignore_errors=True)
    if out := job.options.get("out"):
        for path in out.parent.glob(f"{out.stem}*"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def by_command(job: Job) -> Cost:
    _afresh(job)
    flags = [part for name, value in job.options.items() for part in (f"--{name}", _text(value))]
    return timed("-m", "hilum", job.verb, *job.arguments, *flags)


def _text(value: object) -> str:
    return ",".join(value) if isinstance(value, list) else str(value)


def in_python(job: Job) -> Cost:
    """The call alone, after the import and any warm-up. The memory is the whole process's."""
    _afresh(job)
    result = cache_location() / "result.json"
    timed("-m", __name__, json.dumps(vars(job), default=str), result)
    return Cost(*json.loads(result.read_text()))


def _call(job: Job) -> Cost:
    verb, arguments = getattr(hilum, job.verb), list(job.arguments)
    if job.warm_up:
        arguments[0] = hilum.load(arguments[0])
        verb(arguments[0], job.warm_up, **job.options)
    started = time.perf_counter()
    verb(*arguments, **job.options)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    return Cost(time.perf_counter() - started, peak)


@contextmanager
def over_http(model: Path) -> Iterator[Any]:
    """Yields what times a job on this model's server. The memory is its peak so far."""
    import httpx
    import pandas as pd

    from benchmarks.serving.serve import server

    with server(model) as (address, process), httpx.Client(trust_env=False) as client:

        def post(route: str, cells: dict[str, str]) -> None:
            form: dict[str, Any] = {name: (None, cell) for name, cell in cells.items()}
            if "image" in cells:
                form["image"] = "image", Path(cells["image"]).read_bytes()
            client.post(f"{address}/{route}", files=form, timeout=600).raise_for_status()

        def cost(job: Job) -> Cost:
            rows = pd.read_csv(job.arguments[1], dtype=str).to_dict("records")
            if job.warm_up:
                post(job.verb, pd.read_csv(job.warm_up, dtype=str).iloc[0].to_dict())
            started = time.perf_counter()
            if "image" in rows[0] or len(rows) == 1:
                with ThreadPoolExecutor(CLIENTS) as pool:
                    list(pool.map(lambda cells: post(job.verb, cells), rows))
            else:
                table = {"table": ("new.csv", job.arguments[1].read_bytes())}
                client.post(f"{address}/table", files=table, timeout=600).raise_for_status()
            seconds = time.perf_counter() - started
            status = Path(f"/proc/{process.pid}/status").read_text()
            return Cost(seconds, int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9)

        yield cost


if __name__ == "__main__":
    measured = _call(Job(**json.loads(sys.argv[1])))
    Path(sys.argv[2]).write_text(json.dumps([measured.seconds, measured.gigabytes]))
