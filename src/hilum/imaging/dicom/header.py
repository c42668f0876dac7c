"""A DICOM file's header, read without its pixels, and the attributes of each frame."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, BinaryIO

import numpy as np
from pydicom import Dataset, dcmread, uid
from pydicom.filereader import read_dataset, read_preamble

from hilum.imaging.limits import MAX_DEFLATED_DICOM_BYTES, check_bytes, check_size
from hilum.imaging.source import ImageSource, opened

_MODALITIES = {"CT": "ct", "US": "ultrasound"} | dict.fromkeys(
    ("CR", "DX", "RG", "RF", "XA"), "xray"
)
# (implicit value representation, little endian), for files that do not state their syntax.
_PLAIN_SYNTAXES = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}
_DEFLATED_BLOCK = 16_384


@dataclass(frozen=True)
class Frame:
    """One frame of one file. `pixels_at` is where the file's pixel data element starts."""

    source: ImageSource
    header: Dataset
    pixels_at: int
    index: int

    def get(self, keyword: str, group: str) -> Any:
        """An attribute that enhanced files keep in a functional group, and others at the top."""
        own = self.header.get("PerFrameFunctionalGroupsSequence") or []
        shared = self.header.get("SharedFunctionalGroupsSequence") or []
        for groups in (*own[self.index : self.index + 1], *shared):
            for item in groups.get(group) or []:
                if keyword in item:
                    return item.get(keyword)
        return self.header.get(keyword)

    def numbers(self, keyword: str, group: str) -> np.ndarray:
        value = self.get(keyword, group)
        return np.array([] if value in (None, "") else value, dtype=np.float64, ndmin=1)

    @property
    def shape(self) -> tuple[int, int]:
        return self.header.Rows, self.header.Columns

    @property
    def modality(self) -> str | None:
        return _MODALITIES.get(str(self.header.get("Modality")))

    @property
    def is_scout(self) -> bool:
        return "LOCALIZER" in (self.header.get("ImageType") or "")

    @cached_property
    def position(self) -> np.ndarray:
        return self.numbers("ImagePositionPatient", "PlanePositionSequence")

    @cached_property
    def directions(self) -> np.ndarray | None:
        """Where the slice's normal, its row index and its column index point in the patient."""
        cosines = self.numbers("ImageOrientationPatient", "PlaneOrientationSequence")
        if cosines.size != 6:
            return None
        normal = np.cross(cosines[:3], cosines[3:])
        return np.stack([normal, cosines[3:], cosines[:3]]) if normal.any() else None


def read_frames(source: ImageSource) -> list[Frame]:
    """The frames of a file; none if it is a report, a plan or an index."""
    with opened(source) as file:
        _check_deflated_size(file)
        file.seek(0)
        header = dcmread(file, stop_before_pixels=True, force=True)
        pixels_at = file.tell()
        remaining = file.seek(0, 2) - pixels_at
    if "Rows" not in header:
        kind = header.file_meta.get("MediaStorageSOPClassUID") or header.get("SOPClassUID")
        if not kind or "Image Storage" in kind.name:
            raise EOFError("the header ends early")
        return []
    if not header.file_meta.get("TransferSyntaxUID"):
        implicit, little_endian = header.original_encoding
        header.file_meta.TransferSyntaxUID = _PLAIN_SYNTAXES[bool(implicit), bool(little_endian)]
    count = int(header.get("NumberOfFrames") or 1)
    samples = header.Rows * header.Columns * count
    check_size(
        header.Columns,
        header.Rows,
        count,
        samples * header.SamplesPerPixel * header.BitsAllocated // 8,
    )
    is_plain = header.file_meta.TransferSyntaxUID in _PLAIN_SYNTAXES.values()
    if is_plain and remaining < samples * header.BitsAllocated // 8:
        raise EOFError("the pixels end early")
    return [Frame(source, header, pixels_at, index) for index in range(count)]


def _check_deflated_size(file: BinaryIO) -> None:
    read_preamble(file, force=True)
    meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
    if meta.get("TransferSyntaxUID") != uid.DeflatedExplicitVRLittleEndian:
        return
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    unpacked = 0
    while not inflater.eof and (block := file.read(_DEFLATED_BLOCK)):
        unpacked += len(inflater.decompress(block))
        check_bytes(unpacked, MAX_DEFLATED_DICOM_BYTES)
