"""Fitting the three networks, on the one training loop."""

from typing import Any

import numpy as np
from torch import Tensor

from hilum.methods.baselines.field_data import FieldData
from hilum.methods.baselines.networks import DeepFm, Mlp, WideDeep
from hilum.methods.baselines.predictor import BaselinePredictor, NetworkHead
from hilum.methods.baselines.settings import DeepFmSettings, DenseSettings, WideDeepSettings
from hilum.methods.inputs import Inputs
from hilum.methods.network_fitting import train_network
from hilum.methods.network_layers import Dropout
from hilum.methods.protocol import Fitted, Run
from hilum.training.learner import Learner

_NETWORKS = {DenseSettings: Mlp, WideDeepSettings: WideDeep, DeepFmSettings: DeepFm}


class FieldLearner(Learner):
    def __init__(self, data: FieldData, settings: DenseSettings) -> None:
        super().__init__()
        self.features = data.features
        self.hide = Dropout(settings.input_dropout)
        config: dict[str, Any] = settings.model_dump(include={"dropout", "embedding_size"})
        self.network = _NETWORKS[type(settings)](
            numbers=len(data.scales.numbers),
            levels=[len(names) for names in data.scales.levels.values()],
            classes=data.classes,
            widths=[settings.first_width, settings.second_width],
            **config,
        )

    def logits(self, cases: np.ndarray) -> Tensor:
        return self.network(self.hide(self.tensor(self.features[cases])))


def fit(
    inputs: Inputs,
    labels: np.ndarray,
    settings: DenseSettings,
    run: Run,
    target: Inputs | None = None,
) -> Fitted:
    data = FieldData.of(inputs, labels)
    trained = train_network(lambda _: FieldLearner(data, settings), inputs, labels, settings, run)
    head = NetworkHead(network=trained.learner.network.stored(), log_prior=trained.log_prior)
    predictor = BaselinePredictor(scales=data.scales, head=head)
    return Fitted(predictor, trained.held_out, history=trained.history)
