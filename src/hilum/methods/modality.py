"""Whether an image column holds X-rays, CT or ultrasound."""

import re
from collections import Counter

from hilum.methods.inputs import Inputs

HEADERS_READ = 32
_NAMES = {
    "ct": r"\b((hr|ld|chest|lung)?ct(pa|scans?)?|tomograph\w*)\b",
    "ultrasound": r"\b(us|ul|lus|usg|echo|sono\w*|ultraso\w+)\b|超声|b超|彩超",
    "xray": r"\b(c?xr|cr|dx|dr|films?|radiograph\w*|(chest)?x ?rays?)\b|胸片|x[光线]",
}
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def modality_in_headers(inputs: Inputs, column: str) -> str | None:
    sources = [source for source in inputs.cohort.images[column] if source]
    pictures = inputs.image_store.pictures(sources[:: len(sources) // HEADERS_READ + 1])
    stated = Counter(picture.modality for picture in pictures if picture and picture.modality)
    return stated.most_common(1)[0][0] if stated else None


def modality_in_name(name: str) -> str | None:
    spaced = re.sub(r"[\W\d_]+", " ", _CAMEL_HUMP.sub(" ", name)).lower()
    found = (kind for kind, pattern in _NAMES.items() if re.search(pattern, spaced, re.ASCII))
    return next(found, None)
