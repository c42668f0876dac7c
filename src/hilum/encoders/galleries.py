"""Where a verb's images are worked on: on this machine, or on a Ray cluster."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hilum.encoders.gallery import Gallery

if TYPE_CHECKING:
    from hilum.encoders.cluster import Cluster

CASES_WITH_IMAGES = 64
"""The features of one clip can take megabytes."""


@dataclass(frozen=True)
class Galleries:
    cluster: "Cluster | None" = None

    @property
    def cases_each(self) -> int:
        """How many cases of a long table should share one gallery."""
        return self.cluster.round if self.cluster else CASES_WITH_IMAGES

    def of(self, columns: Mapping[str, np.ndarray], *, keep_pixels: bool = False) -> Gallery:
        """A gallery for the cases with these image columns."""
        if not self.cluster:
            return Gallery(keep_pixels=keep_pixels)
        from hilum.encoders.cluster_gallery import ClusterGallery

        return ClusterGallery(self.cluster, columns)


HERE = Galleries()


@contextmanager
def galleries_at(address: str | None) -> Iterator[Galleries]:
    """`address` is that of `--ray`, or None for this machine."""
    if address is None:
        yield HERE
        return
    from hilum.encoders.ray_session import ray_session

    with ray_session(address):
        from hilum.encoders.cluster import Cluster

        yield Galleries(Cluster())
