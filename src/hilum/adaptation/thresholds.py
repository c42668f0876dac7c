"""Where the answer changes from one class to another, apart from the probabilities."""

import numpy as np

from hilum.adaptation.shares import offset_for, offset_for_mean
from hilum.model.model import Model
from hilum.privacy import count_patients

MIN_PREVALENCE = 1e-4
SHARE_ERRORS = 2
"""Standard errors within which a share of the target counts as the expected one."""


def cuts_of(model: Model) -> np.ndarray:
    """[classes]: the model's answer is the class whose estimate most exceeds its entry."""
    decision, question = model.class_decision("adapt"), model.task.questions()[0]
    expected = decision.expected_prevalence
    undone = np.ones(len(decision.prior)) if expected is None else decision.prior / expected
    if point := decision.operating_point:
        sides = np.where(np.arange(2) == point.positive, point.threshold, 1 - point.threshold)
        return sides.clip(min=1e-12)
    if (threshold := decision.threshold) is not None:
        return np.where(np.arange(2) == question.positive_index, threshold, 1 - threshold) * undone
    if decision.balanced:
        return decision.prior
    return undone if decision.cuts is None else decision.cuts


def answered(logits: np.ndarray) -> np.ndarray:
    return np.bincount(logits.argmax(axis=1), minlength=logits.shape[1]) / len(logits)


def balanced_cut(logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The offset at which the classes weigh equally. One that is absent is never answered."""
    present = shares > 2 * MIN_PREVALENCE
    weighed = np.where(present, logits + offset_for_mean(logits, shares) - np.log(shares), -np.inf)
    return offset_for(logits, answered(weighed))


def answers_fit(
    logits: np.ndarray, cut: np.ndarray, shares: np.ndarray, patients: np.ndarray
) -> bool:
    """Whether each class is answered about as often as at some sensible threshold.

    A sound model answers a rare class more often than it occurs: at most about as often as when
    the classes weigh equally. Only outside that range is there evidence against its threshold.
    """
    ends = np.array([shares, answered(logits + balanced_cut(logits, shares))])
    now = answered(logits + cut)
    nearest = now.clip(ends.min(axis=0), ends.max(axis=0))
    error = np.sqrt(nearest * (1 - nearest) / count_patients(patients))
    return bool((np.abs(now - nearest) <= SHARE_ERRORS * error).all())
