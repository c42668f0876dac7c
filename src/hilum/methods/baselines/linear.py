"""Fitting logistic regression and the linear SVM."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from hilum.cohort.cases import patient_weights
from hilum.methods.baselines.predictor import BaselinePredictor
from hilum.methods.baselines.record import FieldData, Head
from hilum.methods.baselines.settings import LinearSettings, SvmSettings
from hilum.methods.heads import Linear
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Fitted, Run
from hilum.methods.stacking import Stacking
from hilum.probability import log_softmax

PENALTIES = (1, 10, 100, 1000)
SCALING_PULL = 0.05
ABSENT_LOGIT = -10.0
MAX_STEPS = 2000


def fit(
    inputs: Inputs,
    labels: np.ndarray,
    settings: LinearSettings,
    run: Run,
    target: Inputs | None = None,
) -> Fitted:
    record = FieldData.of(inputs, labels)
    learn = partial(_learn, svm=isinstance(settings, SvmSettings))
    penalties = [settings.penalty] if settings.penalty else PENALTIES
    trials = [_trial(record, partial(learn, penalty=each), run.seed) for each in penalties]
    best = int(np.argmin([_loss(held_out, labels) for _, held_out in trials]))
    (scale, held_out), raw = trials[best], learn(record, penalty=penalties[best])
    head = Linear(weights=raw.weights * scale.weights, offset=scale(np.diag(raw.offset)))
    return Fitted(BaselinePredictor(scales=record.scales, head=head), held_out)


def _trial(
    record: FieldData, learn: Callable[[FieldData], Head], seed: int
) -> tuple[Stacking, np.ndarray]:
    """Platt's scaling, which makes logits of an SVM's margins, and the out-of-fold logits."""
    # Each class has a margin of its own, and so a scale of its own.
    scores = record.out_of_fold(learn, seed) * np.eye(record.classes)[:, None]
    unscaled = Stacking(weights=np.ones(record.classes), offset=np.zeros(record.classes))
    scale = unscaled.refitted(scores, record.labels, patient_weights(record.groups), SCALING_PULL)
    return scale, scale(scores)


def _loss(logits: np.ndarray, labels: np.ndarray) -> float:
    return -log_softmax(logits)[np.arange(len(labels)), labels].mean()


def _learn(record: FieldData, *, penalty: float, svm: bool) -> Linear:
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
