"""Time `assemble` on a simulated lab table larger than memory, over one pass of DuckDB's reader.

By default every row belongs to a case's patient, which is the most work. Up to ten million
records are listed as CSV, which takes longer for each row than Parquet does.

python -m benchmarks assemble_large [--rows 50000000] [--cases 10000] [--patients N] [--folder DIR]
"""

import argparse
import tempfile
from pathlib import Path

import duckdb

from benchmarks.speed.assemble import START, TESTS, apart
from hilum.console import silence
from hilum.workflows.assemble import assemble


def simulate(labs: Path, stays: Path, rows: int, cases: int, patients: int) -> None:
    """Twenty days of results, of which each case's window holds seven."""
    duckdb.execute("SET enable_progress_bar = false")
    duckdb.sql(
        f"""SELECT printf('P%07d', hash(n, 1) % {patients}) AS patient,
            TIMESTAMP '{START}' + to_seconds(hash(n, 2) % {20 * 86_400}) AS time,
            'lab' || hash(n, 3) % {TESTS} AS test,
            (3000 + hash(n, 4) % 2000 + hash(n, 5) % 2000) / 100 AS value, 'mg/L' AS unit
        FROM range({rows}) AS rows(n)"""
    ).write_csv(str(labs))
    duckdb.sql(
        f"""SELECT printf('P%07d', n) AS patient, '2020-03-12 12:00' AS admitted, n % 2 AS died
        FROM range({cases}) AS cases(n)"""
    ).write_csv(str(stays))


def read_only(labs: Path) -> None:
    duckdb.execute("SET enable_progress_bar = false")
    duckdb.read_csv(str(labs)).aggregate("max(COLUMNS(*))").fetchall()


def join(labs: Path, stays: Path) -> None:
    with silence():
        out = labs.with_name("cases.csv")
        assemble(table=[stays, labs], at="admitted", out=out, overwrite=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--patients", type=int, help="in the lab table; by default, the cases'")
    parser.add_argument("--folder", type=Path, help="keep the simulated export here for next time")
    options = parser.parse_args()
    patients = options.patients or options.cases
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        labs = folder / f"labs-{options.rows}-{patients}-{options.cases}.csv"
        stays = folder / f"stays-{options.cases}.csv"
        if not labs.exists():
            apart(simulate, labs, stays, options.rows, options.cases, patients)
        base_wall, base_cpu, _ = min(apart(read_only, labs) for _ in range(2))
        wall, cpu, peak = apart(join, labs, stays)
    print(f"DuckDB's reader: {base_wall:.1f} s, {base_cpu:.1f} s of CPU")
    print(
        f"assemble: {wall:.1f} s, {cpu:.1f} s of CPU, {peak:.2f} GB; "
        f"{wall / base_wall:.2f}x the line above ({cpu / base_cpu:.2f}x in CPU)"
    )


if __name__ == "__main__":
    main()
