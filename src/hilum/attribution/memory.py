"""Pixels and embeddings of one case, held in memory so that its variants share them."""

from collections.abc import Sequence

import numpy as np

from hilum.encoders.image import ImageEncoder
from hilum.features.image_store import BATCH, SIZE, AnyImage, ImageStore
from hilum.imaging.picture import Picture
from hilum.prepare.blanking import Blanking


class CaseImageStore(ImageStore):
    """Decodes each source once and encodes each distinct frame once. It never opens the cache."""

    def __init__(self) -> None:
        super().__init__()
        self._decoded: dict[tuple[AnyImage, int], Picture | None] = {}
        self._encoded: dict[tuple[object, ...], dict[bytes, np.ndarray]] = {}

    def picture(self, source: AnyImage | None, size: int = SIZE) -> Picture | None:
        if source is None or isinstance(source, Picture):
            return super().picture(source, size)
        if (source, size) not in self._decoded:
            self._decoded[source, size] = super().picture(source, size)
        return self._decoded[source, size]

    def as_read(self, source: AnyImage) -> Picture | None:
        """At the largest size that the model asked for."""
        sizes = [size for known, size in self._decoded if known == source]
        return self.picture(source, max(sizes, default=SIZE))

    def embeddings(
        self, sources: Sequence[AnyImage | None], encoder: ImageEncoder, blanking: Blanking
    ) -> list[np.ndarray | None]:
        distinct = {id(source): source for source in sources}
        pictures = {key: self.picture(source, encoder.size) for key, source in distinct.items()}
        blanked = {
            key: blanking.apply(each.frames, crop=encoder.crops)
            for key, each in pictures.items()
            if each
        }
        known = self._encoded.setdefault(encoder.identity, {})
        every = {frame.tobytes(): frame for frames in blanked.values() for frame in frames}
        wanted = [content for content in every if content not in known]
        for start in range(0, len(wanted), BATCH):
            batch = wanted[start : start + BATCH]
            encoded = encoder.encode(np.stack([every[content] for content in batch]))
            known.update(zip(batch, encoded, strict=True))
        found = {
            key: np.stack([known[frame.tobytes()] for frame in frames])
            for key, frames in blanked.items()
        }
        return [found.get(id(source)) for source in sources]
