"""The three real chest CTs of ctmd, and writers for the formats that carry a volume."""

from dataclasses import dataclass
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
from PIL import Image
from pydicom import Dataset, dcmread

from benchmarks.shared.tasks import data_folder

FIELD_MM = 350
"""Assumed: the data set's JPEG slices do not say how wide they are."""
_DARKEST_HU, _WINDOW_HU = -1350, 1500
_STORED_OFFSET = 1024


@dataclass(frozen=True)
class Volume:
    hounsfield: np.ndarray
    """[head to foot, front to back, right to left]."""
    step_mm: float

    @property
    def pixel_mm(self) -> float:
        return FIELD_MM / self.hounsfield.shape[-1]

    def write_nifti(self, path: Path) -> Path:
        affine = np.diag([-self.pixel_mm, -self.pixel_mm, -self.step_mm, 1])
        nibabel.Nifti1Image(self.hounsfield.astype(np.int16).T, affine).to_filename(path)
        return path

    def write_series(self, folder: Path, template: Path) -> Path:
        """Uncompressed, with the header of the real slice `template`."""
        folder.mkdir()
        header: Dataset = dcmread(template)
        header.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
        header.PixelSpacing = [round(self.pixel_mm, 4)] * 2
        header.RescaleIntercept, header.RescaleSlope = -_STORED_OFFSET, 1
        for index, values in enumerate(self.hounsfield):
            stored = (values + _STORED_OFFSET).clip(0).astype(np.uint16)
            header.set_pixel_data(stored, "MONOCHROME2", 12)
            header.InstanceNumber = index + 1
            header.ImagePositionPatient = [0, 0, -index * self.step_mm]
            header.save_as(folder / f"{index}.dcm")
        return folder


def real_volumes(side: int) -> list[Volume]:
    """Hounsfield units are recovered from the lung window, so none exceeds 150."""
    folder, volumes = data_folder() / "ctmd", []
    for _, rows in pd.read_csv(folder / "cases.csv").groupby("patient_id"):
        greys = [Image.open(folder / name).resize((side, side)) for name in rows["image"]]
        hounsfield = (np.array(greys, np.float32) + 0.5) * (_WINDOW_HU / 256) + _DARKEST_HU
        volumes.append(Volume(hounsfield, float(np.abs(np.diff(rows["z_mm"])).mean())))
    return volumes
