"""Whole processes, timed."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float


def timed(*arguments: object, cache: Path | None = None) -> Cost:
    """Runs Python with these arguments, and with `cache` as hilum's cache."""
    environment = os.environ | ({"HILUM_CACHE": str(cache)} if cache else {})
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            raise RuntimeError(log.read().decode())
        return Cost(time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9)


def plain_script(table: Path, *label: str) -> Cost:
    return timed(Path(__file__).with_name("plain.py"), table, *label)
