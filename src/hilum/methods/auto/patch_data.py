"""What the fits of both patch heads start from."""

import math
from collections.abc import Sequence

import numpy as np

from hilum.imaging.sampling import evenly
from hilum.methods.auto.local_head import Patches
from hilum.tasks.links import SOFTMAX
from hilum.tasks.protocol import Task

FRAMES_FOR_MEAN, PATCHES_SAMPLED = 512, 20_000


def score_basis(task: Task) -> np.ndarray:
    """[the head's scores, outputs]. Related outputs, such as grades or hazards, share one score."""
    basis = np.eye(task.outputs) if task.direction is None else task.direction[None]
    if task.link is SOFTMAX:  # What all classes have in common says nothing.
        basis = basis - basis.mean(axis=1, keepdims=True)
    return basis / np.abs(basis).max()


def sample_frames(cases: Sequence[Patches]) -> tuple[np.ndarray, np.ndarray]:
    """The mean features at each place, and some patches' deviations from it, [patches, width]."""
    chosen = [cases[at] for at in evenly(len(cases), FRAMES_FOR_MEAN)]
    each = math.ceil(FRAMES_FOR_MEAN / len(chosen))
    frames = [(own[at], steps[at]) for own, steps in chosen for at in evenly(len(steps), each)]
    nothing = np.zeros(frames[0][0].shape, np.float32)
    usual = sum((whole * step for whole, step in frames), nothing) / len(frames)
    shape = len(frames), math.ceil(PATCHES_SAMPLED / len(frames))
    drawn = zip(frames, np.random.default_rng(0).integers(len(usual), size=shape), strict=True)
    return usual, np.concatenate([whole[at] * step - usual[at] for (whole, step), at in drawn])
