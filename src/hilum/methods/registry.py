"""Every method by name. A module is imported only when its method is asked for."""

from importlib import import_module

from hilum.errors import HilumError
from hilum.methods.protocol import Method

METHODS = {
    "auto": "auto:METHOD",
    "pcn2": "pcn2:METHOD",
    "hofn": "hofn:METHOD",
    "kg-attention": "kg_attention:METHOD",
    "marpda": "marpda:METHOD",
    "logistic": "baselines:LOGISTIC",
    "svm": "baselines:SVM",
    "tree": "baselines:TREE",
    "forest": "baselines:FOREST",
    "mlp": "baselines:MLP",
    "wide-deep": "baselines:WIDE_DEEP",
    "deepfm": "baselines:DEEPFM",
}
"""Where each `Method` stands, as "folder:NAME" under `hilum.methods`."""


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise HilumError(f"There is no method {name!r}. The methods are {', '.join(METHODS)}.")
    folder, _, attribute = METHODS[name].partition(":")
    return getattr(import_module(f"hilum.methods.{folder}"), attribute)
