"""How far the headline moves over six seeds on a small table, with one deal of the folds and more.

    python -m benchmarks repeats TABLE LABEL [--rows 120] [--ignore COLUMN ...]

The rows are one random subset, the same for every seed.
"""

import argparse

import numpy as np
import pandas as pd

import hilum
from benchmarks.shared.tasks import data_folder, markdown
from hilum.console import silence

SEEDS = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("label")
    parser.add_argument("--rows", type=int, default=120)
    parser.add_argument("--ignore", nargs="*", default=[])
    given = parser.parse_args()
    path = data_folder() / given.table
    subset = pd.read_csv(path, dtype=str).sample(given.rows, random_state=0)
    options = {"images": path.parent, "ignore": given.ignore}
    with silence():
        runs = [hilum.train(subset, given.label, seed=k, **options).metrics for k in range(SEEDS)]
    scores = {
        1: [run["by_repeat"][0] for run in runs],
        runs[0]["repeats"]: [run[run["compared"][0]]["value"] for run in runs],
    }
    rows = [
        {"Repeats": repeats, "Lowest": min(each), "Highest": max(each), "Range": np.ptp(each)}
        for repeats, each in scores.items()
    ]
    print(markdown(rows))


if __name__ == "__main__":
    main()
