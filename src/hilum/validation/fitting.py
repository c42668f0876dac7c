"""One fit, from unprepared cases to a calibrated scorer."""

import hashlib
import math
import shutil
import time
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from hilum.cache.store import CHECKPOINTS, cache_folder, cache_key
from hilum.cohort.cases import Cohort
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Method, Run, Settings
from hilum.methods.registry import method_named
from hilum.methods.table_size import count_frames
from hilum.model.scorer import Scorer
from hilum.tasks.options import DecisionOptions
from hilum.tasks.protocol import Decision
from hilum.validation.options import StudyOptions
from hilum.validation.setup import Setup


@dataclass(frozen=True)
class MethodConfig:
    method: Method
    settings: Settings
    seed: int

    @classmethod
    def of(cls, name: str, options: StudyOptions) -> Self:
        method = method_named(name)
        return cls(
            method, method.configure(options.preset, options.changed_settings()), options.seed
        )


@dataclass(frozen=True)
class Fit:
    scorer: Scorer
    held_out: np.ndarray
    """Calibrated probabilities of those training cases that the method held out."""
    held_out_cases: Cohort
    tables: dict[str, list[dict[str, Any]]]
    candidates: dict[str, list[dict[str, Any]]]
    history: dict[str, Any] | None

    def decision(self, options: DecisionOptions) -> Decision:
        cases = self.held_out_cases
        return cases.task.fit_decision(self.held_out, cases.labels, cases.groups, options)


@dataclass(frozen=True)
class Fitter:
    setup: Setup
    config: MethodConfig
    seconds_per_fit: float = math.inf

    def __post_init__(self) -> None:
        # From the whole table, so that the folds score the same design as the final fit.
        settings = self.config.settings.for_frames(count_frames(self.setup.inputs))
        object.__setattr__(self, "config", replace(self.config, settings=settings))

    @property
    def quick(self) -> bool:
        return self.config.method.quick and not self.config.settings.trains_a_network

    def fit(self, cases: np.ndarray, target: Inputs | None = None) -> Fit:
        """Learns from `cases`, a mask. `target` is another hospital's unprepared cases."""
        setup, config = self.setup, self.config
        cohort, preparation = setup.cohort.take(cases), setup.audit.preparation
        inputs = replace(setup.inputs, cohort=setup.prepared.take(cases))
        if target:
            target = replace(inputs, cohort=preparation.apply(target.cohort))
        which = cache_key(cases.tobytes(), target and content_digest(target)).hex()[:16]
        run = Run(config.seed, self.checkpoints / which, time.monotonic() + self.seconds_per_fit)
        fitted = config.method.fit(inputs, cohort.labels, config.settings, run, target)
        scorer = Scorer.calibrated(config.method.name, preparation, inputs, cohort.labels, fitted)
        known = ~np.isnan(fitted.held_out).any(axis=1)
        held_out = scorer.from_logits(fitted.held_out[known], cohort.task)
        return Fit(
            scorer, held_out, cohort.take(known), fitted.tables, fitted.candidates, fitted.history
        )

    def by_row(self) -> Self:
        """Takes every row for a patient, inside the fit too, as a paper that splits by row does.

        Its fits break the five-patient rule, so they score folds and are never saved.
        """
        cohort = replace(self.setup.cohort, groups=np.arange(len(self.setup.cohort)))
        return replace(self, setup=replace(self.setup, cohort=cohort))

    def discard_checkpoints(self) -> None:
        shutil.rmtree(self.checkpoints, ignore_errors=True)

    @cached_property
    def checkpoints(self) -> Path:
        """Named by all that a fit depends on, so that only the same run goes on from them."""
        setup, config = self.setup, self.config
        data = content_digest(setup.inputs), setup.cohort.labels.tobytes(), setup.inputs.blanking
        preparation = setup.audit.preparation.model_dump_json()
        method = config.method.name, config.settings, config.seed
        key = cache_key(data, preparation, setup.inputs.image_store.sampling, method)
        return cache_folder() / CHECKPOINTS / key.hex()[:32]


def content_digest(inputs: Inputs) -> str:
    cohort = inputs.cohort
    images = {
        name: list(map(inputs.image_store.digest, cells)) for name, cells in cohort.images.items()
    }
    frame = pd.DataFrame(images | cohort.texts | cohort.numbers | cohort.categories, cohort.groups)
    return hashlib.sha256(pd.util.hash_pandas_object(frame).to_numpy().tobytes()).hexdigest()
