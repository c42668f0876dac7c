"""Every method by name. A module is imported only when its method is asked for."""

from importlib import import_module

from hilum.errors import HilumError
from hilum.methods.protocol import Method

METHODS = {
    "auto": "auto:METHOD",
    "pcn2": "pcn2:METHOD",
    "hofn": "hofn:METHOD",
    "marpda": "marpda:METHOD",
}
"""Where each `Method` stands, as "folder:NAME" under `hilum.methods`."""


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise HilumError(f"There is no method {name!r}. The methods are {', '.join(METHODS)}.")
    folder, _, attribute = METHODS[name].partition(":")
    return getattr(import_module(f"hilum.methods.{folder}"), attribute)
