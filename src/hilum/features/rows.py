"""A matrix with a row per case, computed a chunk at a time, so that it is never held whole."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from hilum.encoders.image import ImageEncoder

CHUNK_BYTES = 2_000_000
"""Small enough that each step of a computation finds the chunk in the CPU's cache."""

Item = TypeVar("Item")


@dataclass(frozen=True)
class Rows:
    cases: np.ndarray
    width: int
    read: Callable[[np.ndarray], np.ndarray]
    """Gives a new array, [len(cases), width], for some of `cases`."""

    @classmethod
    def of(cls, matrix: "np.ndarray | Rows") -> "Rows":
        if isinstance(matrix, Rows):
            return matrix
        return cls(np.arange(len(matrix)), matrix.shape[1], matrix.__getitem__)

    @classmethod
    def of_items(
        cls, items: Sequence[Item], width: int, vectors: Callable[[list[Item]], np.ndarray]
    ) -> Self:
        return cls(
            np.arange(len(items)), width, lambda some: vectors([items[i] for i in some.tolist()])
        )

    @classmethod
    def of_frames(
        cls,
        cases: Sequence[np.ndarray | None],
        width: int,
        decode: Callable[[np.ndarray], np.ndarray] = np.asarray,
    ) -> Self:
        """The mean of the [frames, width] that each case decodes to; zeros for None."""

        def means(some: list[np.ndarray | None]) -> np.ndarray:
            rows = np.zeros((len(some), width), np.float32)
            for row, stored in zip(rows, some, strict=True):
                if stored is not None:
                    frames = decode(stored)
                    row[:] = frames[0] if len(frames) == 1 else frames.mean(0, np.float32)
            return rows

        return cls.of_items(cases, width, means)

    def __len__(self) -> int:
        return len(self.cases)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    def __getitem__(self, selection: np.ndarray | slice) -> np.ndarray:
        """These rows as an array of the caller's own."""
        return self.read(self.cases[selection])

    def take(self, selection: np.ndarray | slice) -> Self:
        return replace(self, cases=self.cases[selection])

    def map(self, function: Callable[[np.ndarray], np.ndarray], width: int) -> Self:
        """`function` must treat each row by itself."""

        def read(some: np.ndarray) -> np.ndarray:
            rows = np.empty((len(some), width), np.float32)
            for chunk in slices(len(some), 4 * width):
                rows[chunk] = function(self.read(some[chunk]))
            return rows

        return replace(self, width=width, read=read)

    def chunks(self) -> Iterator[np.ndarray]:
        return (self[chunk] for chunk in slices(len(self), 4 * self.width))

    def apply(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """For a `function` that gives a few numbers per row."""
        return np.concatenate([function(chunk) for chunk in self.chunks()])

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each column's mean and variance."""
        origin = self[:8].mean(axis=0)  # Squares about a point near the mean lose no digits.
        sums, squares = np.zeros((2, self.width))
        for chunk in self.chunks():
            chunk -= origin
            sums += chunk.sum(axis=0)
            squares += np.einsum("ij,ij->j", chunk, chunk)
        shift = sums / len(self)
        variance = (squares / len(self) - shift**2).clip(min=0)
        return (origin + shift).astype(origin.dtype), variance.astype(origin.dtype)


def embedding_rows(
    encoded: Sequence[np.ndarray | None], encoder: ImageEncoder
) -> tuple[Rows, np.ndarray]:
    """Each case's embedding, averaged over its frames, and which cases have one."""
    present = np.array([stored is not None for stored in encoded], bool)
    return Rows.of_frames(encoded, encoder.width, encoder.embeddings_in), present


def slices(count: int, bytes_each: int, chunk_bytes: int = CHUNK_BYTES) -> list[slice]:
    """At least one, even of nothing."""
    step = max(1, chunk_bytes // max(bytes_each, 1))
    return [slice(start, start + step) for start in range(0, max(count, 1), step)]
