"""Pictures as evidence, for the private report."""

import base64
import io

import numpy as np
from PIL import Image

from hilum.checks.survey import middle_frame
from hilum.cohort.cases import Cohort
from hilum.features.image_store import ImageStore

_SIDE = 128


def exhibit(cohort: Cohort, image_store: ImageStore, column: str, case: int) -> dict[str, str]:
    picture = image_store.picture(cohort.images[column][case])
    frame = middle_frame(picture) if picture else np.zeros((1, 1), np.uint8)
    label = ", ".join(
        str(each[0]) for each in cohort.task.label_columns(cohort.labels[[case]]).values()
    )
    return captioned(frame, f"Row {cohort.lines[case]}: {label}")


def captioned(frame: np.ndarray, caption: str) -> dict[str, str]:
    png = io.BytesIO()
    Image.fromarray(frame).resize((_SIDE, _SIDE)).save(png, "PNG", compress_level=1)
    return {"caption": caption, "png": base64.b64encode(png.getvalue()).decode()}
