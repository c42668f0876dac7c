"""Keeping to `--time-limit`: lighter encoding first, then fewer epochs, then fewer folds."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from hilum.encoders.pretrained import text_encoder
from hilum.methods.auto import AutoSettings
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
        if isinstance(recipe.settings, AutoSettings):
            settings = self._lighter(recipe.settings, setup.inputs)
            # Encoding now keeps it out of the time that one fit is thought to take.
            _encode_images(settings, setup.inputs)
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
        """The settings whose encoding, timed on a few cases, leaves time to fit."""
        needed = _projected(partial(_encode_images, settings), inputs)
        if settings.text_encoder:
            for_notes = _projected(partial(_encode_notes, settings.text_encoder), inputs)
            if needed + for_notes > ENCODING_SHARE * self.left:
                self.savings.append("The text encoder was left out, to keep to --time-limit.")
                settings = settings.model_copy(update={"text_encoder": None})
        if not inputs.cohort.images or needed <= ENCODING_SHARE * self.left:
            return settings
        # The cost follows the number of pixels.
        side = settings.image_size * math.sqrt(max(ENCODING_SHARE * self.left, 0) / needed)
        size = min(max(int(side // SIZE_STEP) * SIZE_STEP, LEAST_SIZE), settings.image_size)
        self.savings.append(f"Images were resized to {size} pixels, to keep to --time-limit.")
        return settings.model_copy(update={"image_size": size})


def _projected(encode: Callable[[Inputs], None], inputs: Inputs) -> float:
    """Seconds to encode all cases, from a few all over the table."""
    first, *trial = np.linspace(0, len(inputs) - 1, TRIAL_CASES + 1).astype(int)
    encode(inputs.take(np.array([first])))  # Loading the network is not timed.
    started = time.monotonic()
    encode(inputs.take(np.array(trial)))
    return (time.monotonic() - started) * len(inputs) / TRIAL_CASES


def _encode_images(settings: AutoSettings, inputs: Inputs) -> None:
    for column in inputs.cohort.images:
        inputs.image_embeddings(column, settings.load_image_encoder())


def _encode_notes(encoder: str, inputs: Inputs) -> None:
    for notes in inputs.cohort.texts.values():
        inputs.text_embeddings(list(notes), text_encoder(encoder))
