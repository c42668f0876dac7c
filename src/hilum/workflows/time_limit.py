"""Keeping to `--time-limit`: smaller images first, then fewer epochs, then fewer folds."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from hilum.encoders.image import DEFAULT_IMAGE_ENCODER
from hilum.methods.auto import LARGE_IMAGE_ENCODER, AutoSettings
from hilum.methods.inputs import Inputs
from hilum.training.settings import TrainingSettings
from hilum.workflows.fitting import Fitter, Recipe
from hilum.workflows.setup import Setup

CLOSING_SHARE = 0.12
"""Kept back for the figures, the report and writing the model."""
ENCODING_SHARE = 0.55
LEARNING_SHARE = 0.7
"""Of a fit's time; the rest prepares its inputs and scores its fold."""
TRIAL_CASES = 8
SIZE_STEP, LEAST_SIZE = 28, 56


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

    def fitter(self, setup: Setup, recipe: Recipe, folds: int) -> Fitter:
        """A fitter whose final fit and folds share the time that is left."""
        if self.seconds is None:
            return Fitter(setup, recipe)
        if isinstance(recipe.settings, AutoSettings) and setup.cohort.images:
            settings = self._lighter(recipe.settings, setup.inputs)
            # Encoding now keeps it out of the time that one fit is thought to take.
            _encode(settings, setup.inputs)
            recipe = replace(recipe, settings=settings)
        if isinstance(recipe.settings, TrainingSettings):
            self.savings.append("Each fit was given a share of --time-limit, and stopped there.")
        return Fitter(setup, recipe, seconds_per_fit=LEARNING_SHARE * self.left / (folds + 1))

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

    def _lighter(self, settings: AutoSettings, inputs: Inputs) -> AutoSettings:
        """The best encoder and size whose encoding, timed on a few cases, leaves time to fit."""
        needed = _encoding_seconds(settings, inputs)
        if needed <= ENCODING_SHARE * self.left:
            return settings
        if settings.image_encoder == LARGE_IMAGE_ENCODER:
            lighter = {"image_encoder": DEFAULT_IMAGE_ENCODER, "text_encoder": None}
            self.savings.append("The default encoders were used, to keep to --time-limit.")
            return self._lighter(settings.model_copy(update=lighter), inputs)
        # The cost follows the number of pixels.
        side = settings.image_size * math.sqrt(max(ENCODING_SHARE * self.left, 0) / needed)
        size = min(max(int(side // SIZE_STEP) * SIZE_STEP, LEAST_SIZE), settings.image_size)
        self.savings.append(f"Images were resized to {size} pixels, to keep to --time-limit.")
        return settings.model_copy(update={"image_size": size})


def _encoding_seconds(settings: AutoSettings, inputs: Inputs) -> float:
    """Projected from cases all over the table. Their embeddings are cached, so none is lost."""
    first, *trial = np.linspace(0, len(inputs) - 1, TRIAL_CASES + 1).astype(int)
    _encode(settings, inputs.take(np.array([first])))  # Loading the network is not timed.
    started = time.monotonic()
    _encode(settings, inputs.take(np.array(trial)))
    return (time.monotonic() - started) * len(inputs) / TRIAL_CASES


def _encode(settings: AutoSettings, inputs: Inputs) -> None:
    for column in inputs.cohort.images:
        inputs.image_embeddings(column, settings.load_image_encoder())
