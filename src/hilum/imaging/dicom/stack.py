"""DICOM frames as one picture: a volume where they have positions, a clip where they do not."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hilum.errors import HilumError
from hilum.imaging.dicom.display import displayed
from hilum.imaging.dicom.header import Frame, read_frames
from hilum.imaging.dicom.series import series_frames
from hilum.imaging.limits import check_size
from hilum.imaging.picture import Picture
from hilum.imaging.sampling import Sampling, evenly
from hilum.imaging.source import ImageSource
from hilum.imaging.stacks import Stack
from hilum.imaging.volume import axial_positions, axial_slices

_SAME_PLACE_MM = 1e-3
_SAME_DIRECTION = 0.05


def read_dicom(source: ImageSource, size: int | None, sampling: Sampling) -> Picture:
    if isinstance(source, Path) and source.is_dir():
        stack = series_frames(source)
    else:
        stack = read_frames(source)
    if not stack:
        raise HilumError("it is a DICOM file with no image in it. Name the image file instead.")
    first, notices = stack[0], list[str]()
    directions = first.directions
    is_placed = len(stack) == 1 or all(frame.position.size == 3 for frame in stack)
    if directions is None or not is_placed or first.modality in ("xray", "ultrasound"):

        def read(frames: int) -> Iterator[np.ndarray]:
            sampled = displayed([stack[index] for index in evenly(len(stack), frames)], notices)
            return (_upright(grey, first) for grey in sampled)

        return Stack(len(stack), "DICOM", first.modality, notices).as_clip(read, size, sampling)
    count, z_mm = 1, None
    if len(stack) > 1:
        stack = _by_position(stack, directions)
        count, z_mm = axial_positions(directions, _coordinates(stack, directions))
        if np.ptp([frame.position @ directions[0] for frame in stack]) < _SAME_PLACE_MM:
            sampling = Sampling(frames=sampling.frames)  # A cine loop's frames are not merged.
    rows, columns = first.shape
    check_size(columns, rows, len(stack), rows * columns * len(stack) * 2)
    slices = axial_slices(
        (len(stack), rows, columns),
        directions,
        lambda indices: displayed([stack[index] for index in indices], notices),
        sampling.slices,
    )
    return Stack(count, "DICOM", first.modality, notices, z_mm).as_volume(slices, size, sampling)


def _coordinates(stack: list[Frame], directions: np.ndarray) -> list[np.ndarray]:
    """In mm along each direction: of the slices, the rows and the columns. NaN where unknown."""
    spacing = stack[0].numbers("PixelSpacing", "PixelMeasuresSequence")
    steps = spacing if spacing.size == 2 else (np.nan, np.nan)
    in_plane = [
        stack[0].position @ direction + step * np.arange(length)
        for direction, step, length in zip(directions[1:], steps, stack[0].shape, strict=True)
    ]
    return [np.array([frame.position @ directions[0] for frame in stack]), *in_plane]


def _upright(grey: np.ndarray, frame: Frame) -> np.ndarray:
    """Head up and the patient's left on the right, by Patient Orientation (PS3.3, C.7.6.1.1.1).

    A lateral film may face either way, so it is turned but never mirrored.
    """
    stated = frame.header.get("PatientOrientation") or ()
    sides = "".join(str(direction).strip()[:1].upper() for direction in stated)
    if frame.modality == "ultrasound" or not re.fullmatch("[LRAP][HF]|[HF][LRAP]", sides):
        return grey
    along_rows, down_columns = sides[0], sides[1]
    turns = {"F": 0, "H": 2}.get(down_columns, 1 if along_rows == "H" else 3)
    is_mirrored = sides in ("RF", "LH", "HR", "FL")
    turned = np.rot90(grey, turns)
    return turned[:, ::-1] if is_mirrored else turned


def _by_position(stack: list[Frame], directions: np.ndarray) -> list[Frame]:
    for frame in stack:
        own = frame.directions
        is_parallel = own is not None and np.abs(own - directions).max() < _SAME_DIRECTION
        if not is_parallel or frame.shape != stack[0].shape:
            raise HilumError(
                "its slices differ in size or direction. Export one reconstruction on its own."
            )
    depths = np.array([frame.position @ directions[0] for frame in stack])
    order = depths.argsort(kind="stable")
    repeats = np.diff(depths[order]) < _SAME_PLACE_MM
    # A few repeated positions are overlaps within one scan. If all repeat, it is a cine loop.
    if repeats.mean() > 1 / 4 and not repeats.all():
        raise HilumError(
            "it holds several scans of the same positions. Export one phase on its own."
        )
    return [stack[index] for index in order]
