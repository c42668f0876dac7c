"""Find the one series in a folder."""

from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from pydicom import uid

from hilum.errors import HilumError
from hilum.imaging.dicom.header import Frame, read_frames
from hilum.imaging.formats import DICOM_SUFFIXES, HEAD_LENGTH, is_dicom
from hilum.imaging.limits import check_frames
from hilum.imaging.source import files_in, opened

_SERIES_LISTED = 10


def series_frames(folder: Path) -> list[Frame]:
    """The frames of the folder's series, without scouts, screenshots and copies."""
    frames: list[Frame] = []
    for path in files_in(folder):
        frames += _frames_of(path, folder)
        check_frames(len(frames))
    if not frames:
        raise HilumError(
            "it is a folder with no DICOM image in it. Name a series folder or one image file."
        )
    frames = _without(frames, lambda frame: frame.is_scout)
    if frames[0].is_scout:
        raise HilumError("it holds only scout views. Name the folder of the CT series itself.")
    frames = _without(frames, _is_screenshot)
    _check_one_series(frames)
    frames = list({_identity(frame): frame for frame in frames}.values())
    frames.sort(key=lambda frame: (frame.header.get("InstanceNumber") or 0, _identity(frame)))
    return _without_reference_view(frames)


def _frames_of(path: Path, folder: Path) -> list[Frame]:
    with opened(path) as file:
        head = file.read(HEAD_LENGTH)
    if not is_dicom(head) and path.suffix.lower() not in DICOM_SUFFIXES:
        return []
    try:
        return read_frames(path)
    except HilumError:
        raise
    except Exception as error:  # Skipping it would leave a gap that nobody sees.
        raise HilumError(
            f"its file {path.relative_to(folder)} is damaged or incomplete. Copy the series again."
        ) from error


def _without(frames: list[Frame], is_extra: Callable[[Frame], bool]) -> list[Frame]:
    return [frame for frame in frames if not is_extra(frame)] or frames


def _is_screenshot(frame: Frame) -> bool:
    """Such as the dose report that comes with a CT."""
    is_capture = frame.header.get("SOPClassUID") == uid.SecondaryCaptureImageStorage
    return is_capture or "SCREEN SAVE" in (frame.header.get("ImageType") or "")


def _identity(frame: Frame) -> tuple[str, int, str, tuple[float, ...]]:
    """Anonymisers may give every slice one id, so the id alone does not mark a copy."""
    name = frame.header.get("SOPInstanceUID") or frame.source
    return str(name), frame.index, str(frame.header.get("InstanceNumber")), tuple(frame.position)


def _check_one_series(frames: list[Frame]) -> None:
    series = defaultdict(list)
    for frame in frames:
        series[str(frame.header.get("SeriesInstanceUID", ""))].append(frame)
    if len(series) > 1:
        listed = [_describe(name, members) for name, members in sorted(series.items())]
        raise HilumError(
            f"it holds {len(series)} series: {'; '.join(listed[:_SERIES_LISTED])}. "
            "Give each series a folder of its own, and name one."
        )


def _describe(name: str, frames: list[Frame]) -> str:
    header = frames[0].header
    description = str(header.get("SeriesDescription") or "no description")
    return f"{name} (number {header.get('SeriesNumber')}, {description!r}, {len(frames)} images)"


def _without_reference_view(frames: list[Frame]) -> list[Frame]:
    """A reformatted series often opens with one picture, in another plane, of where it lies."""
    planes = [
        None if (directions := frame.directions) is None else int(np.abs(directions[0]).argmax())
        for frame in frames
    ]
    usual, count = Counter(planes).most_common(1)[0]
    if count == len(frames) - 1 > 1:
        return [frame for frame, plane in zip(frames, planes, strict=True) if plane == usual]
    return frames
