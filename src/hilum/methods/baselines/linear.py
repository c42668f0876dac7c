"""Fitting logistic regression and the linear SVM."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from hilum.methods.baselines.field_data import FieldData, Head
from hilum.methods.baselines.glm import fit_glm
from hilum.methods.baselines.predictor import BaselinePredictor
from hilum.methods.baselines.settings import LinearSettings, SvmSettings
from hilum.methods.heads import Linear
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Fitted, Run
from hilum.methods.stacking import Stacking
from hilum.probability import log_softmax
from hilum.stats.resampling import patient_weights
from hilum.tasks.links import SOFTMAX

PENALTIES = (1, 10, 100, 1000)
PLATT_L2_PENALTY = 0.05
ABSENT_LOGIT = -10.0
MAX_STEPS = 2000


def fit(
    inputs: Inputs,
    labels: np.ndarray,
    settings: LinearSettings,
    run: Run,
    target: Inputs | None = None,
) -> Fitted:
    task, svm = inputs.cohort.task, isinstance(settings, SvmSettings)
    data = FieldData.of(inputs, labels)
    penalties = (settings.penalty,) if settings.penalty else PENALTIES
    if not svm:
        if task.link is not SOFTMAX or task.direction is not None:
            head, held_out = fit_glm(data, task, penalties, run.seed)
            return Fitted(BaselinePredictor(scales=data.scales, head=head), held_out)
        data = replace(data, labels=task.strata(labels))
    learn = partial(_learn, svm=svm)
    trials = [_trial(data, partial(learn, penalty=each), run.seed) for each in penalties]
    best = int(np.argmin([_loss(held_out, data.labels) for _, held_out in trials]))
    (scale, held_out), raw = trials[best], learn(data, penalty=penalties[best])
    head = Linear(weights=raw.weights * scale.weights, offset=scale(np.diag(raw.offset)))
    return Fitted(BaselinePredictor(scales=data.scales, head=head), held_out)


def _trial(
    data: FieldData, learn: Callable[[FieldData], Head], seed: int
) -> tuple[Stacking, np.ndarray]:
    """Platt's scaling, which makes logits of an SVM's margins, and the out-of-fold logits."""
    # Each class has a margin of its own, and so a scale of its own.
    scores = data.out_of_fold(learn, seed) * np.eye(data.classes)[:, None]
    unscaled = Stacking(weights=np.ones(data.classes), offset=np.zeros(data.classes))
    targets = np.eye(data.classes)[data.labels]
    scale = unscaled.refitted(scores, targets, patient_weights(data.groups), PLATT_L2_PENALTY)
    return scale, scale(scores)


def _loss(logits: np.ndarray, labels: np.ndarray) -> float:
    return -log_softmax(logits)[np.arange(len(labels)), labels].mean()


def _learn(data: FieldData, *, penalty: float, svm: bool) -> Linear:
    weights = np.zeros((data.features.shape[1], data.classes))
    offset = np.full(data.classes, ABSENT_LOGIT)
    present = np.unique(data.labels)
    offset[present] = 0
    if len(present) > 1:
        shared = {"C": 1 / penalty, "max_iter": MAX_STEPS}
        # liblinear penalises the intercept too, unless its column is made large.
        model = (
            LinearSVC(dual=False, intercept_scaling=10, **shared)
            if svm
            else LogisticRegression(**shared)
        )
        model.fit(data.features.astype(float), data.labels, patient_weights(data.groups))
        # Two classes share one score, which belongs to the second.
        scored = present[-len(model.coef_) :]
        weights[:, scored], offset[scored] = model.coef_.T, model.intercept_
    return Linear(weights=weights, offset=offset)
