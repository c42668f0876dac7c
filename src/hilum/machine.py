"""The cores that this process may use, and work spread over them."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TypeVar

_CGROUP_QUOTA = Path("/sys/fs/cgroup/cpu.max")

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def allowed_cores() -> int:
    """Cores left by the affinity mask, a container's quota and `OMP_NUM_THREADS`."""
    limits = [os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    if _CGROUP_QUOTA.exists():
        quota, period = _CGROUP_QUOTA.read_text().split()
        if quota != "max":
            limits.append(math.ceil(int(quota) / int(period)))
    if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        limits.append(int(threads))
    return max(1, min(limits))


def prefetch_map(
    work: Callable[[Item], Result], items: Iterable[Item], held: int
) -> Iterator[Result]:
    """Like `Executor.map`, but prefetching only about `held` results: memory use is constant."""
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(allowed_cores()) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > max(held, 2 * allowed_cores()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
