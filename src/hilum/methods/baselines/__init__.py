"""The seven models over the fields that Zhou et al. (2021) set HoFN against."""

from hilum.methods.baselines import settings
from hilum.methods.baselines.predictor import BaselinePredictor
from hilum.methods.protocol import Method, Settings

_LINEAR_MODELS = {
    task: f"{model} on the fields, with a ridge penalty."
    for task, model in {
        "classes": "Logistic regression",
        "multilabel": "A logistic regression for each finding",
        "ordinal": "Adjacent-category ordinal regression",
        "regression": "Linear regression",
        "survival": "Cox's discrete-time regression",
    }.items()
}


def _baseline(name: str, summary: str, kind: type[Settings], fitting: str) -> Method:
    return Method(
        name=name,
        summary=summary,
        settings=kind,
        predictor=BaselinePredictor,
        fitting=f"hilum.methods.baselines.{fitting}",
        presets={"paper": settings.PAPER[kind]},
        summary_by_task=_LINEAR_MODELS if kind is settings.LogisticSettings else {},
        quick=not issubclass(kind, settings.DenseSettings),
        any_task=kind is settings.LogisticSettings,
    )


LOGISTIC = _baseline(
    "logistic",
    "Logistic, ordinal, linear or Cox regression on the fields, as the task needs",
    settings.LogisticSettings,
    "linear",
)
SVM = _baseline(
    "svm", "A linear support vector machine on the fields", settings.SvmSettings, "linear"
)
TREE = _baseline("tree", "One decision tree on the fields", settings.TreeSettings, "trees")
FOREST = _baseline("forest", "A random forest on the fields", settings.ForestSettings, "trees")
MLP = _baseline("mlp", "Two dense layers on the fields", settings.DenseSettings, "neural")
WIDE_DEEP = _baseline(
    "wide-deep",
    "A linear model beside dense layers on the fields, with categories embedded (Cheng 2016)",
    settings.WideDeepSettings,
    "neural",
)
DEEPFM = _baseline(
    "deepfm",
    "A factorisation machine beside dense layers, on shared embeddings of the fields (Guo 2017)",
    settings.DeepFmSettings,
    "neural",
)
