"""`hilum train` as a whole process with its validation, over the plain script.

    python -m benchmarks train_speed [METHOD[:PRESET] ...] [--nih14]

Each method starts from an empty cache. Weights are already downloaded, as for the plain script.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.shared.processes import plain_script, timed
from benchmarks.shared.tasks import TASKS, data_folder, markdown, table_of
from hilum.cache.store import ENCODERS

TASK = "cohen diagnosis"


def feature_bytes(cache: Path) -> int:
    files = (path for path in cache.rglob("*") if path.is_file())
    return sum(path.stat().st_size for path in files if cache / ENCODERS not in path.parents)


def main(methods: list[str], nih14: bool) -> None:
    if nih14:
        table, label = data_folder() / "nih14/cases.csv", "findings"
        plain = plain_script(table)
    else:
        table, label = table_of(TASK), TASKS[TASK][1]
        plain = plain_script(table, label)
    films = len(pd.read_csv(table))
    runs = [("the plain script", plain, "")]
    for method in methods:
        name, _, preset = method.partition(":")
        with tempfile.TemporaryDirectory() as scratch:
            cache = Path(scratch, "cache")
            command = ["-m", "hilum", "train", table, "--label", label, "--method", name]
            command += ["--preset", preset or "default"]
            command += ["--out", Path(scratch, "model"), "--overwrite"]
            cost = timed(*command, cache=cache)
            runs.append(
                (f"{method}, empty cache", cost, f"{feature_bytes(cache) / films / 1e3:.0f}")
            )
            if method == "auto" and not nih14:
                runs.append(("auto, full cache", timed(*command, cache=cache), ""))
    rows = [
        {
            "Run": run,
            "Seconds": f"{cost.seconds:.1f}",
            "Over the plain script": f"{cost.seconds / plain.seconds:.2f}",
            "Peak memory, GB": f"{cost.gigabytes:.2f}",
            "Cache per film, kB": cached,
        }
        for run, cost, cached in runs
    ]
    print(markdown(rows))
    task = "nih14, where the plain script only encodes the films" if nih14 else TASK
    print(f"\nWhole processes on the {films:,} films of {task}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=["auto"])
    parser.add_argument("--nih14", action="store_true", help=f"in place of {TASK}")
    main(**vars(parser.parse_args()))
