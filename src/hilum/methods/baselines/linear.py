"""Fitting logistic regression and the linear SVM."""

from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from hilum.cohort.cases import patient_weights
from hilum.evaluation.metrics import auroc
from hilum.methods.baselines.predictor import BaselinePredictor
from hilum.methods.baselines.record import Record
from hilum.methods.baselines.settings import LinearSettings, SvmSettings
from hilum.methods.heads import Linear
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Fitted, Run
from hilum.probability import softmax

PENALTIES = (1000.0, 100.0, 10.0, 1.0)
"""Strongest first, so that it wins a tie."""
ABSENT_LOGIT = -10.0
MAX_STEPS = 2000


def fit(
    inputs: Inputs,
    labels: np.ndarray,
    settings: LinearSettings,
    run: Run,
    target: Inputs | None = None,
) -> Fitted:
    record = Record.of(inputs, labels)
    learn = partial(_learn, svm=isinstance(settings, SvmSettings))
    held_out = {
        penalty: record.out_of_fold(partial(learn, penalty=penalty), run.seed)
        for penalty in ([settings.penalty] if settings.penalty else PENALTIES)
    }
    best = max(held_out, key=lambda penalty: auroc(labels, softmax(held_out[penalty])))
    predictor = BaselinePredictor(scales=record.scales, head=learn(record, penalty=best))
    return Fitted(predictor, held_out[best])


def _learn(record: Record, *, penalty: float, svm: bool) -> Linear:
    weights = np.zeros((record.features.shape[1], record.classes))
    offset = np.full(record.classes, ABSENT_LOGIT)
    present = np.unique(record.labels)
    offset[present] = 0
    if len(present) > 1:
        shared = {"C": 1 / penalty, "max_iter": MAX_STEPS}
        # liblinear penalises the intercept too, unless its column is made large.
        model = (
            LinearSVC(dual=False, intercept_scaling=10, **shared)
            if svm
            else LogisticRegression(**shared)
        )
        model.fit(record.features.astype(float), record.labels, patient_weights(record.groups))
        # Two classes share one score, which belongs to the second.
        scored = present[-len(model.coef_) :]
        weights[:, scored], offset[scored] = model.coef_.T, model.intercept_
    return Linear(weights=weights, offset=offset)
