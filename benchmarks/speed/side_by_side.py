"""Two trainings side by side, over one alone. Run it on a quiet machine.

    python -m benchmarks side_by_side [METHOD ...] [--patients 120] [--set KEY=VALUE]

Each process may use every core, so a ratio of 2 is the work shared with no loss.
"""

import argparse
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.shared.processes import timed
from benchmarks.shared.tasks import markdown
from hilum.workflows.simulate import LABEL, simulate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "methods", nargs="*", default=["auto", "pcn2", "hofn", "kg-attention", "marpda"]
    )
    parser.add_argument("--patients", type=int, default=120)
    parser.add_argument("--set", action="append", default=[], help="as for `hilum train`")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(2) as pool:
        folder = Path(name)
        table = simulate(folder, given.patients)

        def seconds(method: str, at_once: int) -> float:
            def train(number: int) -> float:
                own = folder / f"run{number}"
                command = ["-m", "hilum", "train", table, "--label", LABEL, "--method", method]
                command += ["--folds", 2, "--repeats", 1, "--out", own / "model"]
                command += [word for setting in given.set for word in ("--set", setting)]
                cost = timed(*command, cache=own / "cache")
                shutil.rmtree(own)
                return cost.seconds

            return max(pool.map(train, range(at_once)))

        rows = []
        for method in given.methods:
            # The pair goes first, so that a cold start counts against it.
            two, one = seconds(method, 2), seconds(method, 1)
            figures = {"One, seconds": one, "Two side by side": two, "Ratio": two / one}
            rows.append({"Method": method} | {key: f"{x:.2f}" for key, x in figures.items()})
    print(markdown(rows))
    print(
        f"\n`hilum train` with two folds on {given.patients} simulated patients with a film, "
        "a note and fields. Each process starts from an empty cache of its own."
    )


if __name__ == "__main__":
    main()
