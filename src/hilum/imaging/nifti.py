"""NIfTI volumes, plain or gzipped, read a slice at a time."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO

import numpy as np
from nibabel.nifti1 import Nifti1Header
from nibabel.nifti2 import Nifti2Header

from hilum.errors import HilumError
from hilum.imaging.hounsfield import AIR_HU, NOT_HOUNSFIELD, lost_offset, lung_window, sample_of
from hilum.imaging.levels import apply_by_lookup, on_one_scale
from hilum.imaging.limits import check_size
from hilum.imaging.picture import Picture
from hilum.imaging.sampling import Sampling
from hilum.imaging.stacks import Stack
from hilum.imaging.volume import axial_positions, axial_slices

_TO_DICOM_AXES = np.array([-1, -1, 1])
_MM_PER_UNIT = {1: 1000.0, 3: 0.001}
"""By the header's code for metres and microns. Otherwise it is millimetres."""


def read_nifti(file: IO[bytes], size: int | None, sampling: Sampling) -> Picture:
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
    values = axial_slices((count, rows, columns), directions, read, sampling.slices)
    file.seek(end - 1)
    if not file.read(2):  # One byte too many, so that gzip reaches its checksum.
        raise EOFError("the volume ends early")

    def rescaled(stored: np.ndarray) -> np.ndarray:
        if slope is None or (slope, intercept) == (1, 0):
            return stored
        return stored.astype(np.float64) * slope + intercept

    slices, z_mm = (1, None) if count == 1 else _positions(header, directions, count, rows, columns)
    offset = lost_offset(rescaled(sample_of(values)))
    ends = [np.fmin.reduce(values, None), np.fmax.reduce(values, None)]
    lowest, highest = np.sort(rescaled(np.array(ends, np.float64)))
    # NIfTI names no modality. Only Hounsfield units reach so far below zero.
    if lowest - offset < AIR_HU / 2:
        window = partial(apply_by_lookup, show=lambda each: lung_window(rescaled(each) - offset))
        return Stack(slices, "NIfTI", "ct", z_mm=z_mm).as_volume(
            map(window, values), size, sampling
        )
    notices = [NOT_HOUNSFIELD] if count > 1 and highest > -AIR_HU else []
    stack = Stack(slices, "NIfTI", None, notices, z_mm)
    return stack.as_volume(on_one_scale(values, rescaled), size, sampling)


def _positions(
    header: Nifti1Header, directions: np.ndarray, *shape: int
) -> tuple[int, np.ndarray | None]:
    origin = header.get_best_affine()[:3, 3] * _TO_DICOM_AXES
    unit = _MM_PER_UNIT.get(int(header["xyzt_units"]) % 8, 1)
    steps = np.linalg.norm(directions, axis=1)
    coordinates = [
        unit * (origin @ direction / step + step * np.arange(length))
        for direction, step, length in zip(directions, steps, shape, strict=True)
    ]
    return axial_positions(directions, coordinates)


def _read_header(file: IO[bytes]) -> Nifti1Header:
    block = file.read(Nifti2Header.sizeof_hdr)
    kind = Nifti2Header if Nifti2Header.may_contain_header(block) else Nifti1Header
    # nibabel's own checks write to standard error.
    header = kind(block[: kind.sizeof_hdr], check=False)
    if header["pixdim"][0] not in (-1, 1):
        header["pixdim"][0] = 1  # The standard reads an unset handedness as 1.
    return header
