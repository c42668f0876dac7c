"""`hilum report` on cohen diagnosis as a whole process, over a `train` with a full cache.

    python -m benchmarks report_speed [--cpu-time]

It uses your cache, which a first `train` fills.
"""

import argparse
import os
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.shared.processes import timed
from benchmarks.shared.tasks import TASKS, markdown, table_of

TASK = "cohen diagnosis"
RUNS = 3


def main(cpu_time: bool) -> None:
    def seconds(*arguments: object) -> float:
        before = sum(os.times()[2:4])
        wall = timed("-m", "hilum", *arguments, "--overwrite").seconds
        return sum(os.times()[2:4]) - before if cpu_time else wall

    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model")
        train = "train", table_of(TASK), "--label", TASKS[TASK][1], "--out", model
        report = "report", model, "--out", Path(scratch, "paper")
        _, *pairs = [(seconds(*train), seconds(*report)) for _ in range(1 + RUNS)]
    training, reporting = map(median, zip(*pairs, strict=True))
    row = {"train, s": f"{training:.1f}", "report, s": f"{reporting:.1f}"}
    print(markdown([row | {"Ratio": f"{reporting / training:.2f}"}]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    main(**vars(parser.parse_args()))
