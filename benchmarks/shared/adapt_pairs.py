"""Sources and targets among the real sets, for the benchmarks of adaptation."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from benchmarks.shared.tasks import data_folder
from hilum.cohort.cases import Cohort
from hilum.cohort.load import read_new
from hilum.evaluation.paired import Answers
from hilum.methods.inputs import Inputs
from hilum.model.model import Model
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.setup import Setup
from hilum.workflows.adapt.fit import target_inputs
from hilum.workflows.adapt.options import AdaptOptions

PAPER_PAIRS = (("pneumonia", "covid"), ("covid", "pneumonia"))


def table(name: str, label: str = "label") -> pd.DataFrame:
    path = data_folder() / name
    frame = pd.read_csv(path).rename(columns={label: "label"})
    return frame.assign(image=[str((path.parent / image).resolve()) for image in frame["image"]])


def domain(name: str) -> pd.DataFrame:
    """Chest films labelled positive or negative."""
    if name != "nih":
        return table(f"adaptation/{name}.csv")
    frame = table("nih/cases.csv")[["patient_id", "image", "label"]]
    return frame.assign(label=np.where(frame["label"] == "pneumonia", "positive", "negative"))


@dataclass(frozen=True)
class Pair:
    fitter: Fitter
    target: Cohort

    @classmethod
    def of(cls, source: pd.DataFrame, target: pd.DataFrame, **options: Any) -> Self:
        chosen = AdaptOptions(label="label", **options)
        setup = Setup.of(source, chosen)
        cohort = read_new(target, setup.cohort.schema, chosen, labelled=True).cohort
        return cls(Fitter(setup, MethodConfig.of(chosen.method, chosen)), cohort)

    @property
    def inputs(self) -> Inputs:
        return target_inputs(self.fitter, self.target)


def figures(model: Model, pair: Pair) -> dict[str, float]:
    scores, target = model.score(pair.inputs), pair.target
    found = Answers(scores.probabilities, scores.predictions).headline(target, 0)
    names = {"F1": "f1", "Balanced accuracy": "balanced_accuracy", "AUROC": "auroc"}
    return {title: found[name]["value"] for title, name in names.items()}
