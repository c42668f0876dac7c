"""Optimisers and learning-rate schedules, by their names in the settings."""

import math
from functools import partial
from typing import Any

import torch
from torch.optim import SGD, Adagrad, Adam, AdamW, Optimizer

from hilum.training.settings import Schedule, TrainingSettings

WARM_UP = 0.05
_OPTIMISERS: dict[str, Any] = {
    "adam": Adam,
    "adamw": AdamW,
    "adagrad": Adagrad,
    "sgd": partial(SGD, momentum=0.9, nesterov=True),
}


def make_optimiser(
    groups: list[dict[str, Any]], settings: TrainingSettings, device: torch.device
) -> Optimizer:
    learning = [
        {**group, "params": [value for value in group["params"] if value.requires_grad]}
        for group in groups
    ]
    # One kernel for the whole update; Adagrad has it on the CPU alone.
    fused = device.type == "cpu" or (device.type == "cuda" and settings.optimiser != "adagrad")
    return _OPTIMISERS[settings.optimiser](
        learning, lr=settings.learning_rate, weight_decay=settings.weight_decay, fused=fused
    )


def rate_factor(schedule: Schedule, progress: float) -> float:
    if schedule == "cosine":
        return min(1, 0.1 + progress / WARM_UP) * (1 + math.cos(math.pi * progress)) / 2
    return (1 + 10 * progress) ** -0.75 if schedule == "inverse" else 1
