"""Which frames of a clip, and which slices of a volume, a model reads."""

from typing import Annotated

from pydantic import Field

from hilum.parts import Part

MAX_SLICES = 256
"""How many of a volume's slices are decoded at most, evenly spaced."""
MAX_SLABS = 64


class Sampling(Part):
    """With no arguments, that of the first releases: eight frames or slices, evenly spaced."""

    frames: Annotated[int, Field(ge=1)] = 8
    """Of a clip, at most. A volume gives as many, or more where `slab_mm` needs them."""
    slab_mm: Annotated[float, Field(gt=0)] | None = None
    """If set, the slices through the lungs are merged into slabs of at most this thickness.

    Only then is a TIFF stack or a video recognised as a CT.
    """

    @property
    def identity(self) -> tuple[object, ...]:
        """For cache keys."""
        return self.frames, self.slab_mm

    @property
    def slices(self) -> int:
        """How many of a volume's slices are decoded."""
        return max(MAX_SLICES, self.frames) if self.slab_mm else self.frames


DEFAULT_SAMPLING = Sampling(frames=32, slab_mm=10)
"""Of new models."""


def evenly(count: int, wanted: int) -> list[int]:
    """At most `wanted` of `range(count)`: the centres of equal bins."""
    bins = min(count, wanted)
    return [(2 * index + 1) * count // (2 * bins) for index in range(bins)]
