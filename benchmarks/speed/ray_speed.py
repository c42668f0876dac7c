"""`hilum predict --ray local` over the local path, as whole processes with an empty cache.

python -m benchmarks ray_speed [--films 10000]
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.shared import loads
from benchmarks.shared.processes import timed


def main(films: int, work: Path) -> None:
    model = loads.usual_model(work)
    table = loads.saved(loads.small_films(films, work / "films"), work / "new.csv")
    seconds, answers = {}, {}
    for name, options in {"ray": ["--ray", "local"], "here": []}.items():
        command = "predict", model, table, "--out", work / f"{name}.csv", *options
        seconds[name] = timed("-m", "hilum", *command, cache=work / name).seconds
        answers[name] = pd.read_csv(work / f"{name}.csv").filter(like="p_")
    gap = (answers["ray"] - answers["here"]).abs().max(axis=None, skipna=False)
    print(
        f"{films:,} films: {seconds['ray']:.0f} s through Ray and {seconds['here']:.0f} s without, "
        f"a ratio of {seconds['ray'] / seconds['here']:.2f}. Largest difference: {gap:.2g}."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--films", type=int, default=10_000)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().films, Path(scratch))
