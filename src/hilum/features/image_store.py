"""Pixels and embeddings of images, each decoded and encoded once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np

from hilum.cache.store import Cache, cache_key
from hilum.console import progress, say
from hilum.encoders.image import ImageEncoder
from hilum.errors import HilumError
from hilum.features.pixels import packed, resized, unpacked
from hilum.features.spill import DiskBackedArrays
from hilum.imaging.read import READER_VERSION, ImageSource, Picture, content_digest, read_picture
from hilum.machine import prefetch_map
from hilum.prepare.blanking import Blanking

SIZE = 224
BATCH = 16

AnyImage = ImageSource | Picture
"""A `Picture` stands for pixels made in memory, such as noisy ones. It is never cached."""

Result = TypeVar("Result")


class ImageStore:
    """An image that cannot be read counts as absent, and its cause is kept for `failure`.

    Only files are cached: an upload leaves nothing behind. `keep_pixels` caches decoded frames
    too, for training, which looks at each image more than once.
    """

    def __init__(self, *, keep_pixels: bool = False) -> None:
        self._keep_pixels = keep_pixels
        self._digests: dict[ImageSource, str | None] = {}
        self._failures: dict[ImageSource, str] = {}
        self._notices: dict[str | None, str] = {}
        """By digest. Such files are not cached, or the next run would not be told."""
        self._embeddings = DiskBackedArrays()

    @cached_property
    def _cache(self) -> Cache:
        return Cache()

    def failure(self, source: AnyImage | None) -> str:
        return (
            "" if source is None or isinstance(source, Picture) else self._failures.get(source, "")
        )

    def digest(self, source: AnyImage | None) -> str | None:
        """A hash of the content; None for no file, an unreadable one, or pixels in memory."""
        if source is None or isinstance(source, Picture):
            return None
        if source not in self._digests:
            self._digests[source] = self._attempt(content_digest, source)
        return self._digests[source]

    def pictures(
        self, sources: Iterable[AnyImage | None], size: int = SIZE
    ) -> Iterator[Picture | None]:
        """Unblanked pictures in order, decoded a little ahead on other threads."""
        return prefetch_map(lambda source: self.picture(source, size), sources, 2 * BATCH)

    def picture(self, source: AnyImage | None, size: int = SIZE) -> Picture | None:
        if source is None or isinstance(source, Picture):
            return source and resized(source, size)
        if stored := self._stored_pixels(source, size):
            return unpacked(stored, size)
        picture = self._attempt(lambda source: read_picture(source, size), source)
        if picture and picture.notice:
            digest = self.digest(source)
            is_new = picture.notice not in list(self._notices.values())
            self._notices[digest] = picture.notice
            if is_new:
                say(picture.notice)
        elif picture:
            self._store_pixels(source, size, picture)
        return picture

    def embeddings(
        self, sources: Sequence[AnyImage | None], encoder: ImageEncoder, blanking: Blanking
    ) -> list[np.ndarray | None]:
        """[frames, width] per source, or None where there is no picture."""
        self._digest_all(sources)
        settings = READER_VERSION, encoder.identity, *blanking.identity
        keys = [
            self._embedding_key(source, index, settings) for index, source in enumerate(sources)
        ]
        found: dict[bytes | int, np.ndarray] = {}
        wanted: dict[bytes | int, AnyImage] = {}
        for key, source in zip(keys, sources, strict=True):
            if source is None or key in found or key in wanted:
                continue
            if (known := self._cached_embedding(key, source, encoder.width)) is not None:
                found[key] = known
            else:
                wanted[key] = source
        if wanted:
            with progress("Encoding images", len(wanted)) as advance:
                encoded = self.encode(list(wanted.values()), encoder, blanking)
                for (key, source), embedding in zip(wanted.items(), encoded, strict=True):
                    if embedding is not None:
                        found[key] = embedding
                        self._cache_embedding(key, source, embedding)
                    advance(1)
        for key, source in zip(keys, sources, strict=True):
            if key not in found and source and not self.failure(source):
                self.picture(source, encoder.size)  # A copy of a broken file gets its own cause.
        return [found.get(key) for key in keys]

    def encode(
        self, sources: Sequence[AnyImage], encoder: ImageEncoder, blanking: Blanking
    ) -> Iterator[np.ndarray | None]:
        """Like `embeddings`, but with no cache, yielding one result per source."""
        waiting: list[np.ndarray | None] = []
        for count, picture in enumerate(self.pictures(sources, encoder.size), start=1):
            waiting.append(blanking.apply(picture.frames) if picture else None)
            present = [frames for frames in waiting if frames is not None]
            lengths = np.cumsum([0, *map(len, present)])
            if lengths[-1] >= BATCH or count == len(sources):
                encoded = encoder.encode(np.concatenate(present)) if present else np.zeros(0)
                cases = iter(np.split(encoded, lengths[1:-1]))
                yield from (None if frames is None else next(cases) for frames in waiting)
                waiting = []

    def _digest_all(self, sources: Iterable[AnyImage | None]) -> None:
        if len(unknown := self._undigested(sources)) > 1:
            list(prefetch_map(self.digest, unknown, BATCH))

    def _undigested(self, sources: Iterable[AnyImage | None]) -> list[ImageSource]:
        files = (source for source in sources if isinstance(source, ImageSource))
        return [source for source in dict.fromkeys(files) if source not in self._digests]

    def _pixels_key(self, source: AnyImage, size: int) -> bytes | None:
        if not self._keep_pixels or isinstance(source, bytes) or not self.digest(source):
            return None
        return cache_key("pixels", self.digest(source), READER_VERSION, size)

    def _stored_pixels(self, source: AnyImage, size: int) -> bytes | None:
        return (key := self._pixels_key(source, size)) and self._cache.get(key)

    def _store_pixels(self, source: AnyImage, size: int, picture: Picture) -> None:
        if key := self._pixels_key(source, size):
            self._cache.put(key, packed(picture))

    def _embedding_key(self, source: AnyImage | None, index: int, settings: object) -> bytes | int:
        digest = self.digest(source)
        return cache_key("embedding", digest, settings) if digest else index

    def _cached_embedding(
        self, key: bytes | int, source: AnyImage, width: int
    ) -> np.ndarray | None:
        if isinstance(key, int):
            return None
        unknown_file = key not in self._embeddings and not isinstance(source, bytes)
        if unknown_file and (stored := self._cache.get(key)):
            self._embeddings[key] = np.frombuffer(stored, np.float32).reshape(-1, width)
        return self._embeddings.get(key)

    def _cache_embedding(self, key: bytes | int, source: AnyImage, embedding: np.ndarray) -> None:
        if isinstance(key, bytes):
            self._embeddings[key] = embedding
            if not isinstance(source, bytes) and self.digest(source) not in self._notices:
                self._cache.put(key, embedding.tobytes())

    def _attempt(self, read: Callable[[ImageSource], Result], source: ImageSource) -> Result | None:
        try:
            return read(source)
        except HilumError as error:
            self._failures[source] = str(error)
            return None
