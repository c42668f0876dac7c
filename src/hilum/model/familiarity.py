"""Whether an input is like the training data, from averages over the training patients."""

from typing import Self

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.encoders.image import ImageEncoder
from hilum.features.rows import Rows, embedding_rows
from hilum.methods.inputs import Inputs
from hilum.parts import Array, Part
from hilum.prepare.fields import FieldScales
from hilum.prepare.vocabulary import Vocabulary

FAR_NUMBER = 8
"""Standard deviations."""
FAR_IMAGE = 3.0
"""Robust standard deviations of the logarithm of an image's distance."""
LEAST_SPREAD = 0.12
COMMON_WORDS = 300
WORDS_TO_JUDGE = 12
_SKETCH, _CELL, _CASES_AT_ONCE = 224, 28, 64
SKETCH_WIDTH = 3 * (_SKETCH // _CELL) ** 2


class ImageRange(Part):
    mean: Array
    deviation: Array
    limit: float = np.inf

    @classmethod
    def fit(cls, features: Rows) -> Self:
        mean, variance = features.moments()
        deviation = np.sqrt(variance + 0.01 * np.median(variance) + 1e-12)
        spread = cls(mean=mean, deviation=deviation)
        distances = spread.log_distance(features)
        middle = np.median(distances)
        scatter = max(1.48 * np.median(np.abs(distances - middle)), LEAST_SPREAD)
        # A case outside the fit lies further from its mean, the more so the fewer there were.
        unseen = np.log((len(features) + 1) / (len(features) - 3))
        return spread.model_copy(
            update={"limit": round(float(middle + unseen + FAR_IMAGE * scatter), 2)}
        )

    def log_distance(self, features: Rows) -> np.ndarray:
        return np.log(mean_squares(features, self.mean, self.deviation) + 1e-12)


class Familiarity(Part):
    images: dict[str, ImageRange]
    words: dict[str, list[str]]
    fields: FieldScales

    @classmethod
    def fit(cls, inputs: Inputs, encoder: ImageEncoder | None) -> Self:
        cohort = inputs.cohort
        images, words = {}, {}
        for column in cohort.images:
            features, present = described(inputs, column, encoder)
            if cohort.holders[present].enough():
                images[column] = ImageRange.fit(features.take(present))
        for column in cohort.texts:
            vocabulary = Vocabulary.fit(inputs.term_counts(column), cohort.holders)
            commonest = np.argsort(vocabulary.idf, kind="stable")[:COMMON_WORDS]
            if len(commonest) >= WORDS_TO_JUDGE:
                words[column] = [vocabulary.terms[index] for index in commonest]
        return cls(images=images, words=words, fields=FieldScales.fit(cohort))

    def unfamiliar(self, inputs: Inputs, encoder: ImageEncoder | None) -> dict[str, np.ndarray]:
        """For each image and note, the cases unlike those in training. `InputCheck` does fields."""
        flags = {}
        for column, usual in self.images.items():
            features, present = described(inputs, column, encoder)
            flags[column] = present & (usual.log_distance(features) > usual.limit)
        for column, common in self.words.items():
            notes = inputs.term_counts(column)
            foreign = [
                len(note) >= WORDS_TO_JUDGE and note.keys().isdisjoint(common) for note in notes
            ]
            flags[column] = np.array(foreign, bool)
        return flags

    def far_numbers(self, cohort: Cohort) -> dict[str, np.ndarray]:
        """The marks that folders without a description have always given, to unread fields too."""
        far = np.abs(self.fields.deviations(cohort)) > FAR_NUMBER
        return dict(zip(self.fields.numbers, far.T, strict=True))


def mean_squares(features: Rows, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """[cases]: of each case's standardised features."""
    return features.apply(lambda chunk: np.square((chunk - mean) / deviation).mean(axis=1))


def described(inputs: Inputs, column: str, encoder: ImageEncoder | None) -> tuple[Rows, np.ndarray]:
    """Embeddings where the method has them anyway, else a coarse sketch of shade and edges."""
    if encoder:
        return embedding_rows(inputs.encoded(column, encoder), encoder)
    sketches, present = [], []
    for cases in np.array_split(np.arange(len(inputs)), len(inputs) // _CASES_AT_ONCE + 1):
        pixels = inputs.take(cases).pixels(column, _SKETCH)
        frame = pixels.values[np.arange(len(cases)), pixels.mask.sum(axis=1) // 2].astype("f4")
        edges = (np.abs(np.diff(frame, axis=axis, prepend=0)) for axis in (1, 2))
        cells = _SKETCH // _CELL
        layers = np.stack([frame, *edges], axis=1).reshape(-1, 3, cells, _CELL, cells, _CELL)
        sketches.append(np.log1p(layers.mean(axis=(3, 5), dtype="f4")).reshape(-1, SKETCH_WIDTH))
        present.append(pixels.present)
    return Rows.of(np.concatenate(sketches)), np.concatenate(present)
