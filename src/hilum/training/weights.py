"""Copies of a learner's weights: the best so far, and an exponential moving average."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from hilum.training.checkpoint import Tensors


def copied(state: Tensors) -> Tensors:
    return {name: value.clone() for name, value in state.items()}


def overwrite(state: Tensors, values: Tensors) -> None:
    for name, value in state.items():
        value.copy_(values[name])


class MovingAverage:
    """An exponential average of `state`. With a decay of 0 it is `state` itself, for free."""

    def __init__(self, state: Tensors, decay: float) -> None:
        self._state, self._decay = state, decay
        self.values = copied(state) if decay else {}

    def update(self, steps_taken: int) -> None:
        if not self.values:
            return
        names = [name for name, value in self.values.items() if value.is_floating_point()]
        # Early on it is a plain mean, so the initial weights are soon forgotten.
        share = max(1 - self._decay, 1 / steps_taken)
        torch._foreach_lerp_(
            [self.values[name] for name in names], [self._state[name] for name in names], share
        )

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """Inside this block, the state holds the average."""
        if not self.values:
            yield
            return
        latest = copied(self._state)
        overwrite(self._state, self.values)
        yield
        overwrite(self._state, latest)
