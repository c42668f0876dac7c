"""Simulated chest CTs, and the files that carry them."""

import nibabel
import numpy as np

# Where an upright volume's axes point in DICOM's patient axes.
AXES = np.array([[0, 0, -1], [0, 1, 0], [1, 0, 0]])
AIR, LUNG, TISSUE = -1000, -850, 40


def chest(count=64, lungs=None, side=64):
    """Hounsfield units, [head to foot, front to back, right to left]. `lungs` are their slices."""
    down, across = (np.indices((side, side)) + 0.5) / side - 0.5
    body = (down / 0.33) ** 2 + (across / 0.45) ** 2 < 1
    inside = (down / 0.24) ** 2 + ((np.abs(across) - 0.2) / 0.15) ** 2 < 1
    volume = np.repeat(np.where(body, TISSUE, AIR).astype(np.int16)[None], count, axis=0)
    volume[lungs or slice(None), inside] = LUNG
    return volume


def spot(side=64):
    """A few pixels in the right lung."""
    return np.s_[side // 2 - 2 : side // 2 + 2, side * 3 // 10 - 2 : side * 3 // 10 + 2]


def nifti(volume, axes=AXES, kind=nibabel.Nifti1Image, steps_mm=(2.5, 0.7, 0.7)):
    affine = np.eye(4)
    affine[:3, :3] = (axes[::-1] * [-1, -1, 1]).T * steps_mm[::-1]
    return kind(volume.T, affine)
