"""How a model's metrics fall as its images are corrupted, or an input is withheld."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.console import progress, say, silence
from hilum.evaluation.paired import Answers
from hilum.evaluation.wording import LOWER_IS_BETTER
from hilum.features.image_store import SIZE
from hilum.imaging.corruptions import CORRUPTIONS, Corruption
from hilum.methods.inputs import Inputs
from hilum.model.model import Model
from hilum.report.robustness import describe_robustness
from hilum.stats.resampling import headcount, undefined
from hilum.tasks.protocol import Prevalence
from hilum.validation.study import presence
from hilum.workflows.results import Evaluation

CASES_AT_ONCE = 32


@dataclass(frozen=True, repr=False)
class RobustnessEvaluation(Evaluation):
    def __repr__(self) -> str:
        return f"{super().__repr__()}\n\n{describe_robustness(self['robustness'])}"


def robustness(
    model: Model, inputs: Inputs, cohort: Cohort, prevalence: Prevalence | None, seed: int
) -> dict[str, list[dict[str, Any]]]:
    """A row per corruption and strength, and per input withheld. `cohort` has the labels.

    A row rests on the cases that have the input, so that those without it hide no loss.
    """
    test = _StressTest(model, prevalence, seed)
    present = presence(inputs, model.columns)
    columns = [column for column in cohort.images if column in present]
    pictured = np.any([np.zeros(len(cohort), bool), *(present[name] for name in columns)], axis=0)
    clean = test.answers(inputs)
    corrupted = []
    if pictured.any():
        say(f"Scoring {pictured.sum():,} cases again under each strength of noise, blur and JPEG.")
        for condition, answers in test.corrupted(inputs.take(pictured), columns):
            metrics = test.metrics(cohort.take(pictured), clean.take(pictured), answers)
            corrupted.append(condition | metrics)
    withheld = []
    for name, has in present.items():
        if has.any():
            answers = test.answers(inputs.take(has).without(inputs.by_name()[name]))
            metrics = test.metrics(cohort.take(has), clean.take(has), answers)
            withheld.append({"input": name} | metrics)
    return {"corrupted": corrupted, "withheld": withheld}


def in_memory(inputs: Inputs, size: int = SIZE) -> Inputs:
    """The same cases with their images as pixels, which are neither looked up nor cached."""
    images = {
        column: np.fromiter(inputs.image_store.pictures(cells, size), object, len(cells))
        for column, cells in inputs.cohort.images.items()
    }
    return replace(inputs, cohort=replace(inputs.cohort, images=images))


class _StressTest:
    def __init__(self, model: Model, prevalence: Prevalence | None, seed: int) -> None:
        # Asking whether an image is familiar would encode each corrupted one a second time.
        familiarity = model.familiarity.model_copy(update={"images": {}})
        self._model = model.model_copy(update={"familiarity": familiarity})
        self._prevalence, self._seed = prevalence, seed

    def answers(self, inputs: Inputs) -> Answers:
        scores = self._model.score(inputs, prevalence=self._prevalence)
        return Answers(scores.probabilities, scores.predictions)

    def corrupted(
        self, inputs: Inputs, columns: list[str]
    ) -> Iterator[tuple[dict[str, Any], Answers]]:
        """Each chunk of images is decoded once, and then corrupted in every way."""
        steps = [(kind, strength) for kind in CORRUPTIONS for strength in kind.strengths]
        parts: list[list[Answers]] = [[] for _ in steps]
        size = max(SIZE, self._model.settings.get("image_size", SIZE))
        chunks = np.array_split(np.arange(len(inputs)), -(-len(inputs) // CASES_AT_ONCE))
        with progress("Corrupting images", len(inputs) * len(steps)) as advance, silence():
            for cases in chunks:
                chunk = in_memory(inputs.take(cases), size)
                for answers, (kind, strength) in zip(parts, steps, strict=True):
                    answers.append(
                        self.answers(self._corrupted_chunk(chunk, columns, kind, strength))
                    )
                    advance(len(cases))
        for answers, (kind, strength) in zip(parts, steps, strict=True):
            step = kind.strengths.index(strength) + 1
            named = {"corruption": kind.name, "step": step, "strength": strength, "unit": kind.unit}
            yield named, Answers.joined(answers)

    def metrics(self, cohort: Cohort, clean: Answers, changed: Answers) -> dict[str, Any]:
        """The metrics after a change, and what was lost, on the cases that can still be scored."""
        scored = ~np.isnan(changed.probabilities).any(axis=1)
        cohort, clean, changed = cohort.take(scored), clean.take(scored), changed.take(scored)
        compared = cohort.task.compared
        found = lost = {metric: undefined() for metric in compared}
        if scored.any():
            found, lost = changed.headline(cohort, self._seed), {}
            for metric in compared:
                more, less = (changed, clean) if metric in LOWER_IS_BETTER else (clean, changed)
                lost |= more.less(less, cohort, [metric], self._seed)
        metrics = {metric: found[metric] for metric in compared}
        return {**metrics, **headcount(cohort.groups), "lost": lost}

    def _corrupted_chunk(
        self, chunk: Inputs, columns: list[str], kind: Corruption, strength: float
    ) -> Inputs:
        images = dict(chunk.cohort.images)
        for place, column in enumerate(columns):
            # Seeded by row, so that a case's noise does not depend on its chunk.
            pictures = (
                picture and kind(picture, strength, np.random.default_rng([self._seed, place, row]))
                for picture, row in zip(images[column], chunk.cohort.rows, strict=True)
            )
            images[column] = np.fromiter(pictures, object, len(chunk))
        return replace(chunk, cohort=replace(chunk.cohort, images=images))
