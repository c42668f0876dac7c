"""A model and another hospital's cases, to the adapted model."""

import numpy as np

from hilum.methods.blend import Blend
from hilum.methods.inputs import Inputs
from hilum.model.decision import Prevalence, expected_shares
from hilum.model.model import Model
from hilum.probability import softmax


def adapt_model(model: Model, target: Inputs, prevalence: Prevalence | None = None) -> Model:
    if prevalence is None:
        return model
    shares = expected_shares(prevalence, model.table_schema.task, model.trained_shares)
    scorer = model.scorer
    logits = scorer.calibration(scorer.predictor.logits(scorer.prepared(target))[None])
    offset = np.zeros(len(shares))
    for _ in range(200):
        offset += np.log(shares / softmax(logits + offset).mean(axis=0))
    moved = Blend(weights=scorer.calibration.weights, offset=scorer.calibration.offset + offset)
    return model.model_copy(update={"scorer": scorer.model_copy(update={"calibration": moved})})
