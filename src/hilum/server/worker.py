"""The one thread that runs the model. Cases that wait together are scored together."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect

from hilum.console import silence
from hilum.tables.numbers import parse_number
from hilum.tables.units import read_unit

BATCH = 32

Result = TypeVar("Result")
Work = Callable[[list[Any]], list[Any]]
"""From items to one result each."""


@dataclass(eq=False)
class _Job:
    work: Work
    item: Any
    outcome: Future = field(default_factory=Future)


class Worker:
    """Dynamic batching with no delay: a batch is the jobs that arrived while the last one ran."""

    def __init__(self) -> None:
        self._jobs: deque[_Job] = deque()
        self._changed = threading.Condition()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="hilum-worker", daemon=True)
        self._thread.start()

    def submit(self, work: Work, item: Any) -> _Job:
        job = _Job(work, item)
        with self._changed:
            self._jobs.append(job)
            self._changed.notify()
        return job

    async def batched(self, work: Work, item: Any, disconnected: asyncio.Future) -> Any:
        """`item`'s result, from one call with others of the same `work`."""
        job = self.submit(work, item)
        future = asyncio.wrap_future(job.outcome)
        await asyncio.wait([future, disconnected], return_when=asyncio.FIRST_COMPLETED)
        with self._changed:
            if job in self._jobs:
                self._jobs.remove(job)
                raise ClientDisconnect
        return await future

    async def alone(self, task: Callable[[], Result], disconnected: asyncio.Future) -> Result:
        if disconnected.done():
            raise ClientDisconnect
        return await self.batched(lambda _: [task()], None, disconnected)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        with silence():
            while jobs := self._next_batch():
                _run_batch(jobs)
                # Neither an upload nor a field's value outlives its request.
                jobs.clear()
                parse_number.cache_clear()
                read_unit.cache_clear()

    def _next_batch(self) -> list[_Job]:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._closed)
            if self._closed:
                return []
            jobs = [job for job in self._jobs if job.work == self._jobs[0].work][:BATCH]
            for job in jobs:
                self._jobs.remove(job)
                job.outcome.set_running_or_notify_cancel()
            return jobs


def _run_batch(jobs: list[_Job]) -> None:
    """If a batch fails, each job is tried alone, so that only the one at fault fails."""
    try:
        results = list(zip(jobs, jobs[0].work([job.item for job in jobs]), strict=True))
    except Exception as error:
        if len(jobs) == 1:
            jobs[0].outcome.set_exception(error)
        else:
            for job in jobs:
                _run_batch([job])
    else:
        for job, result in results:
            job.outcome.set_result(result)
