"""`hilum train` on cohen diagnosis as a whole process, over the plain script.

    python -m benchmarks train_speed [METHOD[:PRESET] ...] [--peer PEER_PYTHON WORK_FOLDER]

Each method starts from an empty cache. Weights are already downloaded, as for the plain script.
`--peer` adds one fit of AutoGluon to four fifths of the cases; see the benchmark `peer`.
"""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.shared.processes import Cost, plain_script, timed
from benchmarks.shared.tasks import TASKS, markdown, table_of

TASK = "cohen diagnosis"


def main(methods: list[str], peer: list[str] | None) -> None:
    table, label = table_of(TASK), TASKS[TASK][1]
    costs = {"the plain script": plain_script(table, label)}
    for method in methods:
        name, _, preset = method.partition(":")
        with tempfile.TemporaryDirectory() as scratch:
            command = ["-m", "hilum", "train", table, "--label", label, "--method", name]
            command += ["--preset", preset or "default"]
            command += ["--out", Path(scratch, "model"), "--overwrite"]
            costs[f"{method}, empty cache"] = timed(*command, cache=Path(scratch, "cache"))
            if method == "auto":
                costs["auto, full cache"] = timed(*command, cache=Path(scratch, "cache"))
                costs["reading and the audit alone, empty cache"] = audit_cost(Path(scratch, "new"))
    if peer:
        costs["one AutoGluon fit"] = peer_cost(*peer)
    plain = costs["the plain script"].seconds
    rows = [
        {
            "Run": run,
            "Seconds": f"{cost.seconds:.1f}",
            "Over the plain script": f"{cost.seconds / plain:.2f}",
            "Peak memory, GB": f"{cost.gigabytes:.2f}",
        }
        for run, cost in costs.items()
    ]
    print(markdown(rows))


def audit_cost(cache: Path) -> Cost:
    return timed("-m", "hilum", "audit", table_of(TASK), "--label", TASKS[TASK][1], cache=cache)


def peer_cost(python: str, work: str) -> Cost:
    """Its `fit` call alone. The memory is that of its process."""
    fold = Path(work, TASK, "0")
    (fold / "result.json").unlink(missing_ok=True)
    whole = timed("-m", "benchmarks", "peer", python, work, TASK)
    result = json.loads((fold / "result.json").read_text())
    return Cost(result["seconds"], whole.gigabytes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=["auto"])
    parser.add_argument("--peer", nargs=2)
    main(**vars(parser.parse_args()))
