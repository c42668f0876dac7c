"""Where a command's images are processed: on this machine, or on a Ray cluster."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from hilum.features.image_store import ImageStore

if TYPE_CHECKING:
    from hilum.features.cluster import Cluster

CASES_WITH_IMAGES = 64
"""The features of one clip can take megabytes."""


@dataclass(frozen=True)
class ImageStores:
    cluster: "Cluster | None" = None

    @property
    def cases_each(self) -> int:
        """How many cases of a long table should share one image store."""
        return self.cluster.files_per_round if self.cluster else CASES_WITH_IMAGES

    def of(self, columns: Mapping[str, np.ndarray], *, keep_pixels: bool = False) -> ImageStore:
        """An image store for the cases with these image columns."""
        if not self.cluster:
            return ImageStore(keep_pixels=keep_pixels)
        from hilum.features.cluster_image_store import ClusterImageStore

        return ClusterImageStore(self.cluster, columns)


LOCAL_STORES = ImageStores()


@contextmanager
def image_stores_at(address: str | None) -> Iterator[ImageStores]:
    """`address` is that of `--ray`, or None for this machine."""
    if address is None:
        yield LOCAL_STORES
        return
    from hilum.features.ray_session import ray_session

    with ray_session(address):
        from hilum.features.cluster import Cluster

        yield ImageStores(Cluster())
