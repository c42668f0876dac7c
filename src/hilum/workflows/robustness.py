"""How a model's figures fall as its images are corrupted, or an input is withheld."""

from dataclasses import replace

import numpy as np

from hilum.methods.inputs import Inputs


def in_memory(inputs: Inputs) -> Inputs:
    """The same cases with their images as pixels, which are neither looked up nor cached."""
    images = {
        column: np.fromiter(inputs.gallery.pictures(cells), object, len(cells))
        for column, cells in inputs.cohort.images.items()
    }
    return replace(inputs, cohort=replace(inputs.cohort, images=images))
