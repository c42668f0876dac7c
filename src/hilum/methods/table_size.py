"""How much a table's images have to teach, for the settings that depend on it."""

import numpy as np

from hilum.imaging.sampling import evenly
from hilum.methods.inputs import Inputs
from hilum.privacy import count_patients

IMAGES_OPENED = 16


def count_frames(inputs: Inputs) -> float:
    """Patients times frames per image, in the column with most. A patient's images count as one."""
    counts = [0.0]
    for cells in inputs.cohort.images.values():
        filled = np.flatnonzero(cells.astype(bool))
        opened = map(inputs.image_store.picture, cells[filled[evenly(len(filled), IMAGES_OPENED)]])
        if frames := [len(picture.frames) for picture in opened if picture]:
            counts.append(count_patients(inputs.cohort.groups[filled]) * float(np.mean(frames)))
    return max(counts)
