"""The images of the COVID-19 Image Data Collection that have a lung mask."""

import zlib

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.shared.tasks import data_folder
from hilum.imaging.read import read_picture


def masked_images(size: int, *, held_out: bool) -> list[tuple[np.ndarray, np.ndarray, str]]:
    """Frame, mask and view. A fifth of the patients are `held_out` from the chest network."""
    folder = data_folder() / "cohen"
    masks = {path.stem: path for path in (folder / "lung_masks").iterdir()}
    images = []
    for row in pd.read_csv(folder / "metadata.csv", dtype=str).itertuples():
        mask = masks.get(row.filename.rpartition(".")[0])
        if mask and (zlib.crc32(row.patientid.encode()) % 5 == 0) == held_out:
            lungs = np.asarray(Image.open(mask).convert("L").resize((size, size))) > 127
            frame = read_picture(folder / "images" / row.filename, size).frames[0]
            images.append((frame, lungs, row.view))
    return images
