"""Pixels and embeddings of images, each decoded and encoded once."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from PIL import Image

from hilum.console import progress
from hilum.encoders.cache import Cache, cache_key
from hilum.encoders.image import ImageEncoder
from hilum.errors import HilumError
from hilum.imaging.read import READER_VERSION, ImageSource, Picture, content_digest, read_picture
from hilum.machine import allowed_cores
from hilum.prepare.blanking import Blanking

SIZE = 224
BATCH = 16

Source = ImageSource | Picture
"""A `Picture` stands for pixels made in memory, such as noisy ones. It is never cached."""

Item = TypeVar("Item")
Result = TypeVar("Result")


class Gallery:
    """An image that cannot be read counts as absent, and its cause is kept for `failure`.

    Only files are cached: an upload leaves nothing on disk. `keep_pixels` caches decoded frames
    too, for training, which looks at each image more than once.
    """

    def __init__(self, *, keep_pixels: bool = False) -> None:
        self._keep_pixels = keep_pixels
        self._digests: dict[ImageSource, str | None] = {}
        self._failures: dict[ImageSource, str] = {}
        self._embeddings: dict[bytes, np.ndarray] = {}

    @cached_property
    def _cache(self) -> Cache:
        return Cache()

    def failure(self, source: Source | None) -> str:
        return (
            "" if source is None or isinstance(source, Picture) else self._failures.get(source, "")
        )

    def digest(self, source: Source | None) -> str | None:
        """A hash of the content; None for no file, an unreadable one, or pixels in memory."""
        if source is None or isinstance(source, Picture):
            return None
        if source not in self._digests:
            self._digests[source] = self._attempt(content_digest, source)
        return self._digests[source]

    def pictures(
        self, sources: Iterable[Source | None], size: int = SIZE
    ) -> Iterator[Picture | None]:
        """Unblanked pictures in order, decoded a little ahead on other threads."""
        return _ahead(lambda source: self.picture(source, size), sources)

    def picture(self, source: Source | None, size: int = SIZE) -> Picture | None:
        if source is None or isinstance(source, Picture):
            return source and _resized(source, size)
        if (digest := self.digest(source)) is None:
            return None
        key = cache_key("pixels", digest, READER_VERSION, size)
        cached = self._keep_pixels and not isinstance(source, bytes)
        if cached and (stored := self._cache.get(key)):
            return _unpacked(stored, size)
        picture = self._attempt(lambda source: read_picture(source, size), source)
        if cached and picture:
            self._cache.put(key, _packed(picture))
        return picture

    def embeddings(
        self, sources: Sequence[Source | None], encoder: ImageEncoder, blanking: Blanking
    ) -> list[np.ndarray | None]:
        """[frames, width] per source, or None where there is no picture."""
        recipe = READER_VERSION, encoder.identity, blanking.margin, blanking.corner
        keys = [self._embedding_key(source, index, recipe) for index, source in enumerate(sources)]
        found: dict[bytes | int, np.ndarray] = {}
        wanted: dict[bytes | int, Source] = {}
        for key, source in zip(keys, sources, strict=True):
            if source is None or key in found or key in wanted:
                continue
            if (known := self._recall(key, source, encoder.width)) is not None:
                found[key] = known
            else:
                wanted[key] = source
        if wanted:
            with progress("Encoding images", len(wanted)) as advance:
                for key, embedding in self._encode(wanted, encoder, blanking):
                    found[key] = embedding
                    self._remember(key, wanted[key], embedding)
                    advance(1)
        return [found.get(key) for key in keys]

    def _embedding_key(self, source: Source | None, index: int, recipe: object) -> bytes | int:
        digest = self.digest(source)
        return cache_key("embedding", digest, recipe) if digest else index

    def _recall(self, key: bytes | int, source: Source, width: int) -> np.ndarray | None:
        if isinstance(key, int):
            return None
        unknown_file = key not in self._embeddings and not isinstance(source, bytes)
        if unknown_file and (stored := self._cache.get(key)):
            self._embeddings[key] = np.frombuffer(stored, np.float32).reshape(-1, width)
        return self._embeddings.get(key)

    def _remember(self, key: bytes | int, source: Source, embedding: np.ndarray) -> None:
        if isinstance(key, bytes):
            self._embeddings[key] = embedding
            if not isinstance(source, bytes):
                self._cache.put(key, embedding.tobytes())

    def _encode(
        self, wanted: dict[bytes | int, Source], encoder: ImageEncoder, blanking: Blanking
    ) -> Iterator[tuple[bytes | int, np.ndarray]]:
        waiting: dict[bytes | int, np.ndarray] = {}
        pictures = self.pictures(wanted.values(), encoder.size)
        for count, (key, picture) in enumerate(zip(wanted, pictures, strict=True), start=1):
            if picture:
                waiting[key] = blanking.apply(picture.frames)
            lengths = [len(frames) for frames in waiting.values()]
            if waiting and (sum(lengths) >= BATCH or count == len(wanted)):
                encoded = encoder.encode(np.concatenate(list(waiting.values())))
                yield from zip(waiting, np.split(encoded, np.cumsum(lengths)[:-1]), strict=True)
                waiting = {}

    def _attempt(self, read: Callable[[ImageSource], Result], source: ImageSource) -> Result | None:
        try:
            return read(source)
        except HilumError as error:
            self._failures[source] = str(error)
            return None


def _ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `Executor.map`, but holding only a few results, so memory does not follow the table."""
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(allowed_cores()) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * max(BATCH, allowed_cores()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _resized(picture: Picture, size: int) -> Picture:
    if picture.frames.shape[1:] == (size, size):
        return picture
    frames = [Image.fromarray(frame).resize((size, size)) for frame in picture.frames]
    return replace(picture, frames=np.array(frames))


def _packed(picture: Picture) -> bytes:
    facts = {name: value for name, value in vars(picture).items() if name != "frames"}
    return json.dumps(facts).encode() + b"\n" + picture.frames.tobytes()


def _unpacked(stored: bytes, size: int) -> Picture:
    facts, _, pixels = stored.partition(b"\n")
    frames = np.frombuffer(pixels, np.uint8).reshape(-1, size, size)
    return Picture(frames=frames, **json.loads(facts))
