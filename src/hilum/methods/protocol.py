"""What a method is: settings, a `fit` function, and the predictor that it returns."""

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from hilum.encoders.image import ImageEncoder
from hilum.errors import HilumError, first_fault, nearest_names
from hilum.methods.capabilities import Attention, ImageEvidenceOf, LateFusion
from hilum.methods.inputs import Inputs
from hilum.parts import Array, Part
from hilum.tasks.links import SOFTMAX
from hilum.tasks.protocol import Task

DEFAULT_PRESET = "default"


class Settings(BaseModel):
    """A method's settings, flat; each field's docstring is its line in `hilum methods`."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)
    stops_at_deadline: ClassVar[bool] = False
    """Whether a fit with these settings stops early at `Run.deadline`."""

    def for_sending(self) -> dict[str, Any]:
        """As plain data, with only the last part of a folder's path, which may name a person."""
        return {
            key: Path(value).resolve().name if _is_folder(key, value) else value
            for key, value in self.model_dump(mode="json").items()
        }

    def for_frames(self, frames: float) -> Self:
        """With the defaults filled in that depend on the table's size; see `count_frames`."""
        return self

    @property
    def trains_a_network(self) -> bool:
        """Whether these settings make a fit slow, although its method is `quick`."""
        return False

    def within(self, inputs: Inputs, seconds: Callable[[], float]) -> tuple["Settings", list[str]]:
        """Settings that encode `inputs` in the `seconds` left, and a sentence on each change."""
        return self, []

    def load_image_encoder(self) -> ImageEncoder:
        """The frozen encoder that a fit will use, so that its features can be cached beforehand."""
        raise HilumError("This method's image features cannot be computed before training.")


def _is_folder(key: str, value: object) -> bool:
    return key.endswith(("encoder", "backbone")) and bool(value) and Path(str(value)).is_dir()


class Predictor(Part):
    """A fitted method. It imports no fitting code, and holds nothing about any one patient.

    `logits` and `columns` are required. The rest are optional capabilities, which return None
    unless a method overrides them. Other code uses only these, and never asks for the class.
    """

    def logits(self, inputs: Inputs) -> np.ndarray:
        """[cases, classes]. Any input of any case may be missing; no case depends on another."""
        raise NotImplementedError

    def columns(self) -> list[str]:
        """The columns that it reads."""
        raise NotImplementedError

    def summary(self) -> str | None:
        """A sentence on what was fitted, where that depends on the table."""
        return None

    def frozen_image_encoder(self) -> ImageEncoder | None:
        """The encoder whose embeddings it reads. The checks for unfamiliar images reuse them."""
        return None

    def image_evidence(self) -> ImageEvidenceOf | None:
        """For `frozen_image_encoder`. `explain` then maps the evidence without occlusion."""
        return None

    def attention(self, inputs: Inputs) -> list[Attention] | None:
        """One per case. `explain` shows it."""
        return None

    def interaction_order(self) -> int | None:
        """The most fields in one interaction term. `explain` then lists interactions up to it."""
        return None

    def gradient_times_input(self, inputs: Inputs) -> dict[str, np.ndarray] | None:
        """By field, [cases, classes], of the logits. `explain` shows it beside the evidence."""
        return None

    def calls_noise(self, inputs: Inputs) -> np.ndarray | None:
        """[cases]: whether an added noise class is the likeliest. `adapt` counts these cases."""
        return None

    def late_fusion(self) -> "LateFusion[Predictor] | None":
        """`explain` then rescores only a note's branches, and `adapt` self-trains the heads."""
        return None

    def with_offset(self, offset: np.ndarray, inputs: Collection[list[str]]) -> Self | None:
        """A copy that adds `offset` to the logits of the cases that have all these `inputs`.

        Each input is a list of columns. Without this, `adapt` adds its offset to every case.
        """
        return None

    def added_prior(self) -> np.ndarray | None:
        """[classes]: the log prior in its logits. Loading a model checks the shape."""
        return None


class NetworkPredictor(Predictor):
    """A network learns as if the classes were equally common, so its logits lack the prior."""

    log_prior: Array

    def added_prior(self) -> np.ndarray:
        return self.log_prior


@dataclass(frozen=True)
class Run:
    seed: int = 0
    checkpoints: Path | None = None
    """A private folder for this one fit. It outlives an interruption, and nothing else."""
    deadline: float = math.inf
    """On `time.monotonic`'s clock. A network stops learning there, after one epoch at least."""


@dataclass(frozen=True)
class Fitted:
    predictor: Predictor
    held_out: np.ndarray
    """[cases, classes]: logits of training cases from fits that did not learn on them, else NaN.

    Calibration is fitted on these."""
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """What the method learned, as rows by title, for the report. Nothing about one patient."""
    candidates: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """Like `tables`, but a row is shown only if the fits to the folds find it too."""
    history: dict[str, Any] | None = None
    """A network's training curves and parameter counts, for the report."""


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    settings: type[Settings]
    predictor: type[Predictor]
    fitting: str
    """The module with `fit(inputs, labels, settings, run, target=None) -> Fitted`."""
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Changes to the default settings, by name."""
    ablations: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    summary_by_task: Mapping[str, str] = field(default_factory=dict)
    """What it is for one kind of task, where `summary` covers several."""
    quick: bool = False
    """Whether a fit is cheap enough that `train` also runs folds by row, unasked."""
    any_task: bool = False
    """Whether `fit` takes the labels of every kind of task. If not, it is given class indices."""
    aligns: bool = False
    """Whether `fit` learns from a target's unlabelled cases when it is given them."""

    def configure(self, preset: str, changes: Mapping[str, Any]) -> Settings:
        presets = {DEFAULT_PRESET: {}, **self.presets}
        if preset not in presets:
            raise HilumError(f"{self.name} has no preset {preset!r}. It has {', '.join(presets)}.")
        known = self.settings.model_fields
        for key in changes.keys() - known.keys():
            raise HilumError(
                f"{self.name} has no setting {key!r}. {nearest_names(key, known)} "
                "`hilum methods` lists them all."
            )
        try:
            return self.settings(**{**presets[preset], **changes})
        except ValidationError as error:
            raise HilumError(f"Settings of {self.name}: {first_fault(error)}") from error

    def check(self, task: Task) -> None:
        if not (self.any_task or task.link is SOFTMAX):
            raise HilumError(
                f"The method {self.name} learns classes and grades, and this task is {task.kind}. "
                "Use the method auto or logistic."
            )

    def fit(
        self,
        inputs: Inputs,
        labels: np.ndarray,
        settings: Settings,
        run: Run,
        target: Inputs | None = None,
    ) -> Fitted:
        """A class of the task may be absent from `labels`, as when whole sites are left out."""
        self.check(inputs.cohort.task)
        if not self.any_task:
            labels = inputs.cohort.task.strata(labels)
        return import_module(self.fitting).fit(inputs, labels, settings, run, target)
