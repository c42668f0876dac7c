"""One fit of a comparison: timed, and kept in the cache for the next time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from time import perf_counter
from typing import Any, TypeVar

import numpy as np

from hilum import __version__
from hilum.cache.store import Cache, cache_key
from hilum.console import say
from hilum.encoders.image import ImageEncoder
from hilum.features.image_store import AnyImage, ImageStore
from hilum.features.text_store import TextStore
from hilum.methods.inputs import Inputs
from hilum.model.scorer import Scorer
from hilum.parts import Part
from hilum.prepare.blanking import Blanking
from hilum.validation.fitting import Fitter
from hilum.workflows.evaluate.robustness import in_memory

TIMED_CASES = 16
REPEATS, SECONDS_FOR_REPEATS = 5, 0.2

Result = TypeVar("Result")
StoredAnswers = tuple[list[list[float]], list[Any]]
"""Estimates and predictions, a row per case."""


class TimedImageStore(ImageStore):
    """Counts the time spent on frozen image features, which only the first run to ask pays."""

    seconds = 0.0

    def embeddings(
        self, sources: Sequence[AnyImage | None], encoder: ImageEncoder, blanking: Blanking
    ) -> list[np.ndarray | None]:
        start = perf_counter()
        embeddings = super().embeddings(sources, encoder, blanking)
        self.seconds += perf_counter() - start
        return embeddings


class ScoredFit(Part):
    """One fit's answers for the cases that it scored, and its times."""

    answers: StoredAnswers
    inputs: list[str]
    """The columns that it read."""
    training_seconds: float
    """Without `encoding_seconds`."""
    encoding_seconds: float
    seconds_per_case: float | None
    before_adapting: StoredAnswers | None = None
    adaptation: str | None = None
    """The result of adapting, such as that nothing changed."""


def cached_fits(
    fitter: Fitter, work: Mapping[Any, Callable[[], ScoredFit]], *, fresh: bool
) -> list[ScoredFit]:
    """The keys of `work` say what is scored. Each fit is cached as soon as it is made."""
    cache, fits, reused = Cache(), [], 0
    for scored, make in work.items():
        key = cache_key("scored fit", __version__, fitter.checkpoints.name, scored)
        if not fresh and (stored := cache.get(key)):
            fits.append(ScoredFit.model_validate_json(stored))
            reused += 1
        else:
            fits.append(make())
            cache.put(key, fits[-1].model_dump_json().encode())
    if reused:
        say(f"Reused {reused} of {len(work)} fits from before; --fresh makes them again.")
    return fits


def timed(fitter: Fitter, work: Callable[[Fitter], Result]) -> tuple[Result, dict[str, Any]]:
    """What `work` gives, and its times as fields of `ScoredFit`."""
    # Whichever network came first would otherwise be charged for importing PyTorch.
    import_module(fitter.config.method.fitting)
    sampling = fitter.setup.inputs.image_store.sampling
    image_store = TimedImageStore(keep_pixels=True, sampling=sampling)
    setup = replace(fitter.setup, inputs=replace(fitter.setup.inputs, image_store=image_store))
    start = perf_counter()
    result = work(replace(fitter, setup=setup))
    training = perf_counter() - start - image_store.seconds
    return result, {"training_seconds": training, "encoding_seconds": image_store.seconds}


def seconds_per_case(scorer: Scorer, cases: Inputs) -> float:
    """For new cases, whose features no cache holds, once the networks are loaded."""
    sample = in_memory(cases.take(np.arange(min(len(cases), TIMED_CASES))))

    def seconds(batch: Inputs) -> float:
        start = perf_counter()
        scorer.probabilities(scorer.prepared(replace(batch, text_store=TextStore())))
        return (perf_counter() - start) / len(batch)

    having_each_input = [filled.argmax() for filled in sample.cohort.filled().values()]
    seconds(sample.take(np.unique([0, *having_each_input])))
    times = [seconds(sample)]
    while len(times) < REPEATS and sum(times) * len(sample) < SECONDS_FOR_REPEATS:
        times.append(seconds(sample))
    return min(times)
