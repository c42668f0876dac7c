"""A frozen text encoder and its tokenizer."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hilum.console import progress
from hilum.parts import Part
from hilum.runtime.network import Network

if TYPE_CHECKING:
    from tokenizers import Encoding, Tokenizer

TOKENS_PER_BATCH = 4096


class TextEncoder(Part):
    name: str
    revision: str
    """A hash of the weights and their settings."""
    licence: str
    tokenizer: str
    """The JSON of a `tokenizers.Tokenizer`."""
    max_tokens: int
    width: int
    network: Network

    @property
    def identity(self) -> tuple[object, ...]:
        return self.revision, self.max_tokens, *self.network.path

    @cached_property
    def _tokenizer(self) -> "Tokenizer":
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.tokenizer)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, width]: the mean over all tokens. A long text is read in several windows."""
        encodings = self._tokenizer.encode_batch(list(texts), add_special_tokens=False)
        windows = [
            (owner, ids) for owner, whole in enumerate(encodings) for ids in self._windows(whole)
        ]
        windows.sort(key=lambda window: len(window[1]))
        sums = np.zeros((len(texts), self.width), np.float32)
        tokens = np.zeros((len(texts), 1), np.float32)
        with progress("Encoding notes", len(windows)) as advance:
            while windows:
                longest = max(len(windows[-1][1]), 1)
                count = max(1, TOKENS_PER_BATCH // longest)
                windows, batch = windows[:-count], windows[-count:]
                owners = [owner for owner, _ in batch]
                ids, mask = np.zeros((2, len(batch), longest), np.int64)
                for row, (_, window) in enumerate(batch):
                    ids[row, : len(window)], mask[row, : len(window)] = window, 1
                np.add.at(sums, owners, self.network(ids=ids, mask=mask))
                np.add.at(tokens, owners, mask.sum(axis=1, keepdims=True))
                advance(len(batch))
        return sums / tokens.clip(min=1)

    def _windows(self, whole: "Encoding") -> list[list[int]]:
        """Cut here, since some releases of `tokenizers` drop the end when they truncate."""
        whole.truncate(self.max_tokens - self._tokenizer.num_special_tokens_to_add(False))
        first = self._tokenizer.post_process(whole)
        return [window.ids for window in (first, *first.overflowing)]
