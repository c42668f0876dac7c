"""How each kind of input becomes a vector."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from hilum.encoders.image import ImageEncoder
from hilum.encoders.text import TextEncoder
from hilum.features.rows import Rows, embedding_rows
from hilum.methods.auto.expansion import Expansion
from hilum.methods.auto.local_head import Detector, LocalHead
from hilum.methods.capabilities import ImageEvidence
from hilum.methods.inputs import Inputs
from hilum.parts import Part
from hilum.prepare.fields import FieldScales
from hilum.prepare.vocabulary import Vocabulary


class Source(Part):
    def rows(self, inputs: Inputs) -> tuple[Rows, np.ndarray]:
        """[cases, width], and which cases have the input."""
        raise NotImplementedError

    def features(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray]:
        """`rows`, all in memory."""
        rows, present = self.rows(inputs)
        return rows[:], present


class ColumnSource(Source):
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

    def rows(self, inputs: Inputs) -> tuple[Rows, np.ndarray]:
        embeddings, present = embedding_rows(
            inputs.encoded(self.column, self.encoder), self.encoder
        )
        return embeddings.map(self.expansion, 2 * embeddings.width), present

    def evidence(self, case: Inputs, weights: np.ndarray) -> ImageEvidence:
        """The parts of one case's features @ `weights`."""
        embedding = case.image_embeddings(self.column, self.encoder).values[0, 0]
        slopes = self.expansion.as_linear(embedding, weights)
        return ImageEvidence(slopes, slopes * self.expansion.mean)


class PatchSource(ColumnSource):
    """Its features are a patch head's pooled scores."""

    is_embedding: ClassVar[bool] = False
    kind: Literal["patches"] = "patches"
    encoder: ImageEncoder
    head: LocalHead | Detector

    def rows(self, inputs: Inputs) -> tuple[Rows, np.ndarray]:
        cases = inputs.encoded(self.column, self.encoder)
        present = np.array([rows is not None for rows in cases], bool)
        estimates = np.zeros((len(cases), self.head.outputs))
        if present.any():
            given = (rows for rows in cases if rows is not None)
            estimates[present] = self.head(map(self.encoder.patches_in, given))
        return Rows.of(estimates), present

    def evidence(self, case: Inputs, weights: np.ndarray) -> ImageEvidence:
        (rows,) = case.encoded(self.column, self.encoder)
        assert rows is not None
        parts = self.head.contributions(self.head.scores(*self.encoder.patches_in(rows)))
        nothing = np.zeros(self.encoder.width)
        return ImageEvidence(nothing, nothing, parts @ weights)


class WordSource(ColumnSource):
    is_embedding: ClassVar[bool] = False
    kind: Literal["words"] = "words"
    vocabulary: Vocabulary

    def rows(self, inputs: Inputs) -> tuple[Rows, np.ndarray]:
        vocabulary, notes = self.vocabulary, inputs.term_counts(self.column)
        vectors = Rows.of_items(notes, len(vocabulary.terms), vocabulary.vectors)
        return vectors, inputs.cohort.texts[self.column] != ""


class TextEmbeddingSource(ColumnSource):
    kind: Literal["meaning"] = "meaning"
    encoder: TextEncoder

    def rows(self, inputs: Inputs) -> tuple[Rows, np.ndarray]:
        notes = inputs.cohort.texts[self.column]
        return Rows.of(inputs.text_embeddings(list(notes), self.encoder)), notes != ""


class FieldSource(Source):
    is_embedding: ClassVar[bool] = False
    kind: Literal["fields"] = "fields"
    scales: FieldScales

    @property
    def title(self) -> str:
        return self.kind

    @property
    def columns(self) -> list[str]:
        return self.scales.columns

    def rows(self, inputs: Inputs) -> tuple[Rows, np.ndarray]:
        fields = self.scales.apply(inputs.cohort)
        return Rows.of(self.scales.matrix(fields)), fields.present


FeatureSource = Annotated[
    ImageSource | PatchSource | WordSource | TextEmbeddingSource | FieldSource,
    Field(discriminator="kind"),
]
