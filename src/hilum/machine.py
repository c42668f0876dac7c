"""The cores and memory that this process may use, and work spread over the cores."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TypeVar

_CGROUP_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_CGROUP_MEMORY = Path("/sys/fs/cgroup/memory.max")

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


def spare_memory() -> int:
    """Bytes that are free or can be reclaimed, within a container's limit."""
    import psutil

    spare = psutil.virtual_memory().available
    if _CGROUP_MEMORY.exists() and (limit := _CGROUP_MEMORY.read_text().strip()).isdigit():
        own = psutil.Process().memory_info()
        spare = min(spare, int(limit) - (own.rss - own.shared))
    return spare


@contextmanager
def without_spinning() -> Iterator[None]:
    """Threads that spin while they wait make a busy machine many times slower.

    OpenBLAS runs on one thread, since the work is spread by images and folds. OpenMP reads its
    settings once, as PyTorch is imported, and a user's own are kept.
    """
    from threadpoolctl import ThreadpoolController

    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
        os.environ.setdefault("GOMP_SPINCOUNT", "1000")  # Spans the gap between two small kernels.
    with ThreadpoolController().select(threading_layer="pthreads").limit(limits=1):
        yield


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
