"""What a method may ask of its cases. Nothing is decoded or encoded until it is asked for."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.encoders.image import ImageEncoder
from hilum.encoders.text import TextEncoder
from hilum.features.image_store import SIZE, ImageStore
from hilum.features.text_store import TextStore
from hilum.notes.sentences import sentences
from hilum.prepare.blanking import Blanking

FIELDS = "fields"
"""The name under which all numbers and categories count as one input."""
STEP_FRAMES = 8
"""How many frames of a case a network takes in one step of training."""


def drawn_frames(frames: np.ndarray, random: np.random.Generator | None) -> np.ndarray:
    """One at random from each of `STEP_FRAMES` equal stretches; all of them without `random`.

    A mean over these is unbiased for the mean over all (Wang et al., Temporal Segment Networks).
    """
    if random is None or len(frames) <= STEP_FRAMES:
        return frames
    places = (np.arange(STEP_FRAMES) + random.random(STEP_FRAMES)) / STEP_FRAMES
    return frames[(places * len(frames)).astype(int)]


@dataclass(frozen=True)
class Frames:
    """Cases padded with zeros to one number of frames (or sentences), which is at least 1."""

    values: np.ndarray
    """[cases, frames, ...]"""
    mask: np.ndarray
    """[cases, frames]: which frames exist."""

    @classmethod
    def padded(
        cls, cases: Sequence[np.ndarray | None], shape: tuple[int, ...], dtype: type
    ) -> Self:
        lengths = np.array([0 if case is None else len(case) for case in cases], dtype=int)
        values: np.ndarray = np.zeros((len(cases), lengths.max(initial=1), *shape), dtype)
        for row, case in enumerate(cases):
            if case is not None:
                values[row, : len(case)] = case
        return cls(values, np.arange(values.shape[1]) < lengths[:, None])

    @property
    def present(self) -> np.ndarray:
        return self.mask[:, 0]


@dataclass(frozen=True)
class Inputs:
    """Prepared cases: notes are masked, leaking columns are gone, and labels are not here."""

    cohort: Cohort
    image_store: ImageStore = field(default_factory=ImageStore)
    text_store: TextStore = field(default_factory=TextStore)
    blanking: dict[str, Blanking] = field(default_factory=dict)
    random: np.random.Generator | None = None
    """In a step of training: `pixels` and `frame_embeddings` then give `drawn_frames`."""
    _encoded: dict[tuple[object, ...], list[np.ndarray | None]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )
    """Several heads read one column, and the store keeps nothing of pixels that were in memory."""

    def __post_init__(self) -> None:
        unlabelled = replace(self.cohort, labels=self.cohort.task.unknown(len(self.cohort)))
        object.__setattr__(self, "cohort", unlabelled)

    def __len__(self) -> int:
        return len(self.cohort)

    @property
    def outputs(self) -> int:
        """How many logits a method gives for a case."""
        return self.cohort.task.outputs

    def take(self, selection: np.ndarray) -> Self:
        return replace(self, cohort=self.cohort.take(selection))

    def in_step(self, cases: np.ndarray, random: np.random.Generator | None) -> Self:
        return replace(self.take(cases), random=random)

    def batches(self, size: int) -> Iterator[np.ndarray]:
        """Indices of at most `size` cases; of fewer once long clips or volumes have been read."""
        start, has_images = 0, bool(self.cohort.images)
        while start < len(self):
            store = self.image_store
            frames = (store.most_frames or store.sampling.frames) if has_images else 1
            stop = start + max(size * STEP_FRAMES // max(frames, STEP_FRAMES), 1)
            yield np.arange(start, min(stop, len(self)))
            start = stop

    def by_name(self) -> dict[str, list[str]]:
        """The columns of each input: every image and text column alone, and the fields together."""
        cohort = self.cohort
        inputs = {name: [name] for name in (*cohort.images, *cohort.texts)}
        if fields := [*cohort.numbers, *cohort.categories]:
            inputs[FIELDS if FIELDS not in inputs else f"other {FIELDS}"] = fields
        return inputs

    def only(self, name: str) -> Self:
        """The same cases with every input of `by_name` but this one missing."""
        return self.without(self.cohort.filled().keys() - set(self.by_name().get(name, ())))

    def without(self, columns: Collection[str]) -> Self:
        """The same cases with these columns missing."""

        def emptied(cells: dict[str, np.ndarray], missing: object) -> dict[str, np.ndarray]:
            return {
                name: np.full_like(column, missing) if name in columns else column
                for name, column in cells.items()
            }

        cohort = replace(
            self.cohort,
            images=emptied(self.cohort.images, None),
            texts=emptied(self.cohort.texts, ""),
            numbers=emptied(self.cohort.numbers, np.nan),
            categories=emptied(self.cohort.categories, ""),
        )
        return replace(self, cohort=cohort)

    def pixels(self, column: str, size: int = SIZE) -> Frames:
        """Grey bytes [cases, frames, size, size]. Ask for a batch at a time, through `take`."""
        blanking = self.blanking.get(column, Blanking())
        pictures = self.image_store.pictures(self.cohort.images[column], size)
        frames = [
            blanking.apply(drawn_frames(picture.frames, self.random)) if picture else None
            for picture in pictures
        ]
        return Frames.padded(frames, (size, size), np.uint8)

    def frame_embeddings(self, column: str, encoder: ImageEncoder) -> Frames:
        """[cases, frames, width]."""
        cases = [
            rows if rows is None else encoder.embeddings_in(drawn_frames(rows, self.random))
            for rows in self.encoded(column, encoder)
        ]
        return Frames.padded(cases, (encoder.width,), np.float32)

    def image_embeddings(self, column: str, encoder: ImageEncoder) -> Frames:
        """[cases, 1, width]: the mean over each case's frames."""
        pooled = [
            rows if rows is None else _mean_frame(encoder.embeddings_in(rows))
            for rows in self.encoded(column, encoder)
        ]
        return Frames.padded(pooled, (encoder.width,), np.float32)

    def term_counts(self, column: str) -> list[Counter[str]]:
        """The words of each note; a denied finding is a word of its own."""
        return [self.text_store.term_counts(text) for text in self.cohort.texts[column]]

    def sentences(self, column: str) -> list[list[str]]:
        return [sentences(text) for text in self.cohort.texts[column]]

    def text_embeddings(self, texts: Sequence[str], encoder: TextEncoder) -> np.ndarray:
        """[texts, width], of whole notes or of sentences."""
        return self.text_store.embeddings(texts, encoder)

    def encoded(self, column: str, encoder: ImageEncoder) -> list[np.ndarray | None]:
        """Each case's rows, as `ImageEncoder.encode` gives them. Large tables' lie on disk."""
        if (key := (column, encoder.identity)) not in self._encoded:
            sources, blanking = self.cohort.images[column], self.blanking.get(column, Blanking())
            self._encoded[key] = self.image_store.embeddings(list(sources), encoder, blanking)
        return self._encoded[key]


def _mean_frame(embeddings: np.ndarray) -> np.ndarray:
    return embeddings if len(embeddings) == 1 else embeddings.mean(axis=0, keepdims=True)
