"""One method on one fold: fitted, scored, timed, and kept in the cache for the next time."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from time import perf_counter
from typing import Self

import numpy as np

from hilum import __version__
from hilum.encoders.cache import Cache, cache_key
from hilum.encoders.gallery import Gallery, Source
from hilum.encoders.image import ImageEncoder
from hilum.encoders.library import Library
from hilum.evaluation.paired import Answers
from hilum.methods.inputs import Inputs
from hilum.model.scorer import Scorer
from hilum.parts import Part
from hilum.prepare.blanking import Blanking
from hilum.workflows.fitting import Fitter
from hilum.workflows.robustness import in_memory

TIMED_CASES = 16
REPEATS, SECONDS_FOR_REPEATS = 5, 0.2


class TimedGallery(Gallery):
    """Counts the time spent on frozen image features, which only the first run to ask pays."""

    seconds = 0.0

    def embeddings(
        self, sources: Sequence[Source | None], encoder: ImageEncoder, blanking: Blanking
    ) -> list[np.ndarray | None]:
        start = perf_counter()
        embeddings = super().embeddings(sources, encoder, blanking)
        self.seconds += perf_counter() - start
        return embeddings


class Outcome(Part):
    """What one fit made of the cases that it scored."""

    probabilities: list[list[float]]
    training_seconds: float
    """Without `encoding_seconds`."""
    encoding_seconds: float
    seconds_per_case: float | None

    @property
    def answers(self) -> Answers:
        probabilities = np.array(self.probabilities)
        return Answers(probabilities, probabilities.argmax(axis=1))

    @classmethod
    def kept(cls, key: bytes) -> Self | None:
        stored = Cache().get(key)
        return cls.model_validate_json(stored) if stored else None

    def keep(self, key: bytes) -> None:
        Cache().put(key, self.model_dump_json().encode())


def outcome_key(fitter: Fitter, *scoring: object) -> bytes:
    return cache_key("comparison", __version__, fitter._checkpoints.name, *scoring)


def fold_outcome(fitter: Fitter, scored: np.ndarray, *, time_prediction: bool) -> Outcome:
    """Learns from the cases outside the mask `scored`."""
    # Whichever network came first would otherwise be charged for importing PyTorch.
    import_module(fitter.recipe.method.fitting)
    gallery = TimedGallery(keep_pixels=True)
    inputs = replace(fitter.setup.inputs, gallery=gallery)
    start = perf_counter()
    scorer = replace(fitter, setup=replace(fitter.setup, inputs=inputs)).fit(~scored).scorer
    training = perf_counter() - start - gallery.seconds
    cases = inputs.take(scored)
    probabilities = scorer.probabilities(scorer.prepared(cases))
    return Outcome(
        probabilities=probabilities.tolist(),
        training_seconds=training,
        encoding_seconds=gallery.seconds,
        seconds_per_case=seconds_per_case(scorer, cases) if time_prediction else None,
    )


def seconds_per_case(scorer: Scorer, cases: Inputs) -> float:
    """For new cases, whose features no cache holds, once the networks are loaded."""
    sample = in_memory(cases.take(np.arange(min(len(cases), TIMED_CASES))))

    def timed(batch: Inputs) -> float:
        start = perf_counter()
        scorer.probabilities(scorer.prepared(replace(batch, library=Library())))
        return (perf_counter() - start) / len(batch)

    having_each_input = [filled.argmax() for filled in sample.cohort.filled().values()]
    timed(sample.take(np.unique([0, *having_each_input])))
    times = [timed(sample)]
    while len(times) < REPEATS and sum(times) * len(sample) < SECONDS_FOR_REPEATS:
        times.append(timed(sample))
    return min(times)
