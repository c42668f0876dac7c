"""CT values: the lung window, and scans that were saved without their rescale intercept."""

import numpy as np

from hilum.imaging.levels import quantised

AIR_HU = -1000
NOT_HOUNSFIELD = (
    "Some volumes or CT slices are not in Hounsfield units, and so get no lung window. If they "
    "are CT, export them again with their rescale slope and intercept."
)
_LUNG_CENTRE_HU = -600
_LUNG_WIDTH_HU = 1500
_SAMPLE = 200_000
_USUAL_OFFSETS = (1024, 32768, 0)
_BANDS_HU = (-np.inf, -1100, -700, -200, 200, 600, np.inf)
"""Padding, air and lung, little, fat and soft tissue, bone, dense bone."""


def lung_window(hounsfield: np.ndarray) -> np.ndarray:
    """Nothing is less dense than air, so lower values are padding or noise and are shown as air."""
    darkest = _LUNG_CENTRE_HU - _LUNG_WIDTH_HU / 2
    return quantised((np.fmax(hounsfield, AIR_HU, dtype=np.float64) - darkest) / _LUNG_WIDTH_HU)


def sample_of(values: np.ndarray) -> np.ndarray:
    """Enough of them for a histogram."""
    return values.flat[:: 1 + values.size // _SAMPLE]


def lost_offset(values: np.ndarray) -> int:
    """What must be taken off these slices to give Hounsfield units; 0 if nothing shows that."""
    return chest_offset(values) or 0


def chest_offset(values: np.ndarray) -> int | None:
    """The value of water, if these slices are of a chest CT.

    A chest has two peaks 1000 apart, air and soft tissue, with little between or above them.
    """
    sample = sample_of(values).astype(np.float64)
    for offset in _USUAL_OFFSETS:
        counts = np.histogram(sample - offset, _BANDS_HU)[0][1:]
        air, between, tissue, bone, dense = counts / max(counts.sum(), 1)
        if min(air, tissue) > 0.1 and 2 * max(between, bone) < tissue and 5 * dense < tissue:
            return offset
    return None
