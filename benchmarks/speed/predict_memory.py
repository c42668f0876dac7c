"""Peak memory of `hilum predict` on a simulated table, and on one ten times as long.

python -m benchmarks predict_memory [--rows 100000] [--labs 2] [--words 0]
    [--source .csv] [--out .csv]
"""

import argparse
import tempfile
from multiprocessing import Process
from pathlib import Path

from benchmarks.shared.processes import timed

WORDS = ["cough", "fever", "tired", "no", "wheeze", "pain", "chest", "night", "mild", "since"]


def prepare(folder: Path, arguments: argparse.Namespace) -> None:
    import numpy as np
    import pandas as pd

    import hilum
    from hilum.console import silence
    from hilum.tables.write import write_table

    random, rows = np.random.default_rng(0), 10 * arguments.rows
    sick = random.random(rows) < 0.5
    labs = random.normal(20, 8, (rows, arguments.labs)) + 3 * sick[:, None]
    table = pd.DataFrame(labs.round(2)).add_prefix("lab")
    table["patient_id"] = [f"P{row}" for row in range(rows)]
    table["label"] = np.where(sick, "sick", "well")
    if arguments.words:
        table["notes"] = [" ".join(note) for note in random.choice(WORDS, (rows, arguments.words))]
    with silence():
        hilum.train(table[:100], "label", folder / "model")
    write_table(table[: arguments.rows], folder / f"short{arguments.source}")
    write_table(table, folder / f"long{arguments.source}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"rows": 100_000, "labs": 2, "words": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--source", default=".csv")
    parser.add_argument("--out", default=".csv")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Apart, since a process's peak starts from that of the one that started it.
        maker = Process(target=prepare, args=(folder, arguments))
        maker.start()
        maker.join()
        command = "-m", "hilum", "predict", "--out", folder / f"out{arguments.out}"
        short, long = (
            timed(*command, folder / "model", folder / f"{length}{arguments.source}").gigabytes
            for length in ("short", "long")
        )
    print(f"{short * 1000:.0f} MB, then {long * 1000:.0f} MB: {long / short:.2f}x")


if __name__ == "__main__":
    main()
