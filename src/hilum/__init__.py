"""Honest diagnosis and severity models from chest images, notes and records.

Each command is a function here. They and their result types are imported on first use, so that
`import hilum` and `hilum --help` are quick.

The examples in the docstrings use simulated tables: `cases.csv` and `new.csv` of record fields, and
`films.csv` of images. `model` is a folder trained on `cases.csv`, and `encoder` holds a timm model.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hilum.errors import HilumError as HilumError

__version__ = "0.5.0"

_HOMES = {
    "Assembly": "assembly.result",
    "HilumClassifier": "estimator",
    "HilumRegressor": "estimator",
    "load": "model.folder",
    "Model": "model.model",
    "serve": "server.run",
    "Adaptation": "workflows.adapt.results",
    "adapt": "workflows.adapt.run",
    "assemble": "workflows.assemble",
    "Findings": "workflows.audit",
    "audit": "workflows.audit",
    "Comparison": "workflows.compare.results",
    "compare": "workflows.compare.run",
    "demo": "workflows.demo",
    "Embedded": "workflows.embed",
    "embed": "workflows.embed",
    "evaluate": "workflows.evaluate.run",
    "Explanation": "workflows.explain",
    "explain": "workflows.explain",
    "Export": "workflows.export",
    "export": "workflows.export",
    "Catalogue": "workflows.methods",
    "list_methods": "workflows.methods",
    "predict": "workflows.predict",
    "Paper": "workflows.report.run",
    "write_report": "workflows.report.run",
    "Evaluation": "workflows.results",
    "Training": "workflows.results",
    "train": "workflows.train",
}

if TYPE_CHECKING:
    from hilum.assembly.result import Assembly as Assembly
    from hilum.estimator import HilumClassifier as HilumClassifier
    from hilum.estimator import HilumRegressor as HilumRegressor
    from hilum.model.folder import load as load
    from hilum.model.model import Model as Model
    from hilum.server.run import serve as serve
    from hilum.workflows.adapt.results import Adaptation as Adaptation
    from hilum.workflows.adapt.run import adapt as adapt
    from hilum.workflows.assemble import assemble as assemble
    from hilum.workflows.audit import Findings as Findings
    from hilum.workflows.audit import audit as audit
    from hilum.workflows.compare.results import Comparison as Comparison
    from hilum.workflows.compare.run import compare as compare
    from hilum.workflows.demo import demo as demo
    from hilum.workflows.embed import Embedded as Embedded
    from hilum.workflows.embed import embed as embed
    from hilum.workflows.evaluate.run import evaluate as evaluate
    from hilum.workflows.explain import Explanation as Explanation
    from hilum.workflows.explain import explain as explain
    from hilum.workflows.export import Export as Export
    from hilum.workflows.export import export as export
    from hilum.workflows.methods import Catalogue as Catalogue
    from hilum.workflows.methods import list_methods as list_methods
    from hilum.workflows.predict import predict as predict
    from hilum.workflows.report.run import Paper as Paper
    from hilum.workflows.report.run import write_report as write_report
    from hilum.workflows.results import Evaluation as Evaluation
    from hilum.workflows.results import Training as Training
    from hilum.workflows.train import train as train
else:
    # Hidden from type checkers, which would otherwise accept any misspelt name.
    __all__ = ["HilumError", *_HOMES]

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'hilum' has no attribute {name!r}")
        return getattr(import_module(f"hilum.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
