"""Between logits and probabilities, in NumPy alone."""

import numpy as np


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits.astype(float) - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def softmax(logits: np.ndarray) -> np.ndarray:
    return np.exp(log_softmax(logits))


def centred_logarithms(probabilities: np.ndarray) -> np.ndarray:
    """The logits that add up to zero."""
    logarithms = np.log(probabilities.clip(min=1e-30))
    return logarithms - logarithms.mean(axis=-1, keepdims=True)


def class_prevalence(
    labels: np.ndarray, classes: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Smoothed by half a case, so that an absent class has a finite logarithm."""
    counts = np.bincount(labels, weights, minlength=classes) + 0.5
    return counts / counts.sum()
