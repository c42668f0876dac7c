"""The target's confusion matrix, for a model that has an added noise class."""

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.evaluation.public import confusion_row
from hilum.methods.inputs import Inputs
from hilum.methods.marpda.predictor import NOISE
from hilum.model.model import Model
from hilum.stats.class_metrics import patients_in

NO_LABEL = "(no label)"

Matrix = dict[str, dict[str, int | str]]
"""Cases by true class, and then by answer."""


def noise_confusion(
    model: Model, raw: Inputs, labelled: Cohort, predictions: np.ndarray
) -> tuple[Matrix, Matrix]:
    """The exact matrix, and the one for sending. Both are empty without a noise class."""
    noise = model.scorer.predictor.calls_noise(model.scorer.prepared(raw))
    if noise is None:
        return {}, {}
    last = len(model.classes)
    truths = np.where(labelled.labelled, labelled.class_indices, last)
    cells, side = truths * (last + 1) + np.where(noise, last, predictions), last + 1
    cases = np.bincount(cells, minlength=side**2).reshape(side, side).tolist()
    patients = patients_in(cells, labelled.groups, side**2).reshape(side, side).tolist()
    exact: Matrix = {}
    sent: Matrix = {}
    for name, own, holders in zip([*model.classes, NO_LABEL], cases, patients, strict=True):
        if any(own):
            answers = [*model.classes, NOISE]
            exact[name] = dict(zip(answers, own, strict=True))
            sent[name] = dict(zip(answers, confusion_row(own, holders), strict=True))
    return exact, sent
