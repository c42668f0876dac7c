"""Record fields as arrays, by scales and levels fitted on training cases."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.parts import Array, Part

CLIP = 4.0
"""Standard deviations past which a value counts no further, so one typing error cannot rule."""
SKEWED = 1.0


@dataclass(frozen=True)
class Fields:
    numbers: np.ndarray
    """[cases, numbers], standardised and clipped; 0 where missing."""
    measured: np.ndarray
    """[cases, numbers], whether the number was given."""
    codes: np.ndarray
    """[cases, categories]: 0 where missing or unseen, else 1 + the level's index."""

    @property
    def present(self) -> np.ndarray:
        return np.logical_or(self.measured.any(axis=1), self.codes.any(axis=1))

    def take(self, cases: np.ndarray) -> "Fields":
        return Fields(self.numbers[cases], self.measured[cases], self.codes[cases])


class FieldScales(Part):
    """Holds only what at least five patients share: means, deviations and common levels."""

    numbers: list[str]
    knee: Array
    """Skewed numbers, as most lab values are, pass through asinh(x / knee); 0 leaves them."""
    mean: Array
    deviation: Array
    levels: dict[str, list[str]]

    @classmethod
    def fit(cls, cohort: Cohort) -> Self:
        names, scales = [], []
        for name, cells in cohort.numbers.items():
            given = ~np.isnan(cells)
            if cohort.holders[given].enough() and np.ptp(cells[given]) > 0:
                names.append(name)
                scales.append(_scale(cells[given]))
        levels = {}
        for name, cells in cohort.categories.items():
            if common := [value for value in cohort.holders.common(cells) if value]:
                levels[name] = common
        knee, mean, deviation = np.array(scales).reshape(-1, 3).T
        return cls(numbers=names, knee=knee, mean=mean, deviation=deviation, levels=levels)

    @property
    def columns(self) -> list[str]:
        return [*self.numbers, *self.levels]

    def deviations(self, cohort: Cohort) -> np.ndarray:
        """[cases, numbers]: distance from the training mean, unclipped; NaN where missing."""
        raw = np.array([cohort.numbers[name] for name in self.numbers], dtype=float)
        raw = raw.reshape(len(self.numbers), len(cohort)).T
        bent = np.arcsinh(raw / np.where(self.knee > 0, self.knee, 1))
        return (np.where(self.knee > 0, bent, raw) - self.mean) / self.deviation

    def apply(self, cohort: Cohort) -> Fields:
        deviations = self.deviations(cohort)
        codes = np.zeros((len(cohort), len(self.levels)), dtype=np.int64)
        for position, (name, levels) in enumerate(self.levels.items()):
            code_of = {level: code for code, level in enumerate(levels, start=1)}
            codes[:, position] = [code_of.get(cell, 0) for cell in cohort.categories[name]]
        numbers = np.nan_to_num(deviations.clip(-CLIP, CLIP)).astype(np.float32)
        return Fields(numbers, ~np.isnan(deviations), codes)

    def matrix(self, fields: Fields) -> np.ndarray:
        """[cases, features]: the numbers, whether each was measured, then one-hot categories."""
        one_hot = [
            fields.codes[:, [position]] == np.arange(1, len(levels) + 1)
            for position, levels in enumerate(self.levels.values())
        ]
        return np.hstack([fields.numbers, fields.measured, *one_hot], dtype=np.float32)


def _scale(values: np.ndarray) -> tuple[float, float, float]:
    skew = np.mean(((values - values.mean()) / values.std()) ** 3)
    knee = 0.0
    if skew > SKEWED:
        # A geometric mean, since a median would be one patient's value.
        knee = float(np.exp(np.log(np.abs(values[values != 0])).mean())) / 2
        values = np.arcsinh(values / knee)
    return knee, values.mean(), values.std()
