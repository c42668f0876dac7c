"""The few header fields that choose and date an image. Names and addresses are never read."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any, BinaryIO

from pydicom import Dataset, dcmread, uid
from pydicom.charset import convert_encodings, decode_bytes
from pydicom.datadict import tag_for_keyword
from pydicom.dataelem import DataElement, RawDataElement
from pydicom.filereader import data_element_generator
from pydicom.values import convert_SQ

from hilum.imaging.formats import is_dicom

Header = dict[str, str]
"""Fields by keyword, as text; several values are joined by backslashes."""

_TIMES = ("Study", "Acquisition", "Series", "Content")
_CODE = ("CodeValue", "CodingSchemeDesignator", "CodeMeaning")
_SEQUENCES = {
    "AnatomicRegionSequence": _CODE,
    "ViewCodeSequence": _CODE,
    "IssuerOfPatientIDQualifiersSequence": ("UniversalEntityID",),
}
"""The fields that are kept of each item. Tabs part the fields, and line breaks the items."""
_KEYWORDS = {
    tag_for_keyword(keyword) or 0: keyword
    for keyword in (
        *("SpecificCharacterSet", "ImageType", "SOPClassUID", "SOPInstanceUID", "Modality"),
        *(f"{event}{part}" for event in _TIMES for part in ("Date", "Time")),
        *("AcquisitionDateTime", "TimezoneOffsetFromUTC", "InstitutionName", "SeriesDescription"),
        *("PatientID", "PatientBirthDate", "PatientSex", "PatientAge", "BodyPartExamined"),
        *("StudyInstanceUID", "SeriesInstanceUID", "SeriesNumber", "InstanceNumber"),
        *("ViewPosition", "PatientOrientation", "ImageOrientationPatient", "NumberOfFrames"),
        *("PresentationIntentType", "AccessionNumber", "Rows", "IssuerOfPatientID"),
        *_SEQUENCES,
    )
}
_TEXT_FIELDS = {
    *("PatientID", "IssuerOfPatientID", "InstitutionName", "SeriesDescription", "AccessionNumber"),
    *("BodyPartExamined", *_SEQUENCES),
}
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
    for keyword in _TEXT_FIELDS & fields.keys():
        value = fields[keyword]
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
            is_sequence = keyword in _SEQUENCES
            fields[keyword] = _items(keyword, element) if is_sequence else element.value or b""
    return fields


def _is_past(tag: int, representation: str | None, length: int) -> bool:
    return int(tag) > _LAST_TAG  # pydicom's own tags compare slowly


def _any_fields(file: BinaryIO) -> dict[str, bytes]:
    dataset = dcmread(file, stop_before_pixels=True, force=True)
    if kind := dataset.file_meta.get("MediaStorageSOPClassUID"):
        dataset.setdefault("SOPClassUID", kind)
    found = {keyword: dataset.get_item(tag) for tag, keyword in _KEYWORDS.items() if tag in dataset}
    return {
        keyword: _items(keyword, element) if keyword in _SEQUENCES else _as_bytes(element.value)
        for keyword, element in found.items()
    }


def _items(keyword: str, element: DataElement | RawDataElement) -> bytes:
    if isinstance(element, DataElement):  # pydicom parses a sequence of no stated length at once
        return _joined(keyword, element.value)
    # A sequence of unknown type is encoded as implicit VR (PS3.5, 6.2.2).
    implicit = element.is_implicit_VR or element.VR == "UN"
    return _parsed_items(keyword, element.value or b"", implicit, element.is_little_endian)


@lru_cache(maxsize=1 << 10)
def _parsed_items(keyword: str, value: bytes, implicit: bool, little_endian: bool) -> bytes:
    return _joined(keyword, convert_SQ(value, implicit, little_endian))


def _joined(keyword: str, items: Iterable[Dataset]) -> bytes:
    def field(item: Dataset, name: str) -> bytes:
        return b" ".join(_as_bytes(item.get_item(name).value).split()) if name in item else b""

    return b"\n".join(b"\t".join(field(item, n) for n in _SEQUENCES[keyword]) for item in items)


def coded_items(sequence: str) -> list[list[str]]:
    """The value, scheme and meaning of each item of a code sequence."""
    return [item.split("\t") for item in sequence.split("\n") if item]


def issuer(header: Header) -> str:
    """Who gave out the patient's id."""
    name = header.get("IssuerOfPatientID") or header.get("IssuerOfPatientIDQualifiersSequence", "")
    return name.strip("\0").upper()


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
    zone = header.get("TimezoneOffsetFromUTC", "")
    stated = [(header.get(f"{e}Date", ""), header.get(f"{e}Time", ""), zone) for e in _TIMES]
    if whole := re.fullmatch(r"(\d{8})([\d.]*)([+-]\d{4})?", header.get("AcquisitionDateTime", "")):
        # An offset within a date and time holds for that value alone (PS3.3, C.12.1.1.8).
        stated.insert(1, (whole[1], whole[2], whole[3] or zone))
    dated = [(day, time, offset) for date, time, offset in stated if (day := iso_day(date))]
    for day, time, offset in dated:
        clock = re.fullmatch(r"(\d\d):?(\d\d)?:?(\d\d(?:\.\d+)?)?", time)
        # Anonymisers put midnight for a time that they remove.
        if clock and day == dated[0][0] and time.strip("0:."):
            return f"{day} {clock[1]}:{clock[2] or '00'}:{clock[3] or '00'}{offset}"
    return f"{dated[0][0]} {dated[0][2]}".strip() if dated else ""


def earliest_time(headers: Iterable[Header]) -> str:
    """Of a study's files. Their offsets may differ, so the order of the texts may not hold."""
    times = sorted(set(filter(None, map(study_time, headers))))
    if len(times) > 1 and all(":" in time for time in times):
        with suppress(TypeError, ValueError):  # only some are zoned, or one is impossible
            return min(times, key=datetime.fromisoformat)
    return times[0] if times else ""
