"""The few header fields that choose and date an image. Names and addresses are never read."""

import re
from contextlib import suppress
from functools import lru_cache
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
        *("PresentationIntentType", "AccessionNumber", "Rows"),
    )
}
_TEXT_FIELDS = ("PatientID", "InstitutionName", "SeriesDescription", "AccessionNumber")
_LAST_TAG = max(_KEYWORDS)
_UNUSUAL_SYNTAXES = (uid.DeflatedExplicitVRLittleEndian.encode(), uid.ExplicitVRBigEndian.encode())
# A usual file has "DICM" after its preamble, and then the length of its file meta information.
_USUAL_START = b"DICM\x02\x00\x00\x00UL\x04\x00"
_PREAMBLE, _HEAD = 128, 144


def read_header(path: str) -> Header | None:
    """None for a file that is not DICOM. A damaged one may raise anything."""
    with open(path, "rb") as file:  # noqa: PTH123 - a Path for each of many files is slow
        head = file.read(_HEAD)
        if not is_dicom(head):
            return None
        fields = {}
        if head.startswith(_USUAL_START, _PREAMBLE):
            with suppress(Exception):  # The general reader below may still succeed.
                fields = _usual_fields(file, int.from_bytes(head[-4:], "little"))
        if "Rows" not in fields:
            file.seek(0)
            fields = _any_fields(file)
    header = {keyword: value.decode("latin-1").strip(" \0") for keyword, value in fields.items()}
    for keyword in _TEXT_FIELDS:
        value = fields.get(keyword, b"")
        if not value.isascii() or b"\x1b" in value:
            encodings = convert_encodings(header.get("SpecificCharacterSet", "").split("\\"))
            header[keyword] = decode_bytes(value, encodings, set()).strip(" \0")
    return header


def _usual_fields(file: BinaryIO, meta_length: int) -> dict[str, bytes]:
    """Quicker than `dcmread`, since it builds no data set and stops early."""
    meta = file.read(meta_length)
    if any(syntax in meta for syntax in _UNUSUAL_SYNTAXES):
        return {}
    implicit = not re.fullmatch(b"[A-Z]{2}", file.read(6)[4:])
    file.seek(_HEAD + meta_length)
    fields = {}
    for element in data_element_generator(file, implicit, True, _is_past):
        if keyword := _KEYWORDS.get(int(element.tag)):
            fields[keyword] = element.value or b""
    return fields


def _is_past(tag: int, representation: str | None, length: int) -> bool:
    return int(tag) > _LAST_TAG  # pydicom's own tags compare slowly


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


@lru_cache(maxsize=1 << 14)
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
        # Anonymisers put midnight for a time that they remove.
        if clock and day == dated[0][0] and time.strip("0:."):
            return f"{day} {clock[1]}:{clock[2] or '00'}:{clock[3] or '00'}{zone}"
    return f"{dated[0][0]} {zone}".strip() if dated else ""
