"""HoFN in the training loop: its branches, their batches, and the loss."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hilum.methods.hofn.ims import ims_loss
from hilum.methods.hofn.record import RecordNetwork
from hilum.methods.hofn.scresnet import FEATURES, SCResNet
from hilum.methods.hofn.settings import HofnSettings
from hilum.methods.inputs import Inputs
from hilum.methods.resnet_front import ResNetFront
from hilum.prepare.fields import Fields
from hilum.training.augmentation import augmented
from hilum.training.learner import Learner, TrainingStep

INTERACTION_RATE = 30
"""Divided by the root of the number of fields: many fields have many chance interactions to fit."""


@dataclass(frozen=True)
class Output:
    """What one branch makes of a batch."""

    logits: Tensor
    features: Tensor
    present: np.ndarray


class HofnLearner(Learner):
    def __init__(
        self,
        inputs: Inputs,
        settings: HofnSettings,
        fields: Fields,
        record: RecordNetwork | None,
        fronts: dict[str, ResNetFront],
        images: list[SCResNet],
        interacting: np.ndarray,
    ) -> None:
        """`interacting` [fields] marks those in an interaction that passed the screening."""
        super().__init__()
        self.inputs, self.settings, self.fields, self.fronts = inputs, settings, fields, fronts
        self.record, self.images = record, nn.ModuleList(images)
        self.interacting, self.large_activations = interacting, bool(images)
        # Hiding one field of a known interaction would leave the rest of the network noise to fit.
        self.hidden_share = settings.field_dropout * ~(interacting & settings.screening)
        # The record's features are carried to the image's width for the IMS loss alone.
        self.projection = None
        if record and images and settings.ims_weight:
            self.projection = nn.Linear(record.width + inputs.outputs, FEATURES)

    def image_branches(self) -> list[tuple[str, ResNetFront, SCResNet]]:
        networks = cast(list[SCResNet], self.images)
        return list(zip(self.fronts, self.fronts.values(), networks, strict=True))

    def logits(self, cases: np.ndarray) -> Tensor:
        logits = []
        for batch in self.inputs.take(cases).batches(len(cases)):
            outputs = self._outputs(cases[batch], None)
            logits.append(self._added(outputs, np.stack([output.present for output in outputs])))
        return torch.cat(logits)

    def loss(self, step: TrainingStep) -> Tensor:
        outputs = self._outputs(step.cases, step.random)
        present = np.stack([output.present for output in outputs])
        chosen = (step.random.random(present.shape) * present).argmax(axis=0)
        together = step.random.random(len(step.cases)) >= self.settings.branch_dropout
        counted = present & (together | (np.arange(len(outputs))[:, None] == chosen))
        loss = step.cross_entropy(self._added(outputs, counted))
        if self.projection is None:
            return loss
        *images, record = outputs
        # L2 normalisation keeps the centres' term on the scale of the cross-entropy.
        projected = functional.normalize(self.projection(record.features).float())
        for image in images:
            both = self.tensor(record.present & image.present)
            features = functional.normalize(image.features)
            similarity = ims_loss(projected[both], features[both], step.labels[both])
            loss = loss + self.settings.ims_weight * similarity / len(images)
        return loss

    def parameter_groups(self) -> list[dict[str, Any]]:
        settings = self.settings
        rate = settings.interaction_rate
        if rate is None:
            rate = INTERACTION_RATE * self.record.scale if self.record else 0
        factors = {
            "record.weights": settings.linear_rate,
            "record.embeddings": rate,
            "record.orders": rate,
            ".resnet.": settings.resnet_rate,
            "images.": settings.image_rate,
        }
        # A term of order m shrinks as the m-th power of its embeddings, so decay would erase it.
        undecayed = "record.embeddings", "record.orders"
        return self.groups_by_rate(settings.learning_rate, factors, undecayed)

    def _added(self, outputs: list[Output], counted: np.ndarray) -> Tensor:
        logits = torch.stack([output.logits for output in outputs])
        return (logits * self.tensor(counted)[:, :, None]).sum(dim=0)

    def _outputs(self, cases: np.ndarray, random: np.random.Generator | None) -> list[Output]:
        """Each image column's, then the record's. `random` is given while learning."""
        outputs = []
        for column, front, network in self.image_branches():
            maps = front.maps(self.inputs.in_step(cases, random), column)
            frames = self.tensor(maps.values)
            if random and not front.frozen_blocks:
                flat = augmented(frames.flatten(0, 1), random, self.settings.augmentation)
                frames = flat.view(frames.shape)
            scored = network.logits_and_features(frames, self.tensor(maps.mask))
            outputs.append(Output(*scored, maps.present))
        if self.record:
            fields, gates = self.fields.take(cases), None
            if random and self.settings.field_dropout:
                kept = random.random((len(cases), len(self.hidden_share))) >= self.hidden_share
                gates = self.tensor((kept / (1 - self.hidden_share)).astype(np.float32))
            scored = self.record.logits_and_features(**self.record.tensors(fields), gates=gates)
            outputs.append(Output(*scored, fields.present))
        return outputs
