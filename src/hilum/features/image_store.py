"""Pixels and embeddings of images, each decoded and encoded once."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np

from hilum.cache.store import Cache, cache_key
from hilum.console import progress, say
from hilum.encoders.image import ImageEncoder
from hilum.errors import HilumError
from hilum.features.pixels import packed, resized, unpacked
from hilum.features.spill import DiskBackedArrays, require_disk
from hilum.imaging.read import READER_VERSION, ImageSource, Picture, content_digest, read_picture
from hilum.imaging.sampling import DEFAULT_SAMPLING, Sampling
from hilum.machine import prefetch_map
from hilum.prepare.blanking import Blanking

SIZE = 224
BATCH = 16

AnyImage = ImageSource | Picture
"""A `Picture` stands for pixels made in memory, such as noisy ones. It is never cached."""

Result = TypeVar("Result")


class _Key(NamedTuple):
    """The sampling matters only to a clip or volume, which is not known until it is read."""

    still: bytes
    sampled: bytes


class ImageStore:
    """An image that cannot be read counts as absent, and its cause is kept for `failure`.

    Only files are cached: an upload leaves nothing behind. `keep_pixels` caches decoded frames
    too, for training, which looks at each image more than once. Clips and volumes are read by
    `sampling`.
    """

    def __init__(self, *, keep_pixels: bool = False, sampling: Sampling = DEFAULT_SAMPLING) -> None:
        self.sampling = sampling
        self._keep_pixels = keep_pixels
        self._digests: dict[ImageSource, str | None] = {}
        self._failures: dict[ImageSource, str] = {}
        self._notices: dict[str | None, str] = {}
        """By digest. Such files are not cached, or the next run would not be told."""
        self._embeddings = DiskBackedArrays()
        self.most_frames = 0
        """Of any image that it has given so far."""

    @cached_property
    def _cache(self) -> Cache:
        return Cache()

    def sampled(self, sampling: Sampling) -> Self:
        """A store that reads by `sampling`, and shares all that it knows with this one."""
        if sampling == self.sampling:
            return self
        other = copy.copy(self)
        other.sampling = sampling
        return other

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
        picture = resized(source, size) if isinstance(source, Picture) else self._read(source, size)
        self._note_frames([picture.frames] if picture else [])
        return picture

    def _read(self, source: ImageSource | None, size: int) -> Picture | None:
        if source is None:
            return None
        if stored := self._stored_pixels(source, size):
            return unpacked(stored, size)
        picture = self._attempt(lambda source: read_picture(source, size, self.sampling), source)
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
        """The encoder's rows per source, or None where there is no picture."""
        self._digest_all(sources)
        settings = READER_VERSION, encoder.identity, *blanking.identity
        keys = [
            self._key("embedding", source, settings) or index
            for index, source in enumerate(sources)
        ]
        found: dict[_Key | int, np.ndarray] = {}
        wanted: dict[_Key | int, AnyImage] = {}
        for key, source in zip(keys, sources, strict=True):
            if source is None or key in found or key in wanted:
                continue
            if (known := self._cached_embedding(key, source, encoder)) is not None:
                found[key] = known
            else:
                wanted[key] = source
        if wanted:
            require_disk(len(wanted) * encoder.row_bytes, f"Encoding {len(wanted):,} images")
            with progress("Encoding images", len(wanted)) as advance:
                encoded = self.encode(list(wanted.values()), encoder, blanking)
                for (key, source), embedding in zip(wanted.items(), encoded, strict=True):
                    if embedding is not None:
                        found[key] = self._cache_embedding(key, source, embedding, encoder)
                    advance(1)
        for key, source in zip(keys, sources, strict=True):
            if key not in found and source and not self.failure(source):
                self.picture(source, encoder.size)  # A copy of a broken file gets its own cause.
        self._note_frames(found.values())
        return [found.get(key) for key in keys]

    def encode(
        self, sources: Sequence[AnyImage], encoder: ImageEncoder, blanking: Blanking
    ) -> Iterator[np.ndarray | None]:
        """Like `embeddings`, but with no cache, yielding one result per source."""
        waiting: list[np.ndarray | None] = []
        reader = copy.copy(self)
        reader._keep_pixels &= encoder.size == SIZE  # No other step would read them.
        for count, picture in enumerate(reader.pictures(sources, encoder.size), start=1):
            waiting.append(blanking.apply(picture.frames, crop=encoder.crops) if picture else None)
            present = [frames for frames in waiting if frames is not None]
            lengths = np.cumsum([0, *map(len, present)])
            if lengths[-1] >= BATCH or count == len(sources):
                encoded = _in_batches(encoder, np.concatenate(present)) if present else np.zeros(0)
                cases = iter(np.split(encoded, lengths[1:-1]))
                yield from (None if frames is None else next(cases) for frames in waiting)
                waiting = []

    def remembered(self, source: AnyImage, name: str, compute: Callable[[], bytes]) -> bytes:
        """`compute()`, which depends on nothing but the picture. `name` must change with it."""
        key = self._key(name, source, READER_VERSION) if self._keep_pixels else None
        if not (key and self._may_be_cached(source)):
            return compute()
        if (value := self._cache.get(key.sampled)) is None:
            self._cache.put(key.sampled, value := compute())
        return value

    def _note_frames(self, images: Iterable[np.ndarray]) -> None:
        self.most_frames = max([self.most_frames, *map(len, images)])

    def _digest_all(self, sources: Iterable[AnyImage | None]) -> None:
        if len(unknown := self._undigested(sources)) > 1:
            list(prefetch_map(self.digest, unknown, BATCH))

    def _undigested(self, sources: Iterable[AnyImage | None]) -> list[ImageSource]:
        files = (source for source in sources if isinstance(source, ImageSource))
        return [source for source in dict.fromkeys(files) if source not in self._digests]

    def _key(self, kind: str, source: AnyImage | None, *settings: object) -> _Key | None:
        if not (digest := self.digest(source)):
            return None
        parts = kind, digest, *settings
        return _Key(cache_key(*parts), cache_key(*parts, self.sampling.identity))

    def _pixels_key(self, source: AnyImage, size: int) -> _Key | None:
        is_kept = self._keep_pixels and not isinstance(source, bytes)
        return self._key("pixels", source, READER_VERSION, size) if is_kept else None

    def _stored_pixels(self, source: AnyImage, size: int) -> bytes | None:
        key = self._pixels_key(source, size)
        return key and self._load(key)

    def _store_pixels(self, source: AnyImage, size: int, picture: Picture) -> None:
        if key := self._pixels_key(source, size):
            self._save(key, packed(picture), len(picture.frames))

    def _cached_embedding(
        self, key: _Key | int, source: AnyImage, encoder: ImageEncoder
    ) -> np.ndarray | None:
        if isinstance(key, int):
            return None
        unknown_file = key not in self._embeddings and not isinstance(source, bytes)
        if unknown_file and (stored := self._load(key)):
            self._embeddings[key] = encoder.rows_in(stored)
        return self._embeddings.get(key)

    def _cache_embedding(
        self, key: _Key | int, source: AnyImage, rows: np.ndarray, encoder: ImageEncoder
    ) -> np.ndarray:
        """The rows as they are held, which for a large table is on disk."""
        if isinstance(key, int):
            return rows
        self._embeddings[key] = rows
        if self._may_be_cached(source):
            self._save(key, encoder.packed(rows), len(rows))
        return self._embeddings[key]

    def _may_be_cached(self, source: AnyImage) -> bool:
        return not isinstance(source, bytes) and self.digest(source) not in self._notices

    def _load(self, key: _Key) -> bytes | None:
        return self._cache.get(key.still) or self._cache.get(key.sampled)

    def _save(self, key: _Key, value: bytes, frames: int) -> None:
        is_still = frames == 1 < self.sampling.frames
        self._cache.put(key.still if is_still else key.sampled, value)

    def _attempt(self, read: Callable[[ImageSource], Result], source: ImageSource) -> Result | None:
        try:
            return read(source)
        except HilumError as error:
            self._failures[source] = str(error)
            return None


def _in_batches(encoder: ImageEncoder, frames: np.ndarray) -> np.ndarray:
    """A volume's frames all at once would take several times the memory."""
    batches = np.array_split(frames, len(frames) // (BATCH + BATCH // 2) + 1)
    return np.concatenate([encoder.encode(batch) for batch in batches])
