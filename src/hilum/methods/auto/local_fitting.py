"""Fitting the local head, with out-of-fold estimates for the fusion.

Two heads start alike and each learns from half of the patients, so each can score the other half.
The head that is kept starts from their mean weights, and learns from all patients.
"""

import copy
import math
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hilum.methods.auto.experts import ExpertData
from hilum.methods.auto.local_head import LocalHead, Patches
from hilum.methods.auto.local_network import LocalNetwork
from hilum.methods.auto.patch_data import sample_frames, score_basis
from hilum.methods.protocol import Run
from hilum.tasks.links import IDENTITY, SOFTMAX
from hilum.training.cases import TrainingCases
from hilum.training.learner import Learner, TrainingStep
from hilum.training.loop import Loop
from hilum.training.settings import TrainingSettings

HALF_EPOCHS, WHOLE_EPOCHS = 3, 10
LONG_TABLE = 3000
"""Past so many cases, a head needs fewer epochs and less weight decay."""
BATCH_CASES, BATCH_FRAMES = (4, 16), 128
BALANCE = 0.5
"""A rare class or finding weighs (1 / its prevalence) to this power."""


class LocalLearner(Learner):
    large_activations = True

    def __init__(self, network: LocalNetwork, cases: Sequence[Patches], data: ExpertData) -> None:
        super().__init__()
        self.network, self.cases, self.link = network, cases, data.task.link
        targets, prior = data.targets, data.prior
        weights = data.weights[:, None] / data.weights.mean() * ~np.isnan(targets)
        self.targets = np.nan_to_num(targets).astype(np.float32)
        self.shift = self.link.inverse(prior)
        if self.link is not IDENTITY:
            odds = prior / (prior.max() if self.link is SOFTMAX else 1 - prior)
            weights = weights * odds ** (-BALANCE * self.targets)
            self.shift = self.shift - BALANCE * np.log(odds)
        self.weights, self.basis = weights.astype(np.float32), score_basis(data.task)

    def logits(self, cases: np.ndarray) -> Tensor:
        scores = self.network([self.cases[case] for case in cases])
        return scores @ self.tensor(self.basis.astype(np.float32))

    def loss(self, step: TrainingStep) -> Tensor:
        """With the shift, what the head learns is a log-likelihood ratio."""
        logits, targets = (
            self.logits(step.cases) + step.shift,
            self.tensor(self.targets[step.cases]),
        )
        if self.link is SOFTMAX:
            losses = -targets * logits.log_softmax(1)
        elif self.link is IDENTITY:
            losses = (logits - targets).square() / 2
        else:
            losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        return (losses * self.tensor(self.weights[step.cases])).mean()

    def parameter_groups(self) -> list[dict[str, Any]]:
        return self.network.parameter_groups()


def fit_local_head(
    cases: Sequence[Patches], data: ExpertData, run: Run
) -> tuple[LocalHead, np.ndarray]:
    """The head, and each case's centred scores from a head that did not see it."""
    seed, halves = run.seed % 2**32, data.folds(2, run.seed)

    usual, deviations = sample_frames(cases)
    deviation = max(float(deviations.std()), 1e-6)

    def trained(network: LocalNetwork, learning: np.ndarray, epochs: int) -> LocalNetwork:
        learner = LocalLearner(copy.deepcopy(network), cases, data)
        shift, none = learner.shift.astype(np.float32), np.zeros(0, int)
        divided = TrainingCases(halves, learning, none, data.weights, shift, shift)
        Loop(learner, divided, _settings(cases, epochs), seed).run(deadline=run.deadline)
        return learner.network

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        start = LocalNetwork(usual, deviation, len(score_basis(data.task)))
        pair = [trained(start, np.flatnonzero(halves != half), HALF_EPOCHS) for half in range(2)]
        heads = [network.stored() for network in pair]
        first, second = (network.state_dict() for network in pair)
        start.load_state_dict({name: (first[name] + second[name]) / 2 for name in first})
        whole = trained(start, np.arange(len(cases)), WHOLE_EPOCHS).stored()
    held_out = np.zeros((len(cases), whole.outputs))
    for half, head in enumerate(heads):
        scores = head(compress(cases, halves == half))
        held_out[halves == half] = scores - scores.mean(axis=0)
    return whole, held_out


def _settings(cases: Sequence[Patches], epochs: int) -> TrainingSettings:
    frames = np.mean([len(steps) for _, steps in cases])
    length = max(len(cases) / LONG_TABLE, 1)
    return TrainingSettings(
        epochs=math.ceil(epochs / math.sqrt(length)),
        batch_size=int(np.clip(BATCH_FRAMES / frames, *BATCH_CASES)),
        learning_rate=8e-3,
        weight_decay=1 / length,
        schedule="cosine",
        patience=0,
    )
