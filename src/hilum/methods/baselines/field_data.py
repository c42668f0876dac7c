"""The training cases as every baseline takes them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hilum.cohort.splits import grouped_folds
from hilum.errors import HilumError
from hilum.methods.inputs import Inputs
from hilum.prepare.fields import FieldScales

INNER_FOLDS = 5

Head = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class FieldData:
    scales: FieldScales
    features: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    classes: int

    @classmethod
    def of(cls, inputs: Inputs, labels: np.ndarray) -> Self:
        scales = FieldScales.fit(inputs.cohort)
        if not scales.columns:
            raise HilumError(
                "This method needs number or category columns that five patients fill, and has "
                "none to learn from. It reads neither images nor notes; the method auto does."
            )
        features = scales.matrix(scales.apply(inputs.cohort))
        return cls(scales, features, labels, inputs.cohort.groups, inputs.outputs)

    def take(self, cases: np.ndarray) -> Self:
        return replace(
            self,
            features=self.features[cases],
            labels=self.labels[cases],
            groups=self.groups[cases],
        )

    def out_of_fold(self, learn: Callable[[Self], Head], seed: int) -> np.ndarray:
        """[cases, classes]: each case's logits from a head that never saw its patient."""
        folds = grouped_folds(self.labels, self.groups, INNER_FOLDS, seed)
        logits = np.empty((len(folds), self.classes))
        for fold in np.unique(folds):
            logits[folds == fold] = learn(self.take(folds != fold))(self.features[folds == fold])
        return logits
