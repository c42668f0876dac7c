"""Each kind of task through the command, Python and HTTP: one case, a usual table, ten times that.

python -m benchmarks timing [--only WORD ...] [--through WAY ...] [--cpu-time]
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import pandas as pd

import hilum
from benchmarks.serving.serve import server
from benchmarks.shared import loads
from benchmarks.shared.processes import timed
from benchmarks.shared.tasks import markdown
from hilum.console import silence

USUAL = 200
SIZES = 1, USUAL, 10 * USUAL
WAYS = "command", "Python", "HTTP"
NEED_A_MODEL = "predict", "explain", "evaluate", "report"
METHOD = (
    "Seconds{} for 1 / {:,} / {:,} simulated cases with notes and 20 fields, each timed once. "
    "A command includes its start; Python and the server are warm, and have loaded the model."
)


@dataclass(frozen=True)
class Job:
    command: str
    arguments: list[Path]
    options: dict[str, Any] = field(default_factory=dict)
    route: str | None = None
    """Where the server does the same."""


Row = dict[int, Job]
"""By the number of cases."""


class Plan:
    """The jobs, in an order in which `train` makes the models that the others use."""

    def __init__(self, work: Path) -> None:
        self.work = work

    def table(self, task: str, count: int, *, new: bool = False) -> Path:
        table = loads.records(count, seed=int(new))
        outcomes = table.columns[table.columns.get_loc("diagnosis") :]
        others = [name for name in outcomes if name not in loads.OUTCOMES[task].values()]
        return loads.saved(table.drop(columns=others), self.work / f"{task}-{count}-{new}.csv")

    def model(self, task: str, count: int = USUAL) -> Path:
        return self.work / f"model-{task}-{count}"

    def train(self, task: str, count: int) -> Job:
        options = loads.OUTCOMES[task] | {"out": self.model(task, count)}
        return Job("train", [self.table(task, count)], options)

    def predict(self, task: str, count: int) -> Job:
        return self.using("predict", task, count, "out.csv", "table" if count > 1 else "predict")

    def explain(self, task: str, count: int) -> Job:
        return self.using("explain", task, count, "out.html", "explain", row=1)

    def evaluate(self, task: str, count: int) -> Job:
        return self.using("evaluate", task, count, "out.html")

    def using(
        self, command: str, task: str, count: int, out: str, route: str | None = None, **more: Any
    ) -> Job:
        arguments = [self.model(task), self.table(task, count, new=True)]
        return Job(command, arguments, {"out": self.work / out, **more}, route)

    def report(self, task: str, count: int) -> Job:
        return Job("report", [self.model(task, count)], {"out": self.work / "out"})

    def compare(self, count: int) -> Job:
        options = {"inputs": ["lab0,lab1", "lab0,lab1,notes"], "out": self.work / "out"}
        return Job("compare", [self.table("classes", count)], loads.OUTCOMES["classes"] | options)

    def assemble(self, count: int) -> Job:
        omop = loads.omop(count, self.work / f"omop-{count}")
        return Job("assemble", [], {"omop": omop, "out": self.work / "out.csv"})

    def rows(self) -> Iterator[tuple[str, Callable[[int], Job], tuple[int, ...]]]:
        for make, sizes in [
            (self.train, SIZES[1:]),
            (self.predict, SIZES),
            (self.explain, SIZES[:1]),
            (self.evaluate, SIZES[1:]),
        ]:
            for task in loads.OUTCOMES:
                yield f"{make.__name__}, {task}", partial(make, task), sizes
        yield "assemble --omop", self.assemble, SIZES
        yield "report, survival", partial(self.report, "survival"), SIZES[1:]
        yield "compare --inputs", self.compare, SIZES[1:]


class Stopwatch:
    """Times a job in each way. With `cpu_time`, it counts the server's and children's time too."""

    def __init__(self, servers: ExitStack, cpu_time: bool) -> None:
        self.servers, self.cpu_time = servers, cpu_time
        self.running: dict[Path, tuple[str, Any]] = {}
        self.warm: set[str] = set()
        self.client = servers.enter_context(httpx.Client(trust_env=False, timeout=600))

    def seconds(self, way: str, job: Job) -> float:
        work = getattr(self, way.lower())(job)
        shutil.rmtree(os.environ["HILUM_CACHE"], ignore_errors=True)
        for path in job.options["out"].parent.glob(f"{job.options['out'].stem}.*"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        shutil.rmtree(job.options["out"], ignore_errors=True)
        started = self.clock()
        work()
        return self.clock() - started

    def clock(self) -> float:
        if not self.cpu_time:
            return time.perf_counter()
        served = sum(sum(process.cpu_times()[:2]) for _, process in self.running.values())
        return time.process_time() + sum(os.times()[2:4]) + served

    def command(self, job: Job) -> Callable[[], object]:
        flags = [
            f"--{name.replace('_', '-')}={value}"
            for name, values in job.options.items()
            for value in (values if isinstance(values, list) else [values])
        ]
        return partial(timed, "-m", "hilum", job.command, *job.arguments, *flags)

    def python(self, job: Job) -> Callable[[], object]:
        arguments = list(job.arguments)
        if len(arguments) == 2:
            arguments[0] = hilum.load(arguments[0])
        function = hilum.write_report if job.command == "report" else getattr(hilum, job.command)
        call = partial(function, *arguments, **job.options)
        if job.command not in self.warm:
            self.warm.add(job.command)
            call(overwrite=True)
        return call

    def http(self, job: Job) -> Callable[[], object]:
        model, table = job.arguments
        if model not in self.running:
            self.running[model] = self.servers.enter_context(server(model))
        if job.route == "table":
            form: dict[str, Any] = {"files": {"table": ("new.csv", table.read_bytes())}}
        else:
            form = {"data": pd.read_csv(table, dtype=str).iloc[0].to_dict()}
        url = f"{self.running[model][0]}/{job.route}"
        return lambda: self.client.post(url, **form).raise_for_status()


def cell(watch: Stopwatch, way: str, jobs: Row) -> str:
    if way == "HTTP" and not all(job.route for job in jobs.values()):
        return ""
    costs = {size: watch.seconds(way, job) for size, job in jobs.items()}
    return " / ".join(shown(costs[size]) if size in costs else "-" for size in SIZES)


def shown(seconds: float) -> str:
    return f"{seconds:.{1 + (seconds < 1) + (seconds < 0.1)}f}"


def main(only: list[str], through: list[str], cpu_time: bool) -> None:
    table = []
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as servers, silence():
        os.environ["HILUM_CACHE"] = str(Path(scratch, "cache"))
        plan, watch = Plan(Path(scratch)), Stopwatch(servers, cpu_time)
        for name, make, sizes in plan.rows():
            jobs = {size: make(size) for size in sizes if not only or any(map(name.count, only))}
            for job in jobs.values():
                if job.command in NEED_A_MODEL and not job.arguments[0].exists():
                    _, task, count = job.arguments[0].name.split("-")
                    watch.command(plan.train(task, int(count)))()
            if jobs:
                table.append({"Job": name} | {way: cell(watch, way, jobs) for way in through})
                print(*table[-1].values(), sep="\t", file=sys.stderr)
    print(markdown(table), METHOD.format(" of CPU" * cpu_time, *SIZES[1:]), sep="\n\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", default=[], help="rows whose name holds a word")
    parser.add_argument("--through", nargs="*", choices=WAYS, default=WAYS)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    main(**vars(parser.parse_args()))
