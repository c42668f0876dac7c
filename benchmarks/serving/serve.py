"""The server's agreement with `predict`, its time for one case, and its rate with 16 clients.

python -m benchmarks serve MODEL TABLE [--repeats 30]

The table's images should all differ, since `predict` encodes a repeated one once. The server runs
on loopback in a process of its own. Processor time is steadier on a busy machine.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import pandas as pd
import psutil

import hilum
from hilum.cohort.load import read_new
from hilum.model.model import Model
from hilum.tables.options import FileOptions

CLIENTS = 16
Form = dict[str, tuple[str | None, str | bytes]]


@contextmanager
def server(model: Path, *options: str) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "hilum", "serve", str(model), "--port", "0", *options]
    process = psutil.Popen(command, stderr=subprocess.PIPE, text=True)
    try:
        said = ""
        while not (address := re.search(r"http://[\d.]+:\d+", said)):
            said += (line := process.stderr.readline())
            if not line:
                sys.exit(said)
        yield address[0], process
    finally:
        process.terminate()
        print(process.communicate()[1], end="", file=sys.stderr)


def forms_of(model: Model, table: Path) -> list[Form]:
    reading = read_new(table, model.table_schema, FileOptions())
    images, cells = reading.cohort.images, reading.table.cells
    texts = [name for name in model.columns if name in cells and name not in images]
    return [
        {name: (None, cells[name][row]) for name in texts}
        | {name: ("image", paths[row].read_bytes()) for name, paths in images.items() if paths[row]}
        for row in range(len(cells))
    ]


def uncached(model: Model, table: Path | pd.DataFrame, **options: Any) -> pd.DataFrame:
    """`predict` with an empty cache, as the server has none."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["HILUM_CACHE"] = cache
        return model.predict(table, **options)


def plain_encoder() -> Callable[[], object]:
    import timm
    import torch

    network = timm.create_model("vit_small_patch14_dinov2", num_classes=0, img_size=224).eval()
    return torch.inference_mode()(lambda: network(torch.rand(1, 3, 224, 224)))


def seconds(work: Callable[[], object], process: psutil.Process) -> np.ndarray:
    """Wall-clock, and the processor time of `process`."""
    before = time.perf_counter(), sum(process.cpu_times()[:2])
    work()
    return np.subtract((time.perf_counter(), sum(process.cpu_times()[:2])), before)


def show(name: str, ours: np.ndarray, theirs: np.ndarray, unit: str) -> None:
    wall, cpu = ours / theirs
    print(f"{name}: {wall:.2f} ({ours[0]:.1f} over {theirs[0]:.1f} {unit}); {cpu:.2f} in CPU time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("table", type=Path)
    parser.add_argument("--repeats", type=int, default=30)
    arguments = parser.parse_args()
    model, plain, here = hilum.load(arguments.model), plain_encoder(), psutil.Process()
    forms = forms_of(model, arguments.table)
    keys = [f"p_{name}" for name in model.classes]
    results: dict[str, pd.DataFrame] = {}

    with server(arguments.model) as (address, process), httpx.Client(trust_env=False) as client:

        def post(form: Form, route: str = "predict") -> dict[str, Any]:
            answer = client.post(f"{address}/{route}", files=form, timeout=600)
            return answer.raise_for_status().json()

        def crowd() -> None:
            with ThreadPoolExecutor(CLIENTS) as pool:
                results["crowd"] = pd.DataFrame(pool.map(post, forms))

        def offline() -> None:
            results["predict"] = uncached(model, arguments.table)

        plain(), post(forms[0], "explain")
        alone, times = [], []
        for form in forms[: arguments.repeats]:
            # In turn, so that a change in the machine's load falls on all three alike.
            time.sleep(0.2)
            passed = seconds(plain, here)
            time.sleep(0.2)
            one = seconds(lambda form=form: alone.append(post(form)), process)
            times.append([passed, one, seconds(lambda form=form: post(form, "explain"), process)])
        # Processor time ticks too coarsely for a median.
        wall, cpu = np.median(times, axis=0)[:, 0], np.mean(times, axis=0)[:, 1]
        passed, one, explained = 1000 * np.column_stack([wall, cpu])
        show("one case, over a float32 pass of DINOv2-small", one, passed, "ms")
        show("an explanation, over a prediction", explained, one, "ms")

        first = pd.read_csv(arguments.table, nrows=CLIENTS)
        uncached(model, first, images=arguments.table.parent)  # Warm, as the server is.
        rates = len(forms) / seconds(crowd, process), len(forms) / seconds(offline, here)
        show(f"{len(forms)} cases from {CLIENTS} clients, over predict", *rates, "a second")

    for name, answers in (("one at a time", pd.DataFrame(alone)), ("together", results["crowd"])):
        gap = (answers[keys] - results["predict"][keys]).abs().max(axis=None)
        print(f"largest difference from predict, {name}: {gap:.2g}")


if __name__ == "__main__":
    main()
