"""How long an export takes, and how far its probabilities lie from those of `predict`.

python -m benchmarks export MODEL TABLE

Every row is scored whole, and then with each input left out.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import psutil

import hilum
from benchmarks.serving.serve import seconds
from hilum.cohort.schema import Role
from hilum.console import silence


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("table", type=Path)
    arguments = parser.parse_args()
    original, here = hilum.load(arguments.model), psutil.Process()
    schema, table = original.table_schema, pd.read_csv(arguments.table, dtype=str)
    left_out = {
        "nothing": [],
        **{name: [name] for name in schema.names(Role.IMAGE, Role.TEXT)},
        "the fields": schema.names(Role.NUMBER, Role.CATEGORY),
    }
    with tempfile.TemporaryDirectory() as scratch, silence():
        out = Path(scratch) / "export"
        command = [sys.executable, "-m", "hilum", "export", arguments.model, "--out", out]
        wall, _ = seconds(lambda: subprocess.run(command, check=True), here)
        print(f"The command took {wall:.1f} s, and {sum(here.cpu_times()[2:4]):.1f} s of CPU time.")
        models = original, hilum.load(out)
        for name, columns in left_out.items():
            cases = table.assign(**dict.fromkeys(columns))
            theirs, ours = (
                model.predict(cases, images=arguments.table.parent).filter(regex="^p_")
                for model in models
            )
            gaps = (ours - theirs).abs().max(axis=1).dropna()
            print(
                f"Leaving out {name}, {len(gaps)} cases differ by {gaps.max():.2g} at most "
                f"and {gaps.mean():.2g} on average."
            )


if __name__ == "__main__":
    main()
