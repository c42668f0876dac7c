"""Scoring a few cases at a time, so that memory use is constant."""

from collections.abc import Callable

import numpy as np

from hilum.methods.inputs import Inputs


def in_batches(score: Callable[[Inputs], np.ndarray], inputs: Inputs, size: int) -> np.ndarray:
    """[cases, classes]."""
    starts = range(0, len(inputs), size)
    rows = [score(inputs.take(np.arange(len(inputs))[start : start + size])) for start in starts]
    return np.concatenate([np.zeros((0, inputs.outputs), np.float32), *rows])
