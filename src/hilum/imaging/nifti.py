"""NIfTI volumes, plain or gzipped, read a slice at a time."""

import math
from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
from nibabel.nifti1 import Nifti1Header
from nibabel.nifti2 import Nifti2Header

from hilum.errors import HilumError
from hilum.imaging.hounsfield import AIR_HU, NOT_HOUNSFIELD, lost_offset, lung_window
from hilum.imaging.levels import eight_bits
from hilum.imaging.limits import check_size
from hilum.imaging.picture import Picture, picture_of
from hilum.imaging.volume import axial_slices

_TO_DICOM_AXES = np.array([-1, -1, 1])


def read_nifti(file: IO[bytes], size: int | None, frames: int) -> Picture:
    header = _read_header(file)
    columns, rows, count, *further = (*map(int, header.get_data_shape()), 1, 1)
    dtype = header.get_data_dtype()
    start = max(header.get_data_offset(), header.single_vox_offset)
    slice_bytes = columns * rows * dtype.itemsize
    end = start + slice_bytes * count
    check_size(columns, rows, count, end)
    if math.prod(further) != 1 or dtype.kind not in "iuf":
        raise HilumError(
            "it holds several volumes or colour channels. Save the one grey volume that you want."
        )
    slope, intercept = header.get_slope_inter()

    def read(indices: Sequence[int]) -> Iterator[np.ndarray]:
        for index in indices:
            file.seek(start + index * slice_bytes)
            yield np.frombuffer(file.read(slice_bytes), dtype).reshape(rows, columns)

    directions = header.get_best_affine()[:3, 2::-1].T * _TO_DICOM_AXES
    if count == 1 and not directions[0].any():
        directions[0] = np.cross(directions[2], directions[1])
    values = axial_slices((count, rows, columns), directions, read, frames)
    file.seek(end - 1)
    if not file.read(2):  # One byte too many, so that gzip reaches its checksum.
        raise EOFError("the volume ends early")
    if slope is not None and (slope, intercept) != (1, 0):
        values = values.astype(np.float64) * slope + intercept
    if offset := lost_offset(values):
        values = values.astype(np.float64) - offset
    # NIfTI names no modality. Only Hounsfield units reach so far below zero.
    if (values < AIR_HU / 2).any():
        return picture_of(map(lung_window, values), size, "NIfTI", "ct")
    notices = [NOT_HOUNSFIELD] if count > 1 and values.max() > -AIR_HU else []
    return picture_of(eight_bits(values), size, "NIfTI", notices=notices)


def _read_header(file: IO[bytes]) -> Nifti1Header:
    block = file.read(Nifti2Header.sizeof_hdr)
    kind = Nifti2Header if Nifti2Header.may_contain_header(block) else Nifti1Header
    # nibabel's own checks write to standard error.
    header = kind(block[: kind.sizeof_hdr], check=False)
    if header["pixdim"][0] not in (-1, 1):
        header["pixdim"][0] = 1  # The standard reads an unset handedness as 1.
    return header
