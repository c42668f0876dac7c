"""`hilum predict` on full-size films as a whole process with an empty cache, and the plain script.

python -m benchmarks predict_speed [--films 320] [--set KEY=VALUE]
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from benchmarks.shared import loads
from benchmarks.shared.processes import Cost, plain_script, timed
from benchmarks.shared.tasks import markdown

ORIGINALS = 8


def median(costs: list[Cost]) -> Cost:
    return Cost(*(statistics.median(getattr(c, name) for c in costs) for name in vars(costs[0])))


def main(films: int, settings: list[str], work: Path) -> None:
    model = loads.usual_model(work, *(word for each in settings for word in ("--set", each)))
    table = loads.full_size_films(10 * films, work / "films")

    def ours(rows: slice) -> Cost:
        path = loads.saved(table[rows], work / "new.csv")
        with tempfile.TemporaryDirectory(dir=work) as cache:
            command = "predict", model, path, "--out", work / "out.csv"
            return timed("-m", "hilum", *command, cache=Path(cache))

    def plain(rows: slice) -> Cost:
        return plain_script(loads.saved(table[rows], work / "new.csv"))

    singles = [slice(row, row + 1) for row in range(ORIGINALS)]
    costs = {
        1: (median(list(map(ours, singles))), median(list(map(plain, singles)))),
        films: (ours(slice(films)), plain(slice(films))),
    }
    rows = [
        {
            "Films": count,
            "Seconds": f"{own.seconds:.1f}",
            "The plain script": f"{other.seconds:.1f}",
            "Times faster": f"{other.seconds / own.seconds:.1f}",
            "Peak memory, GB": f"{own.gigabytes:.2f}",
        }
        for count, (own, other) in costs.items()
    ]
    print(markdown(rows), flush=True)
    usual, long = costs[films][0], ours(slice(None))
    print(
        f"Ten times the films: {long.seconds / usual.seconds:.1f} times the time and "
        f"{long.gigabytes / usual.gigabytes:.2f} times the memory."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--films", type=int, default=320)
    parser.add_argument("--set", action="append", default=[], help="as for `hilum train`")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(given.films, given.set, Path(scratch))
