"""How each kind of input becomes a vector."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from hilum.encoders.image import ImageEncoder
from hilum.encoders.text import TextEncoder
from hilum.methods.auto.expansion import Expansion
from hilum.methods.inputs import Inputs
from hilum.parts import Part
from hilum.prepare.fields import FieldScales
from hilum.prepare.vocabulary import Vocabulary

Features = tuple[np.ndarray, np.ndarray]
"""[cases, width], and which cases have the input."""


class ColumnSource(Part):
    is_embedding: ClassVar[bool] = True
    kind: str
    column: str

    @property
    def title(self) -> str:
        return f"{self.column} ({self.kind})"

    @property
    def columns(self) -> list[str]:
        return [self.column]


class ImageSource(ColumnSource):
    kind: Literal["image"] = "image"
    encoder: ImageEncoder
    expansion: Expansion

    def features(self, inputs: Inputs) -> Features:
        embeddings = inputs.image_embeddings(self.column, self.encoder)
        return self.expansion(embeddings.values[:, 0]), embeddings.present


class WordSource(ColumnSource):
    is_embedding: ClassVar[bool] = False
    kind: Literal["words"] = "words"
    vocabulary: Vocabulary

    def features(self, inputs: Inputs) -> Features:
        vectors = self.vocabulary.vectors(inputs.term_counts(self.column))
        return vectors, inputs.cohort.texts[self.column] != ""


class TextEmbeddingSource(ColumnSource):
    kind: Literal["meaning"] = "meaning"
    encoder: TextEncoder

    def features(self, inputs: Inputs) -> Features:
        notes = inputs.cohort.texts[self.column]
        return inputs.text_embeddings(list(notes), self.encoder), notes != ""


class FieldSource(Part):
    is_embedding: ClassVar[bool] = False
    kind: Literal["fields"] = "fields"
    scales: FieldScales

    @property
    def title(self) -> str:
        return self.kind

    @property
    def columns(self) -> list[str]:
        return self.scales.columns

    def features(self, inputs: Inputs) -> Features:
        fields = self.scales.apply(inputs.cohort)
        return self.scales.matrix(fields), fields.present


FeatureSource = Annotated[
    ImageSource | WordSource | TextEmbeddingSource | FieldSource, Field(discriminator="kind")
]
