"""Joining a Ray cluster, or starting one that talks to this machine alone."""

import logging
import os
import site
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from hilum.errors import HilumError
from hilum.machine import allowed_cores

LOCAL = "local"


@contextmanager
def ray_session(address: str) -> Iterator[None]:
    """A session that the caller's program has open already is used, and left open."""
    if address.startswith("ray://"):
        raise HilumError(
            "Ray Data cannot work through a ray:// address. Run hilum on a node of the cluster, "
            "with --ray auto."
        )
    with ExitStack() as stack:
        variables = {}
        if address == LOCAL:
            home = tempfile.TemporaryDirectory(prefix="ray-", ignore_cleanup_errors=True)
            variables = private_cluster(Path(stack.enter_context(home)))
        with _environment(variables):
            try:
                import ray.data
            except ModuleNotFoundError as error:
                message = '--ray needs Ray. In hilum\'s folder: pip install ".[ray]"'
                raise HilumError(message) from error
            if not ray.is_initialized():
                stack.callback(ray.shutdown)
                _join(ray, address)
        yield


def private_cluster(home: Path) -> dict[str, str]:
    """The variables under which Ray's nodes listen on loopback, and contact no other host.

    With usage stats off, a head node still asks the cloud's metadata service, unless `home`
    describes the cluster. It also reports that they are off, unless the report URL is empty.
    """
    (home / "ray_bootstrap_config.yaml").write_text("min_workers: 0\n")
    return {
        "HOME": str(home),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_TMPDIR": str(home),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",
    }


def _join(ray: Any, address: str) -> None:
    own = {"num_cpus": allowed_cores(), "include_dashboard": False} if address == LOCAL else {}
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **own)
    except Exception as error:  # A node that is slow to start raises the base class.
        cause = str(error).strip().partition("\n")[0]
        remedy = f"Start one with `ray start --head`, or use --ray {LOCAL}."
        if address == LOCAL:
            remedy = "Try again when the machine is less busy, or leave out --ray."
        raise HilumError(f"Cannot join the Ray cluster {address!r}: {cause} {remedy}") from error
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
