"""Names of masks and hidden files, which are not cases."""

import re

from hilum.tables.headers import header_words

_MASK = re.compile(r"\b(masks?|segmentations?|seg)\b|lungmask")


def is_mask(header: str) -> bool:
    return bool(_MASK.search(header_words(header)))


def is_visible(name: str) -> bool:
    """False for what systems and archivers leave in a folder."""
    return not name.startswith((".", "__"))
