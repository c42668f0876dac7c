"""Whole processes, timed."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

# A process inherits its parent's peak memory, so a small one stands between.
_LAUNCHER = """
import json, resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call([sys.executable, *sys.argv[2:]])
seconds = time.perf_counter() - started
with open(sys.argv[1], "w") as result:
    json.dump([status, seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss], result)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float


def timed(*arguments: object, cache: Path | None = None) -> Cost:
    """Runs Python with these arguments, and with `cache` as hilum's cache."""
    environment = os.environ | ({"HILUM_CACHE": str(cache)} if cache else {})
    with tempfile.NamedTemporaryFile() as result:
        command = [sys.executable, "-c", _LAUNCHER, result.name, *map(str, arguments)]
        run = subprocess.run(command, env=environment, capture_output=True, text=True)
        status, seconds, kilobytes = json.loads(result.read())
    found_a_fault = "audit" in arguments and status == 1
    if status and not found_a_fault:
        raise RuntimeError(run.stderr)
    return Cost(seconds, kilobytes * 1024 / 1e9)


def plain_script(table: Path, *label: str) -> Cost:
    return timed(Path(__file__).with_name("plain.py"), table, *label)
