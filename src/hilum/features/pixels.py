"""A decoded picture at another size, and as bytes for the cache and the cluster."""

import json
from dataclasses import replace

import numpy as np
from PIL import Image

from hilum.compression import zstd
from hilum.imaging.picture import Picture, Position


def resized(picture: Picture, size: int) -> Picture:
    if picture.frames.shape[1:] == (size, size):
        return picture
    frames = [Image.fromarray(frame).resize((size, size)) for frame in picture.frames]
    return replace(picture, frames=np.array(frames))


def packed(picture: Picture) -> bytes:
    """Lossless. The differences between rows compress to half a film; its pixels hardly do."""
    metadata = {name: value for name, value in vars(picture).items() if name != "frames"}
    differences = np.diff(picture.frames, axis=1, prepend=np.uint8(0))
    return json.dumps(metadata).encode() + b"\n" + zstd.compress(differences.tobytes(), level=1)


def unpacked(stored: bytes, size: int) -> Picture:
    metadata, _, pixels = stored.partition(b"\n")
    differences = np.frombuffer(zstd.decompress(pixels), np.uint8).reshape(-1, size, size)
    frames = differences.cumsum(axis=1, dtype=np.uint8)
    facts = json.loads(metadata)
    positions = tuple(Position(*each) for each in facts.pop("positions"))
    return Picture(frames=frames, positions=positions, **facts)
