"""Scoring a few cases at a time, so that memory use is constant."""

from collections.abc import Callable

import numpy as np

from hilum.methods.inputs import Inputs


def in_batches(score: Callable[[Inputs], np.ndarray], inputs: Inputs, size: int) -> np.ndarray:
    """[cases, classes]."""
    rows = [score(inputs.take(batch)) for batch in inputs.batches(size)]
    return np.concatenate([np.zeros((0, inputs.outputs), np.float32), *rows])
