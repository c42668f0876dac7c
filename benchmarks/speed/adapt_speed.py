"""`hilum adapt` as a whole process from an empty cache, over the plain script on its images.

Usage: HILUM_TEST_DATA=... python -m benchmarks adapt_speed [METHOD ...]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.shared.adapt_pairs import PAPER_PAIRS, domain
from benchmarks.shared.processes import plain_script, timed
from benchmarks.shared.tasks import data_folder, markdown


def main(methods: list[str]) -> None:
    tables = [data_folder() / "adaptation" / f"{name}.csv" for name in PAPER_PAIRS[0]]
    with tempfile.TemporaryDirectory() as scratch:
        both = Path(scratch, "both.csv")
        pd.concat(map(domain, PAPER_PAIRS[0])).to_csv(both, index=False)
        plain = plain_script(both, "label")
        costs = {"the plain script": plain}
        for method in methods:
            command = ["-m", "hilum", "adapt", *tables, "--label", "label", "--method", method]
            command += ["--out", Path(scratch, method)]
            costs[method] = timed(*command, cache=Path(scratch, f"{method}-cache"))
    rows = [
        {
            "Run": name,
            "Seconds": cost.seconds,
            "Ratio": cost.seconds / plain.seconds,
            "GB": cost.gigabytes,
        }
        for name, cost in costs.items()
    ]
    print(markdown(rows))


if __name__ == "__main__":
    main(sys.argv[1:] or ["auto", "marpda"])
