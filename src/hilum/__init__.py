"""Honest diagnosis and severity models from chest images, notes and records.

Each verb of the command is a function here. They are imported on first use, so that `import hilum`
and `hilum --help` are quick.
"""

from importlib import import_module
from typing import Any

from hilum.errors import HilumError

__version__ = "0.2.0"

_HOMES = {
    "adapt": "workflows.adapt.run",
    "HilumClassifier": "estimator",
    "assemble": "workflows.assemble",
    "audit": "workflows.audit",
    "compare": "workflows.compare.run",
    "demo": "workflows.demo",
    "embed": "workflows.embed",
    "evaluate": "workflows.evaluate.run",
    "explain": "workflows.explain",
    "export": "workflows.export",
    "list_methods": "workflows.methods",
    "load": "model.folder",
    "predict": "workflows.predict",
    "serve": "server.run",
    "train": "workflows.train",
}

__all__ = ["HilumError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hilum' has no attribute {name!r}")
    return getattr(import_module(f"hilum.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
