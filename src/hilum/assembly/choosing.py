"""Choosing one image per modality from a study."""

from collections import defaultdict

import numpy as np
from pydicom import uid

from hilum.assembly.anatomy import body_part, view
from hilum.assembly.dicom_headers import Header

RULE = (
    "  X-ray: a frontal film (PA, then AP, then no stated view), for presentation, original "
    "before derived, then the first by series and image number.\n"
    "  CT and MRI: the axial series, original before derived, with most slices; never a scout.\n"
    "  Others: the file with the most frames. No screenshots.\n"
    "  A stated body part must include the chest."
)

_COLUMNS = {"CT": "ct", "MR": "mri", "US": "ultrasound", "OT": "image", "SC": "image", "": "image"}
_COLUMNS |= dict.fromkeys(("CR", "DX", "RG", "DR", "RF", "XA"), "xray")
_NOT_PICTURES = ("SEG", "RTDOSE", "DOC", "SR", "PR", "KO")
_STACKS = ("ct", "mri", "pt_image")
_AXIAL = 0.8
"""The least cosine between a slice's normal and the long axis of the body."""


def image_column(header: Header) -> str:
    modality = header.get("Modality", "").upper()
    return _COLUMNS.get(modality, f"{modality.lower()}_image")


def choose(headers: dict[int, Header]) -> dict[str, list[int]]:
    """By column, the files of one study that make its image."""
    columns = defaultdict(list)
    for file, header in headers.items():
        if _is_usable(header):
            columns[image_column(header)].append(file)
    if len(columns) > 1:
        columns.pop("image", None)
    chosen = {}
    for column, files in columns.items():
        if column in _STACKS:
            best = _axial_series(files, headers)
        else:
            films = [f for f in files if column != "xray" or view(headers[f]) is not None]
            best = sorted(films, key=lambda file: _film_order(headers[file]))[:1]
        if best:
            chosen[column] = best
    return chosen


def _is_usable(header: Header) -> bool:
    kind = header.get("ImageType", "")
    captured = header.get("SOPClassUID") == uid.SecondaryCaptureImageStorage
    return not (
        "LOCALIZER" in kind
        or "SCREEN SAVE" in kind
        or header.get("Modality") in _NOT_PICTURES
        or (captured and "dose" in header.get("SeriesDescription", "").lower())
    )


def _number(header: Header, keyword: str, default: int = 0) -> int:
    text = header.get(keyword, "")
    return int(text) if text.isdecimal() else default


def _is_derived(header: Header) -> bool:
    captured = header.get("SOPClassUID") == uid.SecondaryCaptureImageStorage
    return captured or header.get("ImageType", "").startswith("DERIVED")


def _film_order(header: Header) -> tuple[int | str, ...]:
    return (
        not body_part(header),
        {"PA": 0, "AP": 1}.get(view(header) or "", 2),
        header.get("PresentationIntentType") == "FOR PROCESSING",
        _is_derived(header),
        -_number(header, "NumberOfFrames", 1),
        _number(header, "SeriesNumber"),
        _number(header, "InstanceNumber"),
        header.get("SOPInstanceUID", ""),
    )


def _axial_series(files: list[int], headers: dict[int, Header]) -> list[int]:
    series = defaultdict(list)
    for file in files:
        series[headers[file].get("SeriesInstanceUID", "")].append(file)
    ranked = []
    for name, members in series.items():
        middle = headers[members[len(members) // 2]]
        axial = _is_axial(middle.get("ImageOrientationPatient", ""))
        if axial is not False:
            slices = sum(_number(headers[file], "NumberOfFrames", 1) for file in members)
            lone = slices == 1
            number = _number(middle, "SeriesNumber")
            doubts = (lone, not body_part(middle), axial is None, _is_derived(middle))
            ranked.append((*doubts, -slices, number, name))
    return series[min(ranked)[-1]] if ranked else []


def _is_axial(orientation: str) -> bool | None:
    try:
        row, column = np.array(orientation.split("\\"), float).reshape(2, 3)
    except ValueError:
        return None
    return bool(abs(row[0] * column[1] - row[1] * column[0]) >= _AXIAL)
