"""What this process may use."""

import math
import os
from functools import cache
from pathlib import Path

_CGROUP_QUOTA = Path("/sys/fs/cgroup/cpu.max")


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
