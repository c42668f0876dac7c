"""How much a table's images have to teach, for the settings that depend on it."""

import numpy as np

from hilum.features.image_store import ImageStore
from hilum.imaging.sampling import evenly
from hilum.methods.inputs import Inputs
from hilum.privacy import count_patients

IMAGES_OPENED = 16


def count_frames(inputs: Inputs) -> float:
    """Patients times frames per image, in the column with most. A patient's images count as one."""
    counts = [0.0]
    for cells in inputs.cohort.images.values():
        patients = count_patients(inputs.cohort.groups[cells.astype(bool)])
        counts.append(patients * frames_per_image(inputs.image_store, cells))
    return max(counts)


def frames_per_image(image_store: ImageStore, cells: np.ndarray) -> float:
    """The mean over a few images from all over a column; 0 if none of them can be read."""
    filled = cells[cells.astype(bool)]
    opened = map(image_store.picture, filled[evenly(len(filled), IMAGES_OPENED)])
    return float(np.mean([len(picture.frames) for picture in opened if picture] or [0]))
