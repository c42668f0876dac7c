"""A decoded picture at another size, and as bytes for the cache and the cluster."""

import json
from dataclasses import replace

import numpy as np
from PIL import Image

from hilum.imaging.picture import Picture, Position


def resized(picture: Picture, size: int) -> Picture:
    if picture.frames.shape[1:] == (size, size):
        return picture
    frames = [Image.fromarray(frame).resize((size, size)) for frame in picture.frames]
    return replace(picture, frames=np.array(frames))


def packed(picture: Picture) -> bytes:
    metadata = {name: value for name, value in vars(picture).items() if name != "frames"}
    return json.dumps(metadata).encode() + b"\n" + picture.frames.tobytes()


def unpacked(stored: bytes, size: int) -> Picture:
    metadata, _, pixels = stored.partition(b"\n")
    frames = np.frombuffer(pixels, np.uint8).reshape(-1, size, size)
    facts = json.loads(metadata)
    positions = tuple(Position(*each) for each in facts.pop("positions", ()))
    return Picture(frames=frames, positions=positions, **facts)
