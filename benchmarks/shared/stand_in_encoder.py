"""The `hilum` command, with an image encoder that costs almost no time.

The real encoder runs on the first batch, so that it is in memory. After that each image's output is
a fixed sample of its pixels, of the same length. No anatomy is looked for, which takes time but
holds only one image.
"""

import numpy as np

from hilum.checks import survey
from hilum.cli.app import process
from hilum.runtime.architectures import TIMM_BACKBONE
from hilum.runtime.network import Network

real = Network.__call__
sampled: list[np.ndarray] = []


def stand_in(network: Network, **arrays: np.ndarray) -> np.ndarray:
    if network.architecture != TIMM_BACKBONE:
        return real(network, **arrays)
    greys = arrays["pixels"][:, 0].reshape(len(arrays["pixels"]), -1)
    if not sampled:
        width = real(network, **arrays).shape[1]
        sampled.append(np.arange(width) * 7 % greys.shape[1])
    return greys.take(sampled[0], axis=1)


if __name__ == "__main__":
    Network.__call__ = stand_in
    survey.find_anatomy = lambda *_: None
    process()
