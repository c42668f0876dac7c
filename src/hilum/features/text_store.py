"""Words and embeddings of texts, each computed once."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hilum.cache.store import Cache, cache_key
from hilum.encoders.text import TextEncoder
from hilum.notes.words import terms


class TextStore:
    """With `on_disk`, embeddings go through the cache; without it, nothing outlives the object."""

    def __init__(self, *, on_disk: bool = False) -> None:
        self._on_disk = on_disk
        self._embeddings: dict[object, dict[str, np.ndarray]] = {}
        self._terms: dict[str, Counter[str]] = {}

    @cached_property
    def _cache(self) -> Cache:
        return Cache()

    def term_counts(self, text: str) -> Counter[str]:
        if text not in self._terms:
            self._terms[text] = Counter(terms(text))
        return self._terms[text]

    def embeddings(self, texts: Sequence[str], encoder: TextEncoder) -> np.ndarray:
        """[texts, width]; zeros for an empty text."""
        identity = encoder.identity
        known = self._embeddings.setdefault(identity, {"": np.zeros(encoder.width, np.float32)})
        wanted = []
        for text in dict.fromkeys(texts):
            if text in known:
                continue
            if self._on_disk and (stored := self._cache.get(cache_key(text, identity))):
                known[text] = np.frombuffer(stored, np.float32)
            else:
                wanted.append(text)
        if wanted:
            for text, embedding in zip(wanted, encoder.encode(wanted), strict=True):
                known[text] = embedding
                if self._on_disk:
                    self._cache.put(cache_key(text, identity), embedding.tobytes())
        return np.array([known[text] for text in texts]).reshape(len(texts), encoder.width)
