"""Keeping to `--time-limit`: lighter encoding first, then fewer epochs, then fewer folds."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.setup import Setup

CLOSING_SHARE = 0.12
"""Kept back for the metrics, the report and writing the model."""
ENCODING_SHARE = 0.55
LEARNING_SHARE = 0.7
"""Of a fit's time; the rest prepares its inputs and scores its fold."""


@dataclass
class TimeLimit:
    """Counts from its creation. With no `seconds`, everything fits."""

    seconds: float | None = None
    started: float = field(default_factory=time.monotonic)
    savings: list[str] = field(default_factory=list)
    """What was given up, for the report."""
    _seconds_per_fit: float = 0

    @property
    def left(self) -> float:
        if self.seconds is None:
            return math.inf
        return self.started + self.seconds * (1 - CLOSING_SHARE) - time.monotonic()

    @property
    def overrun(self) -> bool:
        return self.seconds is not None and time.monotonic() > self.started + self.seconds

    def fitter(self, setup: Setup, config: MethodConfig, folds: int) -> Fitter:
        """A fitter whose final fit and folds share the time that is left."""
        unlimited = Fitter(setup, config)
        if self.seconds is None:
            return unlimited
        wanted = unlimited.config.settings
        settings, savings = wanted.within(setup.inputs, lambda: ENCODING_SHARE * self.left)
        self.savings += [f"{saving}, to keep to --time-limit." for saving in savings]
        config = replace(config, settings=settings)
        if settings.stops_at_deadline or settings.trains_a_network:
            self.savings.append("Each fit was given a share of --time-limit, and stopped there.")
        return Fitter(setup, config, seconds_per_fit=LEARNING_SHARE * self.left / (folds + 1))

    @contextmanager
    def timing_a_fit(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        self._seconds_per_fit = time.monotonic() - started

    def affords(self, fits: int) -> bool:
        return fits * self._seconds_per_fit <= self.left

    def folds(self, wanted: int) -> int:
        """Two at least: prediction sets and the report rest on them."""
        count = next((count for count in range(wanted, 2, -1) if self.affords(count)), 2)
        if count < wanted:
            self.savings.append(f"{count} folds were used, to keep to --time-limit.")
        return count

    def repeats(self, wanted: int, folds: int) -> Iterator[int]:
        """The numbers of the repeats after the first, while there is time for another."""
        for done in range(1, wanted):
            if not self.affords(folds):
                self.savings.append(
                    f"{done} of {wanted} repeats were run, to keep to --time-limit."
                )
                return
            yield done
