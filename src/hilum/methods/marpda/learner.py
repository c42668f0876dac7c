"""MARPDA in the training loop: a batch from each site, and the five losses."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hilum.features.spill import DiskBackedArrays
from hilum.methods.inputs import STEP_FRAMES, Frames, Inputs, drawn_frames
from hilum.methods.marpda import losses
from hilum.methods.marpda.domains import Domains
from hilum.methods.marpda.network import FEATURES, MarNetwork
from hilum.methods.marpda.settings import MarpdaSettings
from hilum.training.augmentation import augmented
from hilum.training.learner import Learner, TrainingStep

HIDDEN = 256
TARGET_MEAN_DECAY = 0.95
"""The decay per step of PADA's mean target prediction."""


class MarpdaLearner(Learner):
    """Without `target`, only the source's cross-entropy is left."""

    large_activations = True

    def __init__(
        self,
        network: MarNetwork,
        settings: MarpdaSettings,
        domains: Domains,
        source: Inputs,
        noisy: DiskBackedArrays,
        target: Inputs | None,
    ) -> None:
        super().__init__()
        self.network, self.settings, self.domains = network, settings, domains
        self.source, self.noisy, self.target = source, noisy, target
        self.discriminator = _three_layers(1)
        self.auxiliary = _three_layers(network.outputs)
        self.target_shares: Tensor
        self.register_buffer("target_shares", torch.ones(network.outputs) / network.outputs)

    def logits(self, cases: np.ndarray) -> Tensor:
        batches = self.source.take(cases).batches(len(cases))
        maps = (self.domains.maps(self.source, cases[batch]) for batch in batches)
        return torch.cat([self.network(*self._frames(each)) for each in maps])

    def loss(self, step: TrainingStep) -> Tensor:
        settings, size = self.settings, len(step.cases)
        maps, labels, balance, shift = self._source_batch(step)
        if self.target:
            maps += self.domains.maps(self.target, step.random.choice(len(self.target), size))
        features = self.network.features(*self._frames(maps, step.random))
        logits = self.network.classifier(features).float()
        errors = balance * functional.cross_entropy(logits[:size] + shift, labels, reduction="none")
        if not self.target:
            return errors.mean()

        weights = self.weights(features[:size], labels)
        # Aligned with the source as it is, the target would be pulled to the source's prevalence.
        mix = balance if settings.balanced_alignment else torch.ones_like(balance)
        reversal = losses.ramp(step.progress)
        reversed_features = losses.reversed_gradient(
            features, settings.adversarial_weight * reversal
        )
        sites = self.discriminator(reversed_features)[:, 0].float()
        loss = losses.domain_loss(sites[:size], sites[size:], weights * mix)
        loss = loss + (weights * errors).mean()
        loss = loss + self._target_loss(logits[size:])
        if settings.weighting == "class":
            seen = logits[size:].detach().softmax(dim=1).mean(dim=0)
            self.target_shares.lerp_(seen, 1 - TARGET_MEAN_DECAY)
        if settings.weighting == "sample":
            auxiliary = self.auxiliary(features.detach())
            odds = losses.source_log_odds(auxiliary)
            site_loss = losses.domain_loss(odds[:size], odds[size:], mix)
            loss = loss + losses.one_against_rest(auxiliary[:size], labels)
            loss = loss + settings.auxiliary_domain_weight * site_loss
        return loss

    @torch.no_grad()
    def weights(self, features: Tensor, labels: Tensor) -> Tensor:
        """[source cases], with a mean of 1."""
        if self.settings.weighting == "sample":
            return losses.sample_weights(self.auxiliary(features))
        by_class = self.target_shares[labels]
        if self.settings.weighting == "class":
            return by_class / by_class.mean()
        return torch.ones_like(by_class)

    @torch.no_grad()
    def features(self, maps: list[np.ndarray]) -> Tensor:
        step = max(len(maps) * STEP_FRAMES // max(STEP_FRAMES, *map(len, maps)), 1)
        parts = (self._frames(maps[at : at + step]) for at in range(0, len(maps), step))
        return torch.cat([self.network.features(*part) for part in parts])

    def parameter_groups(self) -> list[dict[str, Any]]:
        factors = {".resnet.": self.settings.resnet_rate}
        return self.groups_by_rate(self.settings.learning_rate, factors)

    def _target_loss(self, logits: Tensor) -> Tensor:
        settings = self.settings
        if not (self.noisy and settings.noise_penalty):
            return settings.entropy_weight * losses.entropy(logits)
        # Entropy alone is as content with a sure "noise", which then takes the unusual films.
        entropy, noise = losses.entropy(logits[:, :-1]), losses.against_last_class(logits)
        return settings.entropy_weight * entropy + settings.noise_penalty * noise

    def _source_batch(self, step: TrainingStep) -> tuple[list[np.ndarray], Tensor, Tensor, Tensor]:
        """The step's maps, labels, weights and shift, with the noise class's share swapped in."""
        if not self.noisy:
            return self.domains.maps(self.source, step.cases), step.labels, step.weights, step.shift
        share, size = self.settings.noise_share, len(step.cases)
        swapped = step.random.binomial(size, share / (1 + share))
        maps = [self.noisy[index] for index in step.random.choice(len(self.noisy), swapped)]
        maps += self.domains.maps(self.source, step.cases[swapped:])
        return (
            maps,
            functional.pad(step.labels[swapped:], (swapped, 0), value=self.network.classes),
            functional.pad(step.weights[swapped:], (swapped, 0), value=1),
            functional.pad(step.shift, (0, 1), value=np.log(share)),
        )

    def _frames(
        self, maps: list[np.ndarray], random: np.random.Generator | None = None
    ) -> tuple[Tensor, Tensor]:
        """`random` is given while learning."""
        front = self.domains.front
        padded = Frames.padded(
            [drawn_frames(each, random) for each in maps], front.shape, np.float32
        )
        frames = self.tensor(padded.values)
        if random and not front.frozen_blocks:
            flat = augmented(frames.flatten(0, 1), random, self.settings.augmentation)
            frames = flat.view(frames.shape)
        return frames, self.tensor(padded.mask)


def _three_layers(outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(FEATURES, HIDDEN),
        nn.ReLU(),
        nn.Linear(HIDDEN, HIDDEN),
        nn.ReLU(),
        nn.Linear(HIDDEN, outputs),
    )
