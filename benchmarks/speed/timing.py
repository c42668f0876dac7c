"""Every verb and method through each interface, on one case, a usual table and ten times that.

    python -m benchmarks timing WORK_FOLDER [--only WORD ...] [--write]

Results are kept in the work folder. `--only` measures again the rows whose name holds a word, and
`--write` puts the table into docs/timing.md. Linux only.
"""

import argparse
import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import pandas as pd

from benchmarks.shared import loads
from benchmarks.shared.interfaces import Job, by_command, in_python, over_http
from benchmarks.shared.processes import Cost
from benchmarks.shared.tasks import markdown, write_table
from benchmarks.speed.assemble import simulate_films, simulate_labs
from hilum.methods.registry import METHODS

USUAL = 100
NETWORK_FOLDS = {"folds": 2}
QUICK = "auto", "logistic", "svm", "tree", "forest"


@dataclass(frozen=True)
class Row:
    name: str
    job: Callable[[int], Job]
    """For this many cases."""
    sizes: tuple[int, ...] = (USUAL, 10 * USUAL)
    served: bool = False


class Plan:
    def __init__(self, work: Path) -> None:
        self.work = work
        self.table, self.model = cache(self._table), cache(self._model)

    def _table(self, kind: str, count: int) -> Path:
        makers: dict[str, Callable[[int], pd.DataFrame]] = {
            "usual": loads.usual,
            "new": partial(loads.usual, new=True),
            "wide": loads.wide,
            "long_notes": loads.long_notes,
        }
        maker = makers.get(kind) or partial(getattr(loads, kind), folder=self.work / kind)
        # Zero stands for the warm-up: the second case alone.
        table = maker(count) if count else maker(2)[1:]
        return loads.saved(table, self.work / f"{kind}-{count}.csv")

    def _model(self, method: str, kind: str = "usual") -> Path:
        if not (folder := self.work / f"model-{method}-{kind}").exists():
            by_command(self.training(method, USUAL, kind, folder))
        return folder

    def training(
        self, method: str, count: int, kind: str = "usual", out: Path | None = None
    ) -> Job:
        options = {"label": loads.LABEL, "method": method, "out": out or self.work / "out"}
        return Job(
            "train", [self.table(kind, count)], options | ({} if method in QUICK else NETWORK_FOLDS)
        )

    def predicting(self, method: str, kind: str, count: int) -> Job:
        model = self.model(method, "wide" if kind == "wide" else "usual")
        out = {"out": self.work / "out.csv"}
        return Job("predict", [model, self.table(kind, count)], out, self.table(kind, 0))

    def studying(self, verb: str, count: int, **options: object) -> Job:
        return Job(verb, [self.table("usual", count)], {"label": loads.LABEL, **options})

    def using(self, verb: str, out: str, count: int, warm: bool = False) -> Job:
        row = {"row": 1} if verb == "explain" and count == 1 else {}
        arguments = [self.model("auto", "usual"), self.table("new", count)]
        return Job(
            verb, arguments, {"out": self.work / out, **row}, self.table("new", 0) if warm else None
        )

    def assembling(self, count: int) -> Job:
        pacs, labs = self.work / f"pacs-{count}", self.work / f"labs-{count}.csv"
        if not labs.exists():
            simulate_films(pacs, 2 * count)
            simulate_labs(labs, 100 * count, count // 2)
        return Job("assemble", [], {"dicom": pacs, "table": labs, "out": self.work / "out.csv"})

    def rows(self) -> Iterator[Row]:
        each = 1, USUAL, 10 * USUAL
        yield Row("demo", lambda _: Job("demo", [], {"out": self.work / "out"}), (USUAL,))
        yield Row("assemble", self.assembling, (10 * USUAL, 100 * USUAL))
        yield Row("audit", partial(self.studying, "audit"))
        yield Row("embed", lambda count: Job("embed", [self.table("new", count)]), each)
        yield Row("evaluate", partial(self.using, "evaluate", "out.html"))
        yield Row(
            "explain, a case", partial(self.using, "explain", "out.html", warm=True), (1,), True
        )
        yield Row("explain, a table", partial(self.using, "explain", "out.html"))
        yield Row(
            "compare",
            partial(self.studying, "compare", methods=["auto", "logistic"], out=self.work / "out"),
        )
        yield Row("adapt", partial(self.using, "adapt", "out"))
        yield Row(
            "export",
            lambda _: Job("export", [self.model("auto", "usual")], {"out": self.work / "out"}),
            (1,),
        )
        for method in METHODS:
            yield Row(f"train, {method}", partial(self.training, method))
        yield Row(
            "train, 500 fields",
            partial(self.training, "auto", kind="wide"),
            (5 * USUAL, 50 * USUAL),
        )
        for method in METHODS:
            yield Row(f"predict, {method}", partial(self.predicting, method, "new"), each, True)
        for name, kind, count in [
            ("full-size films", "full_size_films", 16),
            ("DICOM films", "dicom_films", 16),
            ("CT series", "ct_series", 4),
            ("clips", "clips", 5),
            ("notes of 2,000 words", "long_notes", USUAL),
            ("500 fields", "wide", 10 * USUAL),
        ]:
            job = partial(self.predicting, "auto", kind)
            yield Row(f"predict, {name}", job, (1, count, 10 * count), served=kind != "ct_series")


def measured(row: Row) -> Iterator[dict[str, str]]:
    jobs = list(map(row.job, row.sizes))
    with ExitStack() as stack:
        for name in ("command", "Python", "HTTP")[: 2 + row.served]:
            way = {"command": by_command, "Python": in_python}.get(name)
            way = way or stack.enter_context(over_http(jobs[0].arguments[0]))
            costs = list(map(_shown, map(way, jobs)))
            one = costs.pop(0) if row.sizes[0] == 1 else ""
            usual, tenfold = [*costs, "", ""][:2]
            cases = next((f"{size:,}" for size in row.sizes if size > 1), "")
            yield {
                "Job": row.name,
                "Through": name,
                "One case": one,
                "N": cases,
                "N cases": usual,
                "10 N cases": tenfold,
            }


def _shown(cost: Cost) -> str:
    decimals = 1 + (cost.seconds < 1) + (cost.seconds < 0.1)
    return f"{cost.seconds:.{decimals}f} s, {cost.gigabytes:.1f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="*", default=[])
    parser.add_argument("--write", action="store_true")
    given = parser.parse_args()
    work = given.work.resolve()
    (work / "results").mkdir(parents=True, exist_ok=True)
    os.environ["HILUM_CACHE"] = str(work / "cache")
    plan, table = Plan(work), []
    plan.model("auto", "usual")
    for row in plan.rows():
        kept = work / "results" / f"{row.name}.json"
        if any(word in row.name for word in given.only) or not (given.only or kept.exists()):
            if row.name.startswith("train, ") and (method := row.name[7:]) in METHODS:
                plan.model(method, "usual")  # Converts its encoder, which is done once for good.
            kept.write_text(json.dumps(list(measured(row))))
            print(markdown(json.loads(kept.read_text())).split("\n", 2)[2], flush=True)
        table += json.loads(kept.read_text()) if kept.exists() else []
    if given.write:
        write_table("timing.md", "timing", markdown(table))


if __name__ == "__main__":
    main()
