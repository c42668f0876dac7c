"""Time reading and typing a large simulated table, over `pandas.read_csv` of the same file.

python -m benchmarks read_table [--rows 100000] [--columns 200] [--repeats 3]
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from hilum.cohort.load import read_training
from hilum.cohort.options import TableOptions
from hilum.cohort.records import read_records

KINDS = {
    "plain": "two decimals, a third empty",
    "precise": "full-precision floats, NA for missing",
    "typed": "a tenth of the cells flagged, as 12.6 H",
    "units": "a unit in every cell, as 12.6 mg/L",
}


def simulate(path: Path, kind: str, rows: int, columns: int) -> None:
    random = np.random.default_rng(0)
    table = {
        "patient_id": pa.array([f"P{row // 2:06}" for row in range(rows)]),
        "label": pa.array(random.choice(["ill", "well"], rows)),
    }
    for index in range(columns - 2):
        if index % 20 == 0:
            table[f"group_{index}"] = pa.array(random.choice(["a", "b", "c"], rows))
            continue
        values = random.normal(50, 10, rows)
        values = values if kind == "precise" else values.round(2)
        cells = pa.array(values, mask=random.random(rows) < 1 / 3).cast(pa.string())
        if kind == "precise":
            cells = cells.fill_null("NA")
        if kind == "typed":
            flagged = pc.binary_join_element_wise(cells, "H", " ")
            cells = pc.if_else(random.random(rows) < 0.1, flagged, cells)
        if kind == "units":
            cells = pc.binary_join_element_wise(cells, "mg/L", " ")
        table[f"lab_{index}"] = cells
    csv.write_csv(pa.table(table), path, csv.WriteOptions(quoting_style="none"))


def best_times(work: Callable[[], object], repeats: int) -> np.ndarray:
    """The least wall-clock and processor seconds."""
    times = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return np.min(times, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--columns", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    options = TableOptions(label="label")
    warnings.simplefilter("ignore", pd.errors.DtypeWarning)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for kind, description in KINDS.items():
            simulate(path, kind, arguments.rows, arguments.columns)
            theirs = best_times(partial(pd.read_csv, path), arguments.repeats)
            ours = best_times(partial(read_training, path, options), arguments.repeats)
            wall, cpu = ours / theirs
            print(
                f"{description}: {ours[0]:.2f} s against {theirs[0]:.2f} s, "
                f"{wall:.2f}x ({cpu:.2f}x in processor time)"
            )
        simulate(path, "plain", 100, arguments.columns)
        reading = read_training(path, options)
    record = {str(name): cell for name, cell in reading.table.cells.iloc[0].items()}
    one = best_times(partial(read_records, [record], reading.cohort.schema), 1)
    print(f"one new record of {arguments.columns} columns: {one[0] * 1000:.2f} ms")


if __name__ == "__main__":
    main()
