"""What a method is: settings, a `fit` function, and the predictor that it returns."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from hilum.encoders.image import ImageEncoder
from hilum.errors import HilumError, first_fault, nearest_names
from hilum.methods.inputs import Inputs
from hilum.parts import Part

DEFAULT_PRESET = "default"


class Settings(BaseModel):
    """A method's settings, flat; each field's docstring is its line in `hilum methods`."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    def for_sending(self) -> dict[str, Any]:
        """As plain data, with a folder cut to its own name: the rest says who and where."""
        return {
            key: Path(value).resolve().name if _is_folder(key, value) else value
            for key, value in self.model_dump(mode="json").items()
        }

    def within(self, inputs: Inputs, seconds: Callable[[], float]) -> tuple["Settings", list[str]]:
        """Settings whose frozen features take only the `seconds` left, and what they give up."""
        return self, []


def _is_folder(key: str, value: object) -> bool:
    return key.endswith(("encoder", "backbone")) and bool(value) and Path(str(value)).is_dir()


class Predictor(Part):
    """A fitted method. It imports no fitting code, and holds nothing about any one patient."""

    def logits(self, inputs: Inputs) -> np.ndarray:
        """[cases, classes]. Any input of any case may be missing; no case depends on another."""
        raise NotImplementedError

    def columns(self) -> list[str]:
        """The columns that it reads."""
        raise NotImplementedError

    def frozen_image_encoder(self) -> ImageEncoder | None:
        """The encoder whose embeddings it asks for anyway, if any: others can use them for free."""
        return None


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
    quick: bool = False
    """Whether a fit is cheap enough that `train` also runs folds by row, unasked."""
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

    def fit(
        self,
        inputs: Inputs,
        labels: np.ndarray,
        settings: Settings,
        run: Run,
        target: Inputs | None = None,
    ) -> Fitted:
        """A class of the task may be absent from `labels`, as when whole sites are left out."""
        return import_module(self.fitting).fit(inputs, labels, settings, run, target)
