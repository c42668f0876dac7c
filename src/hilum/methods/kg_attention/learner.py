"""kg-attention in the training loop: its batches, its two rates, and the means frozen after it."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from hilum.methods.kg_attention.features import Features
from hilum.methods.kg_attention.graph import NO_NODE
from hilum.methods.kg_attention.meta_paths import MODALITIES
from hilum.methods.kg_attention.network import KgAttentionNetwork, own_nodes
from hilum.methods.kg_attention.settings import KgAttentionSettings
from hilum.methods.network_layers import Dropout
from hilum.training.learner import Learner, Step

CASES_AT_ONCE = 128


class KgAttentionLearner(Learner):
    def __init__(
        self,
        network: KgAttentionNetwork,
        features: Features,
        neighbours: np.ndarray,
        settings: KgAttentionSettings,
    ) -> None:
        super().__init__()
        self.network, self.features, self.neighbours = network, features, neighbours
        self.settings, self.dropout = settings, Dropout(settings.feature_dropout)

    def logits(self, cases: np.ndarray) -> Tensor:
        return self._logits(self._arrays(cases))

    def loss(self, step: Step) -> Tensor:
        arrays = self._arrays(step.cases)
        if self.settings.input_dropout:
            self._hide_inputs(arrays, step.random)
        return step.cross_entropy(self._logits(arrays))

    def parameter_groups(self) -> list[dict[str, Any]]:
        settings = self.settings
        of_images = "image_encoders.", *(f"knowledge.types.{kind}." for kind in MODALITIES)
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self.network.named_parameters():
            rate, decay = settings.learning_rate, settings.weight_decay
            if name.startswith("knowledge."):
                rate, decay = rate * settings.graph_rate, settings.graph_decay
            if name.startswith(of_images):
                rate *= settings.image_rate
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
        for cases in _chunks(np.arange(len(self.neighbours))):
            batch = self._tensors(self._arrays(cases))
            nodes = own_nodes(batch["text_node"], batch.get("image_nodes"))
            embedded.append(knowledge.per_path(nodes, batch["neighbours"]))
        knowledge.fusion.freeze(*(torch.cat(parts) for parts in zip(*embedded, strict=True)))

    @torch.no_grad()
    def scores(self, cases: np.ndarray) -> np.ndarray:
        """`logits` for any number of cases but none."""
        return torch.cat([self.logits(chunk) for chunk in _chunks(cases)]).numpy()

    def _arrays(self, cases: np.ndarray) -> dict[str, np.ndarray]:
        return self.features.arrays(cases) | {"neighbours": self.neighbours[cases]}

    def _tensors(self, arrays: dict[str, np.ndarray]) -> dict[str, Tensor]:
        return {name: self.tensor(array) for name, array in arrays.items()}

    def _logits(self, arrays: dict[str, np.ndarray]) -> Tensor:
        batch = self._tensors(arrays)
        for name in ("images", "sentences"):
            if name in batch:
                batch[name] = self.dropout(batch[name])
        return self.network(**batch)[:, : self.network.config["classes"]]

    def _hide_inputs(self, arrays: dict[str, np.ndarray], random: np.random.Generator) -> None:
        """Some cases keep one type of input, so that a strong one does not leave the rest idle."""
        if "images" not in arrays:
            return
        has = np.column_stack([arrays["image_nodes"].any(axis=2), arrays["sentence_mask"][:, 0]])
        chosen = (random.random(has.shape) * has).argmax(axis=1)
        alone = random.random(len(has)) < self.settings.input_dropout
        hidden = has & alone[:, None] & (np.arange(has.shape[1]) != chosen[:, None])
        kinds = list(self.features.nodes)
        of_column = [kinds.index(kind) for kind in self.network.config["columns"]]
        arrays["images"][hidden[:, of_column]] = 0
        arrays["image_nodes"][hidden[:, :-1]] = 0
        arrays["sentence_mask"][hidden[:, -1]] = False
        arrays["text_node"][hidden[:, -1]] = 0
        arrays["neighbours"][hidden[:, -1]] = NO_NODE


def _chunks(cases: np.ndarray) -> list[np.ndarray]:
    return np.array_split(cases, len(cases) // CASES_AT_ONCE + 1)
