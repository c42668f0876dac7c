"""The few header fields that choose and date an image. Names and addresses are never read."""

import re
from pathlib import Path
from typing import Any, BinaryIO

from pydicom import dcmread, uid
from pydicom.charset import convert_encodings, decode_bytes
from pydicom.datadict import tag_for_keyword
from pydicom.filereader import data_element_generator

from hilum.imaging.formats import is_dicom

Header = dict[str, str]
"""Fields by keyword, as text; several values are joined by backslashes."""

_TIMES = ("Study", "Acquisition", "Series", "Content")
_KEYWORDS = {
    tag_for_keyword(keyword) or 0: keyword
    for keyword in (
        *("SpecificCharacterSet", "ImageType", "SOPClassUID", "SOPInstanceUID", "Modality"),
        *(f"{event}{part}" for event in _TIMES for part in ("Date", "Time")),
        *("AcquisitionDateTime", "TimezoneOffsetFromUTC", "InstitutionName", "SeriesDescription"),
        *("PatientID", "PatientBirthDate", "PatientSex", "PatientAge", "BodyPartExamined"),
        *("StudyInstanceUID", "SeriesInstanceUID", "SeriesNumber", "InstanceNumber"),
        *("ViewPosition", "PatientOrientation", "ImageOrientationPatient", "NumberOfFrames"),
        *("PresentationIntentType", "Rows"),
    )
}
_LAST_TAG = max(_KEYWORDS)
_TRANSFER_SYNTAX = 0x00020010
_UNUSUAL_SYNTAXES = ("", uid.DeflatedExplicitVRLittleEndian, uid.ExplicitVRBigEndian)
_PREAMBLE = 132
# pydicom's tags compare slowly, in Python.
_is_after = int.__gt__


def read_header(path: str | Path) -> Header | None:
    """None for a file that is not DICOM. A damaged one may raise anything."""
    with open(path, "rb") as file:  # noqa: PTH123 - a Path for each of many files is slow
        head = file.read(_PREAMBLE)
        if not is_dicom(head):
            return None
        fields = _usual_fields(file) if head.endswith(b"DICM") else {}
        if "Rows" not in fields:
            file.seek(0)
            fields = _any_fields(file)
    names = _ascii(fields.get("SpecificCharacterSet", b""))
    header = {}
    for keyword, value in fields.items():
        if keyword == "Rows" or (value.isascii() and b"\x1b" not in value):
            header[keyword] = _ascii(value)
        else:
            encodings = convert_encodings(names.split("\\"))
            header[keyword] = decode_bytes(value, encodings, set()).strip(" \0")
    return header


def _ascii(value: bytes) -> str:
    return value.decode("latin-1").strip(" \0")


def _usual_fields(file: BinaryIO) -> dict[str, bytes]:
    """Twice as quick as `dcmread`, since it builds no data set and stops early."""
    meta = data_element_generator(file, False, True, lambda tag, *_: _is_after(tag, 0x0002FFFF))
    syntax = _ascii(
        {int(element.tag): element.value for element in meta}.get(_TRANSFER_SYNTAX) or b""
    )
    start = file.tell()
    implicit = not file.read(6)[4:].isupper()
    if syntax in _UNUSUAL_SYNTAXES:
        return {}
    file.seek(start)
    elements = data_element_generator(
        file, implicit, True, lambda tag, *_: _is_after(tag, _LAST_TAG)
    )
    return {
        keyword: element.value or b""
        for element in elements
        if (keyword := _KEYWORDS.get(int(element.tag)))
    }


def _any_fields(file: BinaryIO) -> dict[str, bytes]:
    dataset = dcmread(file, stop_before_pixels=True, force=True)
    if kind := dataset.file_meta.get("MediaStorageSOPClassUID"):
        dataset.setdefault("SOPClassUID", kind)
    found = {keyword: dataset.get_item(tag) for tag, keyword in _KEYWORDS.items() if tag in dataset}
    return {keyword: _as_bytes(element.value) for keyword, element in found.items()}


def _as_bytes(value: Any) -> bytes:
    if isinstance(value, bytes | None):
        return value or b""
    return ("\\".join(map(str, value)) if not isinstance(value, str | int) else str(value)).encode()


def iso_day(value: str) -> str:
    day = re.fullmatch(r"(\d{4})[.-]?(\d\d)[.-]?(\d\d)", value)
    return "-".join(day.groups()) if day else ""


def study_time(header: Header) -> str:
    """In ISO 8601: the study's day, with the first time of day that the header gives for it."""
    whole = re.fullmatch(r"(\d{8})([\d.]*)([+-]\d{4})?", header.get("AcquisitionDateTime", ""))
    zone = header.get("TimezoneOffsetFromUTC", "") or (whole and whole[3]) or ""
    stated = [(header.get(f"{e}Date", ""), header.get(f"{e}Time", "")) for e in _TIMES]
    if whole:
        stated.insert(1, (whole[1], whole[2]))
    dated = [(day, time) for date, time in stated if (day := iso_day(date))]
    for day, time in dated:
        clock = re.fullmatch(r"(\d\d):?(\d\d)?:?(\d\d(?:\.\d+)?)?", time)
        if clock and day == dated[0][0]:
            return f"{day} {clock[1]}:{clock[2] or '00'}:{clock[3] or '00'}{zone}"
    return f"{dated[0][0]} {zone}".strip() if dated else ""
