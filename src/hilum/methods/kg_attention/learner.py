"""kg-attention in the training loop: its batches, its rates, and the means frozen after it."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from hilum.methods.kg_attention.features import Features
from hilum.methods.kg_attention.knowledge import Reached
from hilum.methods.kg_attention.linear_start import LinearStart
from hilum.methods.kg_attention.network import KgAttentionNetwork, own_nodes
from hilum.methods.kg_attention.settings import KgAttentionSettings
from hilum.training.learner import Learner, TrainingStep

CASES_AT_ONCE = 128
_PROJECTIONS = (
    "image_encoders.",
    "sentence_encoder.",
    "knowledge.types.",
    "knowledge.triples.",
    "shortcut.",
)


class KgAttentionLearner(Learner):
    def __init__(
        self,
        network: KgAttentionNetwork,
        features: Features,
        reached: dict[str, np.ndarray],
        start: LinearStart | None,
        settings: KgAttentionSettings,
    ) -> None:
        super().__init__()
        self.network, self.features, self.reached = network, features, reached
        self.start, self.settings = start, settings

    def logits(self, cases: np.ndarray) -> Tensor:
        return self._logits(self._arrays(cases))

    def loss(self, step: TrainingStep) -> Tensor:
        arrays = self._arrays(step.cases)
        if self.start:
            self.start.shift_out_of_fold(arrays, step.cases)
        return step.cross_entropy(self._logits(arrays))

    def parameter_groups(self) -> list[dict[str, Any]]:
        settings = self.settings
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self.network.named_parameters():
            rate, decay = settings.learning_rate, settings.weight_decay
            if name.startswith("knowledge."):
                rate, decay = rate * settings.graph_rate, settings.graph_decay
            if name.startswith(_PROJECTIONS):
                rate *= settings.projection_rate
            groups.setdefault((rate, decay), []).append(parameter)
        return [
            {"params": parameters, "lr": rate, "weight_decay": decay}
            for (rate, decay), parameters in groups.items()
        ]

    @torch.no_grad()
    def freeze(self) -> None:
        """Sets the means over nodes in eq. 3-4 to those over all training cases."""
        knowledge = self.network.knowledge
        if not knowledge or not knowledge.fusion:
            return
        embedded = []
        for cases in _chunks(np.arange(len(self.features.images))):
            batch = self._tensors(self._arrays(cases))
            nodes = own_nodes(batch["text_node"], batch.get("image_nodes"))
            reached = Reached(**{name: batch[name] for name in Reached._fields if name in batch})
            embedded.append(knowledge.per_path(nodes, reached))
        knowledge.fusion.freeze(*(torch.cat(parts) for parts in zip(*embedded, strict=True)))

    @torch.no_grad()
    def scores(self, cases: np.ndarray) -> np.ndarray:
        """`logits` in batches. It needs at least one case."""
        return torch.cat([self.logits(chunk) for chunk in _chunks(cases)]).numpy()

    def _arrays(self, cases: np.ndarray) -> dict[str, np.ndarray]:
        return self.features.arrays(cases) | {
            name: each[cases] for name, each in self.reached.items()
        }

    def _tensors(self, arrays: dict[str, np.ndarray]) -> dict[str, Tensor]:
        return {name: self.tensor(array) for name, array in arrays.items()}

    def _logits(self, arrays: dict[str, np.ndarray]) -> Tensor:
        return self.network(**self._tensors(arrays))[:, : self.network.config["classes"]]


def _chunks(cases: np.ndarray) -> list[np.ndarray]:
    return np.array_split(cases, len(cases) // CASES_AT_ONCE + 1)
