"""The one image reader."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from hilum.errors import HilumError

ImageSource = Path | bytes
READER_VERSION = 0


@dataclass(frozen=True)
class Picture:
    frames: np.ndarray
    width: int
    height: int
    format: str
    modality: str | None = None


def read_picture(source: ImageSource, size: int | None = 224, frames: int = 8) -> Picture:
    try:
        with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as image:
            grey = image.convert("L")
            small = grey.resize((size, size), Image.Resampling.BICUBIC) if size else grey
            return Picture(np.array(small)[None], grey.width, grey.height, image.format or "")
    except Exception as error:
        name = "the upload" if isinstance(source, bytes) else source
        raise HilumError(f"Cannot read {name}: {error}. Export it again.") from error


def content_digest(source: ImageSource) -> str:
    try:
        return hashlib.sha256(
            source if isinstance(source, bytes) else source.read_bytes()
        ).hexdigest()
    except OSError as error:
        raise HilumError(f"Cannot read {source}: {error.strerror}. Check the path.") from error
